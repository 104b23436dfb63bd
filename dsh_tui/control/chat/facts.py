"""What is looked up about a session once it is open: its directory, its branch and its parent."""

import asyncio
import contextlib
from pathlib import Path

from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.connection.models import ModelList
from dsh_tui.control.core.services import Services
from dsh_tui.control.session.branches import note_branch
from dsh_tui.control.session.live import LiveSession
from dsh_tui.control.session.log import SessionLog
from dsh_tui.document.entries import Level
from dsh_tui.git.run import branch_of
from dsh_tui.runtime.errors import Disconnected, DshError


class SessionFacts:
    def __init__(
        self, services: Services, connection: DshConnection, current: CurrentSession, models: ModelList
    ) -> None:
        self._services = services
        self._connection = connection
        self._current = current
        self._models = models
        self._entered = ""
        current.opened.subscribe(self._opened)

    def look_at_branch(self, *, has_worked: bool = False) -> None:
        async def look(session: LiveSession, directory: Path) -> None:
            session.branch = await branch_of(str(directory))
            self._services.changed()
            if has_worked and not (self._current.launch.demo or self._current.launch.no_session):
                await asyncio.to_thread(note_branch, self._services.paths, session.id, session.branch)

        if not self._current.machine:
            self._services.start(look(self._current.session, self._current.directory))

    def _opened(self, log: SessionLog) -> None:
        self.look_at_branch()
        self._services.start(self._enter_directory(log.document.session.root))
        if parent := log.document.session.parent:
            self._services.start(self._name_parent(self._current.session, parent))

    async def _enter_directory(self, directory: str) -> None:
        is_another = directory != self._entered
        self._entered = directory
        with contextlib.suppress(Disconnected):
            left_out = await self._connection.require().enter_directory(directory)
            if not is_another:
                return
            if await self._connection.backend.directory(Path(directory)) is None:
                self._services.notify(self._current.explain_missing(directory), Level.ERROR)
            if left_out:
                self._services.notify(
                    self._services.words("session.dotenv_left_out", names=", ".join(left_out))
                )
            self._models.follow_change()

    async def _name_parent(self, session: LiveSession, parent: str) -> None:
        state = None
        with contextlib.suppress(DshError):
            state = await (await self._connection.connected()).state(parent)
        session.parent_title = state.title if state else ""
        self._services.changed()
