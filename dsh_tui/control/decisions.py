"""DSH's approvals, questions and plan reviews as cards, and the answers back to DSH."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dsh_tui.config.files import Explained
from dsh_tui.control.deck import Card, Choice, Deck, Tone, Writing
from dsh_tui.control.git import text_of_file
from dsh_tui.control.window import Window
from dsh_tui.document.document import ViewDocument
from dsh_tui.document.entries import Level, ToolEntry
from dsh_tui.projection.preview import Preview, overwritten_path, preview
from dsh_tui.projection.tools import access_and_reason
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.errors import Disconnected
from dsh_tui.runtime.values import (
    Activity,
    Answer,
    ApprovalRequest,
    Question,
    QuestionRequest,
    Reconfigured,
    Request,
    Withdrawn,
)

if TYPE_CHECKING:
    from dsh_tui.tools.toolbox import Grant, Intent


def _set_allowable(card: Card, enabled: bool) -> None:
    card.choices = [replace(one, enabled=enabled) if one.allows else one for one in card.choices]


class Decisions:
    def __init__(
        self,
        window: Window,
        deck: Deck,
        timeout: Callable[[], int],
        steer: Callable[[str], Coroutine[Any, Any, None]],
        remember: Callable[[str], None],
    ) -> None:
        self._window, self._words = window, window.words
        self._deck = deck
        self._timeout = timeout
        self._steer, self._remember = steer, remember
        self.on_activity: Callable[[Activity], None] = lambda _: None
        self.on_reconfigured: Callable[[], None] = lambda: None
        self.asked_about: Callable[[str, str], Awaitable[Intent | None]] | None = None
        self.has_local_files = True
        self._intents: dict[str, Intent | None] = {}
        self._api: Api | None = None
        self._document = ViewDocument()
        self._requests: dict[str, Request] = {}
        self._shown: dict[str, Card] = {}
        self._described: dict[str, tuple[str, str] | None] = {}
        """The call that each approval's card shows."""
        # Kept over a reconnect, which brings the request again.
        self._answers: dict[str, list[Answer]] = {}

    async def listen(self, api: Api) -> None:
        # Until the session has caught up on this connection, its document is too old to show a call from.
        self._api, self._document = api, ViewDocument()
        try:
            with contextlib.suppress(Disconnected):
                async with contextlib.aclosing(api.requests()) as requests:
                    async for request in requests:
                        if isinstance(request, Activity):
                            self.on_activity(request)
                        elif isinstance(request, Reconfigured):
                            self.on_reconfigured()
                        elif isinstance(request, Withdrawn):
                            self._answers.pop(request.id, None)
                            self._close(request.id)
                        else:
                            if isinstance(request, ApprovalRequest) and self.asked_about:
                                self._intents[request.id] = await self.asked_about(
                                    request.session_id, request.call_id
                                )
                            self._requests[request.id] = request
                            self.observe(self._document)
                            self._window.changed()
        finally:
            for key in list(self._requests):
                self._close(key)
            # Without this stream no card would ever appear again, so start over with a new one.
            await api.connection.close()

    def is_from_dsh(self, card_key: str) -> bool:
        return card_key in self._requests

    def waits_in(self, session_id: str) -> bool:
        return any(request.session_id == session_id for request in self._requests.values())

    def observe(self, document: ViewDocument) -> None:
        """Requests come for every session of the host, and can come before the call they are about."""
        self._document = document
        for key, request in self._requests.items():
            if request.session_id != document.session.id:
                self._hide(key)
            elif key not in self._shown:
                card = (
                    self._approval(request)
                    if isinstance(request, ApprovalRequest)
                    else self._question(request)
                )
                self._shown[key] = card
                self._deck.add(card)
            if isinstance(request, ApprovalRequest) and request.call_id and key in self._shown:
                self._bind(self._shown[key], document.tool_awaiting_approval(request.call_id))

    def _bind(self, card: Card, tool: ToolEntry | None) -> None:
        """Call ids repeat, so what a card shows is checked again at each change."""
        call = (tool.id, tool.arguments) if tool else None
        if self._described.get(card.key) != call:
            self._described[card.key], card.body = call, None
            _set_allowable(card, False)
            if tool is not None:
                self._window.start(self._describe(card, tool))

    def _close(self, key: str) -> None:
        self._requests.pop(key, None)
        self._intents.pop(key, None)
        self._hide(key)
        self._window.changed()

    def _hide(self, key: str) -> None:
        """The request waits on, for when its session is open again."""
        self._described.pop(key, None)
        if self._shown.pop(key, None):
            self._deck.remove(key)

    def _settle(self, key: str, send: Callable[[Api], Coroutine[Any, Any, None]]) -> None:
        if self._api is not None:
            self._close(key)
            self._window.start(send(self._api))

    def _approval(self, request: ApprovalRequest) -> Card:
        words, timeout = self._words, self._timeout()

        def decide(allow: bool) -> None:
            self._settle(request.id, lambda api: api.decide(request.id, allow=allow))

        def allow_always(grant: "Grant") -> None:
            async def send(api: Api) -> None:
                try:
                    self._window.notify(await grant.give())
                except Explained as error:
                    self._window.notify(words.explain(error.problem), Level.ERROR)
                await api.decide(request.id, allow=True)

            self._settle(request.id, send)

        def expire() -> None:
            self._window.notify(words("approval.expired", count=timeout), Level.WARNING)
            self._window.alert(words("approval.expired", count=timeout))
            self._settle(request.id, lambda api: api.leave_unanswered(request))

        def reject_with(note: str) -> None:
            async def send(api: Api) -> None:
                # First, so that the model reads the note in the same step as the rejection.
                await self._steer(note)
                await api.decide(request.id, allow=False)

            self._remember(note)
            self._settle(request.id, send)

        intent = self._intents.get(request.id)
        yes = (
            words("approval.allow_host", host=intent.host)
            if intent and intent.opens_host
            else words("approval.allow")
        )
        choices = [
            # Nothing can be allowed before it can be read.
            Choice(yes, partial(decide, True), enabled=not request.call_id, allows=True),
            Choice(words("approval.reject"), partial(decide, False)),
            Choice(words("approval.reject_with_note"), Writing(words("approval.note"), reject_with)),
        ]
        if intent and (grant := intent.grant):
            choices.append(Choice(grant.label, partial(allow_always, grant), enabled=False, allows=True))
        access, reason = access_and_reason(request.reason)
        wanted = f"{request.tool} {words(f'access.{access}')}" if access else request.tool
        return Card(
            request.id,
            words("approval.title_on", tool=wanted, host=intent.host)
            if intent and intent.host
            else words("approval.title", tool=wanted),
            choices,
            Tone.WARNING,
            text=reason,
            reject=partial(decide, False),
            reject_hint=words("approval.reject_hint"),
            timeout=timeout,
            expire=expire,
        )

    async def _describe(self, card: Card, tool: ToolEntry) -> None:
        folder, intent = Path(self._document.session.cwd), self._intents.get(card.key)

        def build() -> Preview:
            path = overwritten_path(tool)
            present = "" if not path else text_of_file(folder / path) if self.has_local_files else None
            shown = preview(tool, present or "", intent.rehearsal.files if intent else None)
            if present is None:
                warning = self._words("approval.not_compared")
                return replace(shown, arguments=f"{warning}\n{shown.arguments}".strip())
            return shown

        body = await asyncio.to_thread(build)
        if self._described.get(card.key) == (tool.id, tool.arguments):
            card.body = body
            _set_allowable(card, True)
            self._window.changed()

    def _question(self, request: QuestionRequest) -> Card:
        words, answers = self._words, self._answers.setdefault(request.id, [])
        del answers[len(request.questions) - 1 :]
        question = request.questions[len(answers)]

        def show_again() -> None:
            self._shown[request.id] = self._question(request)
            self._deck.replace(self._shown[request.id])

        def give(*labels: str, custom: str = "") -> None:
            self._remember(custom)
            ticked = (question.options[index].label for index in sorted(card.ticked))
            answers.append(Answer(question.id, (*ticked, *labels), custom))
            if len(answers) < len(request.questions):
                show_again()
            else:
                self._settle(request.id, lambda api: api.answer(request.id, answers))

        def back() -> None:
            earlier = answers.pop()
            show_again()
            again, options = self._shown[request.id], request.questions[len(answers)].options
            chosen = {at for at, option in enumerate(options) if option.label in earlier.selected}
            again.ticked = chosen if again.submit_ticked else set()
            again.highlighted = len(options) if earlier.custom else min(chosen, default=None)
            again.written = earlier.custom

        card = Card(
            request.id,
            words("plan.title") if question.is_plan_review else question.question,
            self._plan_choices(question, give) if question.is_plan_review else self._options(question, give),
            body=question.detail or None,
            reject=lambda: self._settle(request.id, lambda api: api.dismiss(request.id)),
            reject_hint=words("question.dismiss_hint"),
            back=back if answers else None,
            submit_ticked=give if question.multi_select and question.options else None,
        )
        place = f"{len(answers) + 1}/{len(request.questions)}" if len(request.questions) > 1 else ""
        card.corner = "" if question.is_plan_review else f"{question.header} {place}".strip()
        return card

    def _options(self, question: Question, give: Callable[..., None]) -> list[Choice]:
        choices = [
            Choice(
                option.label,
                None if question.multi_select else partial(give, option.label),
                option.description,
            )
            for option in question.options
        ]
        writing = Writing(self._words("question.answer"), lambda text: give(custom=text), takes_draft=True)
        return [*choices, Choice(self._words("question.other" if choices else "question.write"), writing)]

    def _plan_choices(self, question: Question, give: Callable[..., None]) -> list[Choice]:
        approve = question.intent.approve
        keep = [option.label for option in question.options if option.label != approve][:1]
        feedback = Writing(self._words("plan.feedback"), lambda text: give(*keep, custom=text), optional=True)
        return [
            Choice(self._words("plan.approve"), partial(give, approve)),
            Choice(self._words("plan.keep"), feedback),
        ]
