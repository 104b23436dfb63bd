"""Starting, naming, copying and forking sessions, and going to another directory."""

import asyncio
import os
from collections import Counter
from functools import partial
from pathlib import Path

from dsh_tui.config.paths import home_relative
from dsh_tui.control.cards.card import TextReply
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.chat.navigator import SubagentNavigator
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.actions import Action, Declined
from dsh_tui.control.core.key_owner import IN_CHAT
from dsh_tui.control.core.services import Services
from dsh_tui.control.core.typed_paths import typed_path
from dsh_tui.control.features.sessions.listing import used_sessions
from dsh_tui.control.features.sessions.renaming import WorkspaceRenaming
from dsh_tui.control.input.commands import Commands
from dsh_tui.control.pages.chooser import Chooser, Option, open_loading
from dsh_tui.control.pages.page import Pages
from dsh_tui.control.session.forking import fork_at
from dsh_tui.control.session.targets import New
from dsh_tui.document.entries import AssistantEntry, Entry, Level, ToolEntry, UserEntry
from dsh_tui.projection.tools import edited_since
from dsh_tui.runtime.api import Api
from dsh_tui.sanitize import one_line


class SessionCommands:
    def __init__(
        self,
        services: Services,
        connection: DshConnection,
        current: CurrentSession,
        navigator: SubagentNavigator,
        commands: Commands,
        pages: Pages,
        dialogs: Dialogs,
        renaming: WorkspaceRenaming,
    ) -> None:
        self._renaming = renaming
        self._services = services
        self._connection = connection
        self._current = current
        self._navigator = navigator
        self._commands = commands
        self._pages = pages
        self._dialogs = dialogs
        self._words = services.words

    def actions(self) -> list[Action]:
        action = partial(Action, waits_for_session=True)
        return [
            action("session.new", self._new, commands=("new", "clear")),
            action("session.rename", self._ask_for_title, commands=("rename",), run_with=self._rename),
            action("session.clone", self._clone, commands=("clone",)),
            action(
                "session.fork",
                self._pick_message,
                lambda: self._current.document.turn.number,
                ("fork",),
                scope=IN_CHAT,
            ),
            action("session.compact", lambda: self._commands.send("/compact", typed=False)),
            action(
                "session.workspace", self._pick_workspace, commands=("workspace",), run_with=self._open_typed
            ),
        ]

    def can_fork(self, entry: Entry) -> bool:
        return (
            isinstance(entry, UserEntry | AssistantEntry | ToolEntry)
            and entry.seq >= 0
            and not self._navigator.trail
        )

    def fork_from(self, entry: Entry) -> None:
        """From before a person's message, whose text goes to the composer, or from after anything else."""
        if not isinstance(entry, UserEntry | AssistantEntry | ToolEntry) or not (log := self._current.log):
            return
        is_message = isinstance(entry, UserEntry)

        async def fork() -> None:
            self._current.switch(await fork_at(self._connection.require(), log, entry))

        lines = [self._words("confirm.fork_files")]
        if edited := edited_since(log.document, entry.seq):
            lines.append(self._words("confirm.fork_edited"))
            lines += [f"· {one_line(self._relative(path))}" for path in edited]
        question = "confirm.fork_before" if is_message else "confirm.fork_after"
        self._dialogs.confirm(
            question, "confirm.fork", lambda: self._services.start(fork()), "\n".join(lines)
        )

    def withdraw_questions(self) -> None:
        """They were about the session that has been left."""
        for question in ("confirm.fork_before", "confirm.fork_after"):
            self._dialogs.remove(question)

    def _relative(self, path: str) -> str:
        root = self._current.directory
        return str(Path(path).relative_to(root)) if Path(path).is_relative_to(root) else path

    def _new(self) -> None:
        self._current.switch(New())
        self._pages.close_all()

    def _ask_for_title(self) -> None:
        if self._current.can_write():
            self._pages.close_all()
            title = one_line(self._current.document.session.title)
            self._dialogs.for_text(self._words("session.rename"), TextReply("", self._rename), written=title)

    def _rename(self, title: str) -> None:
        self._current.change(f"/rename {title}", lambda api, session_id: api.rename(session_id, title))

    def _clone(self) -> None:
        if (session := self._current.log) is None:
            self._services.notify(self._words("session.nothing_to_fork"), Level.ERROR)
        else:
            self._current.switch(session.fork)

    def _pick_message(self) -> None:

        async def load(api: Api) -> list[Option]:
            if session := self._current.log:
                await session.load_all(api)
            messages = self._current.document.messages()
            if not messages:
                raise Declined(self._words("session.nothing_to_fork"))
            return [
                Option(one_line(one.text, 300), partial(self.fork_from, one), aside=f"#{number}")
                for number, one in reversed(list(enumerate(messages, 1)))
            ]

        self._navigator.leave_children()
        open_loading(
            Chooser(self._pages, "session.fork_title", note="session.fork_note", filtered=True),
            load,
            self._services,
            self._connection,
            self._pages,
        )

    def _pick_workspace(self) -> None:
        words = self._words

        async def load(api: Api) -> list[Option]:
            counts = Counter(row.cwd for row in await used_sessions(api) if not row.subagent)
            here = str(self._current.workspace)
            folders = await asyncio.to_thread(
                list,
                filter(bool if self._current.machine else os.path.isdir, dict.fromkeys([here, *counts])),
            )
            return [
                Option(
                    home_relative(folder),
                    partial(self._current.switch, New(workspace=Path(folder))),
                    aside=words("workspace.sessions", count=counts[folder]),
                    current=folder == here,
                )
                for folder in folders
            ]

        def typed(query: str) -> list[Option]:
            if query and self._current.machine:
                return [Option(words("workspace.open", path=query), partial(self._open_typed, query))]
            if not query or not os.path.isdir(path := typed_path(query, self._current.directory)):
                return []
            return [
                Option(
                    words("workspace.open", path=home_relative(path)),
                    partial(self._current.switch, New(workspace=path.resolve())),
                )
            ]

        page = Chooser(self._pages, "workspace.title", note="workspace.note", for_query=typed)
        page.placeholder = "workspace.placeholder"
        open_loading(page, load, self._services, self._connection, self._pages)

    def _open_typed(self, typed: str) -> None:
        verb, _, name = typed.partition(" ")
        if verb == "rename" and not os.path.isdir(typed_path(typed, self._current.directory)):
            self._renaming.ask(name.strip())
            return
        if self._current.machine:
            self._current.switch(
                New(workspace=Path(typed) if typed.startswith("~") else self._current.workspace / typed)
            )
            return
        path = typed_path(typed, self._current.directory)
        if not os.path.isdir(path):
            raise Declined(
                self._words(
                    "exit.not_a_directory" if os.path.lexists(path) else "exit.no_directory", path=path
                )
            )
        self._current.switch(New(workspace=path.resolve()))
