"""Copying an entry or the last reply, and rating a reply."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from dsh_tui.control.cards.card import Choice, TextReply
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.chat.navigator import SubagentNavigator
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.actions import Action
from dsh_tui.control.core.draft import Draft
from dsh_tui.control.core.history import History
from dsh_tui.control.core.interfaces import OuterTerminal
from dsh_tui.control.core.matching import one_of
from dsh_tui.control.core.services import Services
from dsh_tui.control.pages.chooser import Option, do_or_choose
from dsh_tui.control.pages.page import Pages
from dsh_tui.document.entries import AssistantEntry, Entry, UserEntry
from dsh_tui.projection.search import text_of
from dsh_tui.sanitize import clean

_RATING = "rating"

CodeBlocks: TypeAlias = Callable[[str], list[tuple[str, str]]]
"""The language and the code of each in a Markdown text."""


class ReplyCommands:
    def __init__(
        self,
        services: Services,
        connection: DshConnection,
        current: CurrentSession,
        navigator: SubagentNavigator,
        draft: Draft,
        history: History,
        pages: Pages,
        dialogs: Dialogs,
        outer: OuterTerminal,
        code_blocks: CodeBlocks,
    ) -> None:
        self._services = services
        self._connection = connection
        self._current = current
        self._navigator = navigator
        self._draft = draft
        self._history = history
        self._pages = pages
        self._dialogs = dialogs
        self._outer = outer
        self._words = services.words
        self._code_blocks = code_blocks

    def actions(self) -> list[Action]:
        return [
            Action("reply.copy", self._copy_last, commands=("copy",), waits_for_session=True),
            Action(
                "reply.rate",
                self._rate_last,
                commands=("rate",),
                run_with=self._rate_last,
                takes_lines=True,
                waits_for_session=True,
            ),
        ]

    def copy(self, entry: Entry) -> None:
        self._outer.copy(clean(text_of(entry)))

    def has_code(self, entry: Entry) -> bool:
        return isinstance(entry, AssistantEntry | UserEntry) and ("```" in entry.text or "~~~" in entry.text)

    def copy_code(self, entry: Entry) -> None:
        options = [
            Option(text.strip().partition("\n")[0], partial(self._outer.copy, text), aside=language)
            for language, text in self._code_blocks(clean(text_of(entry)))
        ]
        do_or_choose(self._pages, "page.copy_which", options)

    def can_rate(self, entry: Entry) -> bool:
        writable = not (self._navigator.trail or self._current.is_read_only)
        return isinstance(entry, AssistantEntry) and bool(entry.message_id) and writable

    def rate(self, entry: Entry) -> None:
        if not isinstance(entry, AssistantEntry):
            return
        words = self._words

        def give(good: bool, note: str = "") -> None:
            self._history.add(note)
            self._dialogs.remove(_RATING)
            self._send_rating(entry, good, note)

        why = TextReply(words("rating.note"), partial(give, False), optional=True)
        choices = [Choice(words("rating.good"), partial(give, True)), Choice(words("rating.bad"), why)]
        self._dialogs.offer(_RATING, "rating.title", choices, words("rating.explain"))

    def _send_rating(self, entry: AssistantEntry, good: bool, note: str) -> None:
        async def send(session_id: str) -> None:
            await self._connection.require().rate(session_id, entry.message_id, good=good, note=note)
            self._services.flash(self._words("rating.saved"))

        self._services.start(send(self._current.session.id))

    def _last_reply(self, *, finished: bool) -> AssistantEntry | None:
        replies = (
            one for one in reversed(self._navigator.document.entries) if isinstance(one, AssistantEntry)
        )
        reply = next((one for one in replies if one.text.strip() and (one.message_id or not finished)), None)
        if reply is None:
            self._services.flash(self._words("copy.no_reply"))
        return reply

    def _copy_last(self) -> None:
        if reply := self._last_reply(finished=False):
            self._outer.copy(clean(reply.text))

    def _rate_last(self, arguments: str = "") -> None:
        verdict, _, note = arguments.partition(" ")
        good = one_of(verdict, ("good", "bad"), self._words) == "good" if verdict else None
        self._navigator.leave_children()
        typed = f"/rate {arguments}" if arguments else ""
        if not self._current.can_write(typed):
            return
        if (reply := self._last_reply(finished=True)) is None:
            self._draft.restore(typed)
        elif good is None:
            self.rate(reply)
        else:
            self._send_rating(reply, good, note.strip())
