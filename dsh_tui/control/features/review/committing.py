"""/commit: drafting the message, and running the person's own `git commit`."""

import asyncio
import uuid
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from dsh_tui.config.files import Explained
from dsh_tui.control.cards.card import TextReply
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.chat.side_questions import SideQuestions
from dsh_tui.control.core.actions import Declined
from dsh_tui.control.core.draft import Draft
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.review.source import Source
from dsh_tui.control.machines.tabs import TerminalTabs
from dsh_tui.control.pages.page import Pages
from dsh_tui.document import ids
from dsh_tui.document.entries import Level, Progress, ShellEntry
from dsh_tui.projection.fold import Shell
from dsh_tui.review.for_models import commit_message, commit_question, looks_secret
from dsh_tui.review.requests import BeginCommit, CommitFacts, Entry, PrepareCommit, Status
from dsh_tui.sanitize import clean, one_line
from dsh_tui.terminal.terminal import Recipe, Terminal

_MOST_LISTED = 200
_MOST_OUTPUT_LINES = 2000
_UNSEEN_SECONDS = 1.5
"""A commit that takes longer shows its terminal, as it may be asking for a passphrase."""


class Committing:
    """A message that did not become a commit is offered again."""

    def __init__(
        self,
        services: Services,
        current: CurrentSession,
        pages: Pages,
        dialogs: Dialogs,
        draft: Draft,
        side_questions: SideQuestions,
        tabs: TerminalTabs,
        source: Source,
        remember: Callable[[str], None],
    ) -> None:
        self._services = services
        self._words = services.words
        self._current = current
        self._pages = pages
        self._dialogs = dialogs
        self._draft = draft
        self._side_questions = side_questions
        self._tabs = tabs
        self._source = source
        self._remember = remember
        self._unused: dict[str, str] = {}
        """By directory."""
        self._task: asyncio.Task[None] | None = None
        self.activity = ""
        """A message key."""

    def begin(self, message: str = "") -> None:
        if self._task and not self._task.done():
            raise Declined(self._words("commit.busy"))
        if self._source.is_in_reach():
            self._task = self._services.start(self._propose(self._source.directory, message.strip()))

    async def _propose(self, directory: str, message: str) -> None:
        typed = self._draft.field.value
        message = self._unused[directory] = message or self._unused.get(directory, "")
        self._set_activity("commit.drafting")
        try:
            facts: CommitFacts = await self._source.ask(PrepareCommit(directory))
            if not message:
                question = self._services.secrets.mask(commit_question(facts))
                answer, trouble = await self._side_questions.ask(question, lambda _: None, with_history=False)
                message = "" if trouble else clean(commit_message(answer))
                if trouble:
                    self._services.notify(self._words("commit.not_drafted", cause=trouble), Level.WARNING)
        finally:
            self._set_activity("")

        def ask() -> None:
            self._pages.close_all()
            reply = TextReply(self._words("commit.prompt"), lambda text: self._commit(directory, facts, text))
            title = self._words(
                "commit.title_all" if facts.is_all else "commit.title", count=len(facts.files)
            )
            keep = partial(self._unused.__setitem__, directory)
            self._dialogs.for_text(title, reply, self._listed(facts), written=message, on_leave=keep)

        def ask_about_unusual() -> None:
            text = f"{self._words('commit.unusual_text')}\n{_bullets(unusual)}"
            self._dialogs.confirm("commit.unusual", "commit.with_them", ask, text, late=True, risky=True)

        unusual = [file.path for file in facts.files if facts.is_all and _is_unusual(file)]
        if facts.distrusted:
            text = f"{self._words('commit.distrusted_text')}\n{_bullets(facts.distrusted)}"
            go_on = ask_about_unusual if unusual else ask
            self._dialogs.confirm("commit.distrusted", "commit.go_on", go_on, text, late=True, risky=True)
        elif unusual:
            ask_about_unusual()
        elif self._draft.field.value != typed or self._pages.last or self._tabs.is_focused:
            # The field would take the keys from someone who is typing, and their Enter would commit.
            self._dialogs.confirm("commit.ready", "commit.show", ask, late=True)
        else:
            ask()

    def _listed(self, facts: CommitFacts) -> str:
        def line(file: Entry) -> str:
            counts = (
                self._words("tool.files", count=file.files)
                if file.files
                else f"+{file.added} −{file.removed}"
            )
            return f"{file.status} {' → '.join(map(one_line, file.paths))}  {counts}"

        lines = list(map(line, facts.files[:_MOST_LISTED]))
        if more := len(facts.files[_MOST_LISTED:]):
            lines.append(self._words("tool.more_changed", count=more))
        return "\n".join(lines)

    def _commit(self, directory: str, facts: CommitFacts, message: str) -> None:
        async def commit() -> None:
            session = self._current.session
            try:
                command = await self._source.ask(
                    BeginCommit(directory, message, facts.digest, facts.versions)
                )
                terminal = self._tabs.terminals.start(
                    Recipe(Path(directory), command, host=self._current.machine)
                )
            except Explained:
                self._remember(message)
                raise
            output = self._services.secrets.mask(await self._until_ended(terminal))
            has_failed = terminal.code != 0
            state = Progress.FAILED if has_failed else Progress.DONE
            session.show(
                Shell(
                    ShellEntry(ids.local(str(uuid.uuid4())), "git commit", output, state, terminal.code or 0)
                )
            )
            if has_failed:
                self._remember(message)
                self._services.notify(self._words("commit.failed"), Level.WARNING)
            else:
                del self._unused[directory]

        self._unused[directory] = message
        self._task = self._services.start(commit())

    async def _until_ended(self, terminal: Terminal) -> str:
        terminals = self._tabs.terminals
        terminals.rename(terminal, "git commit")
        terminals.hide(terminal, True)
        showing = self._services.clock.later(_UNSEEN_SECONDS, lambda: self._show_unless_typing(terminal))
        self._set_activity("commit.running")
        try:
            while not terminal.has_ended:
                await terminal.changes(3600)
        finally:
            showing.cancel()
            self._set_activity("")
        terminals.close(terminal)
        return "\n".join(terminal.tail(_MOST_OUTPUT_LINES))

    def _show_unless_typing(self, terminal: Terminal) -> None:
        if self._draft.field.is_empty and not (self._pages.last or self._tabs.is_focused):
            self._tabs.focus(terminal)

    def _set_activity(self, key: str) -> None:
        self.activity = key
        self._services.changed()


def _is_unusual(file: Entry) -> bool:
    return bool(file.files) or (file.status is Status.ADDED and looks_secret(file.path))


def _bullets(names: Sequence[str]) -> str:
    return "\n".join(f"· {one_line(name)}" for name in names[:_MOST_LISTED])
