"""Doing a chat's work on worktrees in a thread, and saying what is under way."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator
from typing import Concatenate, ParamSpec, TypeVar

from dsh_tui.config.worktrees import Worktree
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.core.services import Services
from dsh_tui.worktrees.store import WorktreeStore

P = ParamSpec("P")
T = TypeVar("T")


class Work:
    def __init__(self, services: Services, current: CurrentSession) -> None:
        self._services = services
        self._current = current
        self.store = WorktreeStore(services.paths, services.environment)
        self.activity = ""

    @property
    def worktree(self) -> Worktree | None:
        """The one that the chat's session is in."""
        return None if self._current.machine else self.store.at(self._current.workspace)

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
