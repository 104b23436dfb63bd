"""Doing a chat's work on worktrees in a thread, and saying what is under way."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from dsh_tui.config.worktrees import Worktree
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.core.services import Services
from dsh_tui.control.session.live import LiveSession
from dsh_tui.control.session.session_set import SessionSet
from dsh_tui.worktrees.store import WorktreeStore

P = ParamSpec("P")
T = TypeVar("T")


class Work:
    def __init__(self, services: Services, current: CurrentSession, sessions: SessionSet) -> None:
        self._sessions = sessions
        self._services = services
        self._current = current
        self.store = WorktreeStore(services.paths, services.environment)
        self.activity = ""

    @property
    def worktree(self) -> Worktree | None:
        """The one that the chat's session is in."""
        return None if self._current.machine else self.store.at(self._current.workspace)

    def working_in(self, worktree: Worktree) -> list[LiveSession]:
        """Of this window, with a tab or without."""
        there = (one for one in self._sessions if Path(one.root).is_relative_to(worktree.path))
        return [session for session in there if session.is_working or session.outbox]

    async def do(
        self, act: Callable[Concatenate[WorktreeStore, P], T], *arguments: P.args, **named: P.kwargs
    ) -> T:
        return await asyncio.to_thread(act, self.store, *arguments, **named)

    @contextlib.contextmanager
    def showing(self, message: str, **values: object) -> Iterator[None]:
        self.activity = self._services.words(message, **values)
        self._services.changed()
        try:
            yield
        finally:
            self.activity = ""
            self._services.changed()
