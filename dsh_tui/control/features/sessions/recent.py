"""The sessions of this directory that the welcome offers."""

import asyncio
import contextlib
from functools import partial

from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.actions import Action
from dsh_tui.control.core.key_owner import IN_COMPOSER
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.sessions.listing import Listing
from dsh_tui.control.session.log import SessionLog
from dsh_tui.control.session.targets import Existing, is_same_directory
from dsh_tui.runtime.errors import DshError
from dsh_tui.runtime.values import SessionRow

MOST_RECENT = 5
_AFTER_SECONDS = 0.2
"""Listing many sessions keeps DSH busy, and a message that was typed ahead goes first."""


class RecentSessions:
    def __init__(self, services: Services, connection: DshConnection, current: CurrentSession) -> None:
        self._services = services
        self._connection = connection
        self._current = current
        self._rows: list[SessionRow] = []
        # An answer that was asked for before the first message would lack this session.
        self.listing = Listing(may_share=lambda: not self._is_in_use)
        current.opened.subscribe(self._opened)

    @property
    def offered(self) -> list[SessionRow]:
        """None once the welcome has gone."""
        return [] if self._is_in_use else self._rows

    def actions(self) -> list[Action]:
        return [
            Action(
                f"session.recent_{place + 1}",
                partial(self._open, place),
                partial(self._has, place),
                scope=IN_COMPOSER,
            )
            for place in range(MOST_RECENT)
        ]

    @property
    def _is_in_use(self) -> bool:
        return bool(len(self._current.document.entries)) or self._current.is_busy

    def _has(self, place: int) -> bool:
        return place < len(self.offered)

    def _open(self, place: int) -> None:
        if self._has(place):
            self._current.switch(Existing(self._rows[place].id))

    def _opened(self, log: SessionLog) -> None:
        self._rows = []
        if not self._is_in_use:
            self._services.start(self._load(log))

    async def _load(self, log: SessionLog) -> None:
        await asyncio.sleep(_AFTER_SECONDS)
        if self._is_in_use:
            return
        workspace = self._current.workspace

        def here(rows: list[SessionRow]) -> list[SessionRow]:
            folders = {folder for folder in {row.cwd for row in rows} if is_same_directory(folder, workspace)}
            return [row for row in rows if row.cwd in folders and not (row.subagent or row.archived)]

        # The welcome does without them, and /resume names the trouble.
        with contextlib.suppress(DshError):
            rows = await asyncio.to_thread(here, await self.listing.used(self._connection.require()))
            if log is self._current.log:
                self._rows = [row for row in rows if row.id != log.id][:MOST_RECENT]
                self._services.changed()
