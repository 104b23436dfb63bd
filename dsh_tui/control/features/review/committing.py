"""/commit: drafting the message, and running the person's own `git commit`."""

import asyncio
from collections.abc import Callable
from functools import partial
from pathlib import Path

from dsh_tui.config.files import Explained
from dsh_tui.control.cards.card import TextReply
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs, bullets
from dsh_tui.control.chat.side_questions import SideQuestions
from dsh_tui.control.core.actions import Declined
from dsh_tui.control.core.draft import Draft
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.review.source import Source
from dsh_tui.control.machines.hidden_command import run_hidden
from dsh_tui.control.machines.tabs import TerminalTabs
from dsh_tui.control.pages.page import Pages
from dsh_tui.document.entries import Level, Progress
from dsh_tui.projection.fold import Shell
from dsh_tui.review.for_models import commit_message, commit_question, looks_secret
from dsh_tui.review.requests import BeginCommit, CommitFacts, Entry, PrepareCommit, Status
from dsh_tui.sanitize import clean, one_line
from dsh_tui.terminal.terminal import Recipe

_MOST_LISTED = 200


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
            text = f"{self._words('commit.unusual_text')}\n{bullets(unusual)}"
            self._dialogs.confirm("commit.unusual", "commit.with_them", ask, text, late=True, risky=True)

        unusual = [file.path for file in facts.files if facts.is_all and _is_unusual(file)]
        if facts.distrusted:
            text = f"{self._words('commit.distrusted_text')}\n{bullets(facts.distrusted)}"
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
                self._set_activity("commit.running")
                recipe = Recipe(Path(directory), command, host=self._current.machine)
                ended = await run_hidden(self._services, self._tabs, recipe, "git commit", self._is_typing)
            except Explained:
                self._remember(message)
                raise
            finally:
                self._set_activity("")
            session.show(Shell(ended))
            if ended.state is Progress.FAILED:
                self._remember(message)
                self._services.notify(self._words("commit.failed"), Level.WARNING)
            else:
                del self._unused[directory]

        self._unused[directory] = message
        self._task = self._services.start(commit())

    def _is_typing(self) -> bool:
        return not self._draft.field.is_empty or self._pages.last is not None

    def _set_activity(self, key: str) -> None:
        self.activity = key
        self._services.changed()


def _is_unusual(file: Entry) -> bool:
    return bool(file.files) or (file.status is Status.ADDED and looks_secret(file.path))
