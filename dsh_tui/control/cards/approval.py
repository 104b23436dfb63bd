"""An approval as a card."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from dsh_tui.config.files import Explained
from dsh_tui.control.cards.card import Card, Choice, TextReply, Tone
from dsh_tui.control.core.history import History
from dsh_tui.control.core.services import Services
from dsh_tui.control.session.live import LiveSession
from dsh_tui.document.entries import Level, ToolEntry
from dsh_tui.projection.preview import Preview, overwritten_path, preview
from dsh_tui.projection.tools import access_and_reason
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.values import ApprovalRequest

if TYPE_CHECKING:
    from dsh_tui.tools.toolbox import Grant

Remember: TypeAlias = Callable[[LiveSession, str, str], Awaitable[object]]
"""It allows some prefixes from now on: in the session's project for "here", or else in that session."""
_LARGEST_FILE = 2 * 1024 * 1024


class ApprovalCard:
    """It cannot be allowed before the call that it is about can be read on it."""

    def __init__(
        self,
        services: Services,
        session: LiveSession,
        request: ApprovalRequest,
        history: History,
        remember: Remember,
        *,
        timeout: int,
        has_local_files: bool,
    ) -> None:
        self._services = services
        self._words = services.words
        self._session = session
        self._request = request
        self._history = history
        self._remember = remember
        self._has_local_files = has_local_files
        self._intent = session.decisions.waiting[request.id].intent
        self._described: tuple[str, str] | None = None
        """The id and the arguments of the call that it shows."""
        self.card = self._card(timeout)

    def update(self) -> None:
        """A request can come before its call, and call ids repeat, so this is checked at each change."""
        if not self._request.call_id:
            return
        tool = self._session.document.tool_awaiting_approval(self._request.call_id)
        call = (tool.id, tool.arguments) if tool else None
        if call != self._described:
            self._described = call
            self._show(None)
            if tool is not None:
                self._services.start(self._describe(tool))

    def _card(self, timeout: int) -> Card:
        words = self._words
        intent = self._intent
        request = self._request
        yes = words("approval.allow")
        if intent and intent.opens_host:
            yes = words("approval.allow_host", host=intent.host)
        choices = [
            Choice(yes, partial(self._decide, allow=True), enabled=not request.call_id, allows=True),
            Choice(words("approval.reject"), partial(self._decide, allow=False)),
            Choice(words("approval.reject_with_note"), TextReply(words("approval.note"), self._reject_with)),
        ]
        if intent and (grant := intent.grant):
            choices.append(
                Choice(grant.label, partial(self._allow_always, grant), enabled=False, allows=True)
            )
        if intent and intent.prefixes:
            choices += [self._rule_choice(intent.prefixes, source) for source in ("here", "session")]
        access, reason = access_and_reason(request.reason)
        wanted = words.get(f"asked.{request.tool}", request.tool)
        if access:
            wanted = words("approval.with_access", what=wanted, access=words(f"access.{access}"))
        title = words("approval.title", tool=wanted)
        if intent and intent.host:
            title = words("approval.title_on", tool=wanted, host=intent.host)
        return Card(
            request.id,
            title,
            choices,
            Tone.WARNING,
            text=reason,
            reject=partial(self._decide, allow=False),
            reject_hint=words("approval.reject_hint"),
            timeout=timeout,
            expire=self._expire,
            is_from_agent=True,
        )

    def _rule_choice(self, prefixes: Sequence[str], source: str) -> Choice:
        async def remember(text: str) -> None:
            """A rule that is refused leaves the card waiting."""
            await self._remember(self._session, text, source)
            self._services.notify(self._words(f"rule_added.{source}", rule=text))
            self._decide(allow=True)

        def submit(text: str) -> None:
            self._services.start(remember(text))

        listed = ", ".join(f"{prefix} …" for prefix in prefixes)
        reply = TextReply(self._words(f"rule_prefix.{source}"), submit, suggested=" && ".join(prefixes))
        return Choice(self._words(f"rule_offer.{source}", rule=listed), reply, enabled=False, allows=True)

    def _decide(self, *, allow: bool) -> None:
        self._session.decisions.settle(
            self._request.id, lambda api: api.decide(self._request.id, allow=allow)
        )

    def _allow_always(self, grant: "Grant") -> None:
        async def send(api: Api) -> None:
            try:
                self._services.notify(await grant.give())
            except Explained as error:
                self._services.notify(self._words.explain(error.problem), Level.ERROR)
            await api.decide(self._request.id, allow=True)

        self._session.decisions.settle(self._request.id, send)

    def _reject_with(self, note: str) -> None:
        async def send(api: Api) -> None:
            # First, so that the model reads the note in the same step as the rejection.
            await self._session.outbox.steer_now(note)
            await api.decide(self._request.id, allow=False)

        self._history.add(note)
        self._session.decisions.settle(self._request.id, send)

    def _expire(self) -> None:
        text = self._words("approval.expired", count=self.card.timeout)
        self._services.notify(text, Level.WARNING)
        self._services.alert(text)
        self._session.decisions.settle(self._request.id, lambda api: api.leave_unanswered(self._request))

    async def _describe(self, tool: ToolEntry) -> None:
        body = await asyncio.to_thread(self._preview, tool, Path(self._session.document.session.cwd))
        if self._described == (tool.id, tool.arguments):
            self._show(body)
            self._services.changed()

    def _preview(self, tool: ToolEntry, folder: Path) -> Preview:
        present: str | None = ""
        if path := overwritten_path(tool):
            present = _text_of_file(folder / path) if self._has_local_files else None
        shown = preview(tool, present or "", self._intent.rehearsal.files if self._intent else None)
        if present is None:
            warning = self._words("approval.not_compared")
            return replace(shown, arguments=f"{warning}\n{shown.arguments}".strip())
        return shown

    def _show(self, body: Preview | None) -> None:
        self.card.body = body
        self.card.choices = [
            replace(one, enabled=body is not None) if one.allows else one for one in self.card.choices
        ]


def _text_of_file(path: Path) -> str | None:
    """Empty for a file that does not exist, and None for one that is too large or not text."""
    try:
        if not path.exists():
            return ""
        if (
            path.is_file()
            and path.stat().st_size <= _LARGEST_FILE
            and b"\0" not in (data := path.read_bytes())
        ):
            return data.decode()
    except (OSError, ValueError):
        return None
    return None
