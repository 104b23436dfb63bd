"""The agent's terminals on the background host, as tabs of a window that has their session open."""

import asyncio
import contextlib
from functools import partial
from typing import Any

from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.services import Services
from dsh_tui.control.session.session_set import SessionSet
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.errors import Disconnected, DshError, Refused
from dsh_tui.terminal.hosting import End, Hosted, ListAll, Output, Read, Request, Resize, Type
from dsh_tui.terminal.program import Listener
from dsh_tui.terminal.terminal import Terminal
from dsh_tui.terminal.terminals import Terminals

_RETRY_SECONDS = 0.5
_END_SECONDS = 2


async def _ask(connection: DshConnection, request: Request) -> Any:
    return await connection.backend.bridge.ask_host("terminals", request)


class _HostedProgram:
    has_job_in_front = hides_typing = False

    def __init__(self, services: Services, connection: DshConnection, key: str, listener: Listener) -> None:
        self._services = services
        self._connection = connection
        self._key = key
        self._reading = services.start(self._read(listener))

    async def connected(self) -> None:
        """It is, from the start."""

    def write(self, data: bytes) -> None:
        self._services.start(self._tell(Type(self._key, data)))

    def answer(self, data: bytes) -> None:
        """The host's own emulator has answered."""

    def resize(self, columns: int, rows: int) -> None:
        self._services.start(self._tell(Resize(self._key, columns, rows)))

    def remember(self, name: str, value: str) -> None:
        """The name of its tab is this window's."""

    def forget_history(self) -> None:
        """The agent may still need it."""

    async def end(self, *, detach: bool = False) -> None:
        self._reading.cancel()
        if not detach:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._tell(End(self._key)), _END_SECONDS)

    async def _tell(self, request: Request) -> None:
        """Keys that are typed while the connection is lost must not arrive later."""
        with contextlib.suppress(DshError):
            await _ask(self._connection, request)

    async def _read(self, listener: Listener) -> None:
        output = Output()
        listener.on_ready(False, False)
        while not output.has_ended:
            try:
                output = await _ask(self._connection, Read(self._key, output.following))
            except Disconnected:
                await asyncio.sleep(_RETRY_SECONDS)
                await self._connection.connected()
            else:
                listener.on_data(output.data)
        listener.on_end(output.code)


class HostedTabs:
    def __init__(
        self, services: Services, connection: DshConnection, sessions: SessionSet, terminals: Terminals
    ) -> None:
        self._services = services
        self._connection = connection
        self._sessions = sessions
        self._terminals = terminals
        self._listed: list[Hosted] = []
        self._shown: dict[str, Terminal] = {}
        """By key. One that the person has closed stays in it, so that it does not come back."""
        # The agent knows the host's as t1, t2 and so on.
        terminals.id_prefix = "w"
        services.painted.subscribe(lambda: services.start(connection.on_each(self._follow)))
        sessions.held.subscribe(self._update)

    async def _follow(self, _: Api) -> None:
        # A host of an earlier release has none.
        with contextlib.suppress(Refused):
            while True:
                self._listed = await _ask(self._connection, ListAll([one.key for one in self._listed]))
                self._update()

    def _update(self) -> None:
        for one in self._listed:
            if one.key not in self._shown and one.session in self._sessions:
                start = partial(_HostedProgram, self._services, self._connection, one.key)
                self._shown[one.key] = terminal = self._terminals.show_hosted(
                    one.id, one.recipe, one.name, start
                )
                terminal.program.resize(*self._terminals.size)
        for key in self._shown.keys() - {one.key for one in self._listed}:
            self._terminals.close_unless_watched(self._shown.pop(key))
