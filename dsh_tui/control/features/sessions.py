"""Starting, naming, copying and forking sessions, and going to another directory."""

import asyncio
import os
from collections import Counter
from functools import partial
from pathlib import Path

from dsh_tui.config.paths import home_relative
from dsh_tui.control.actions import Action, Declined
from dsh_tui.control.chooser import Option
from dsh_tui.control.composer import send_command
from dsh_tui.control.controller import Controller
from dsh_tui.control.deck import Writing
from dsh_tui.control.features.choosing import chooser, open_loading
from dsh_tui.control.picker import SessionPicker, used_sessions
from dsh_tui.control.reading import Reading
from dsh_tui.control.targets import New
from dsh_tui.control.typed_paths import typed_path
from dsh_tui.document.entries import Level, UserEntry
from dsh_tui.foreign import one_line
from dsh_tui.runtime.api import Api


class SessionCommands:
    def __init__(self, control: Controller, reading: Reading) -> None:
        self._control, self._words, self._reading = control, control.words, reading

    def actions(self) -> list[Action]:
        control = self._control

        def not_picking() -> bool:
            return not isinstance(control.pages.top, SessionPicker)

        def can_fork() -> bool:
            return bool(control.document.turn.number) and not (control.pages.top or control.deck.is_writing)

        return [
            Action("session.new", self._new, commands=("new", "clear")),
            Action(
                "session.resume", control.pick_session, not_picking, ("resume", "r"), control.pick_session
            ),
            Action("session.rename", self._ask_for_title, commands=("rename",), run_with=self._rename),
            Action("session.clone", self._clone, commands=("clone",)),
            Action("session.fork", self._pick_message, can_fork, ("fork", "rewind")),
            Action("session.compact", lambda: send_command(control, "/compact", typed=False)),
            Action(
                "session.workspace", self._pick_workspace, commands=("workspace",), run_with=self._open_typed
            ),
        ]

    def _new(self) -> None:
        self._control.switch(New())
        self._control.pages.close_all()

    def _ask_for_title(self) -> None:
        if self._control.can_write():
            self._control.pages.close_all()
            title = one_line(self._control.document.session.title)
            self._control.ask.for_text(
                self._words("session.rename"), Writing("", self._rename), written=title
            )

    def _rename(self, title: str) -> None:
        self._control.change(f"/rename {title}", lambda api, session_id: api.rename(session_id, title))

    def _clone(self) -> None:
        if (session := self._control.sessions.current) is None:
            self._control.window.notify(self._words("session.nothing_to_fork"), Level.ERROR)
        else:
            self._control.switch(session.fork)

    def _pick_message(self) -> None:
        control = self._control

        async def load(api: Api) -> list[Option]:
            if session := control.sessions.current:
                await session.load_all(api)
            messages = [one for one in control.document.entries if isinstance(one, UserEntry)]
            if not messages:
                raise Declined(self._words("session.nothing_to_fork"))
            return [
                Option(one_line(one.text, 300), partial(self._reading.fork_from, one), aside=f"#{number}")
                for number, one in reversed(list(enumerate(messages, 1)))
            ]

        self._reading.leave_children()
        open_loading(
            control, chooser(control, "session.fork_title", note="session.fork_note", filtered=True), load
        )

    def _pick_workspace(self) -> None:
        control, words = self._control, self._words

        async def load(api: Api) -> list[Option]:
            counts = Counter(row.cwd for row in await used_sessions(api) if not row.subagent)
            here = str(control.sessions.workspace)
            folders = await asyncio.to_thread(
                list,
                filter(bool if control.sessions.machine else os.path.isdir, dict.fromkeys([here, *counts])),
            )
            return [
                Option(
                    home_relative(folder),
                    partial(control.switch, New(workspace=Path(folder))),
                    aside=words("workspace.sessions", count=counts[folder]),
                    current=folder == here,
                )
                for folder in folders
            ]

        def typed(query: str) -> list[Option]:
            if query and control.sessions.machine:
                return [Option(words("workspace.open", path=query), partial(self._open_typed, query))]
            if not query or not os.path.isdir(path := typed_path(query, control.sessions.directory)):
                return []
            return [
                Option(
                    words("workspace.open", path=home_relative(path)),
                    partial(control.switch, New(workspace=path.resolve())),
                )
            ]

        page = chooser(control, "workspace.title", note="workspace.note")
        page.placeholder, page.for_query = "workspace.placeholder", typed
        open_loading(control, page, load)

    def _open_typed(self, typed: str) -> None:
        if (sessions := self._control.sessions).machine:
            self._control.switch(
                New(workspace=Path(typed) if typed.startswith("~") else sessions.workspace / typed)
            )
            return
        path = typed_path(typed, self._control.sessions.directory)
        if not os.path.isdir(path):
            raise Declined(
                self._words(
                    "exit.not_a_directory" if os.path.lexists(path) else "exit.no_directory", path=path
                )
            )
        self._control.switch(New(workspace=path.resolve()))
