"""Staying connected: reconnecting when the socket drops, and restarting DSH when it dies."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from enum import StrEnum, auto
from typing import Any

from dsh_tui.config.paths import home_relative
from dsh_tui.control.connection.attachment import Attachment
from dsh_tui.control.core.services import Fatal, Services
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.backend import DshBackend
from dsh_tui.runtime.errors import Disconnected, DshError, Gone
from dsh_tui.signals import Signal

log = logging.getLogger(__name__)

BACKOFF = (0.1, 0.5, 1.0, 2.0, 4.0, 8.0, 15.0)
STEADY_SECONDS = 30.0


class ConnectionState(StrEnum):
    STARTING = auto()
    UP = auto()
    RECONNECTING = auto()


class DshConnection:
    """`api` is set from when DSH answers until the connection is lost."""

    def __init__(self, services: Services, backend: DshBackend, attachment: Attachment | None) -> None:
        self._services = services
        self._attachment = attachment
        self.backend = backend
        self.state = ConnectionState.STARTING
        self.trouble = ""
        """Why the last try at reconnecting failed."""
        self.api: Api | None = None
        self.lost = Signal[[]]()
        self._prepared: Api | None = None
        self._news = asyncio.Event()

    def require(self) -> Api:
        """Raises Disconnected."""
        if self.api is None:
            raise Disconnected(self._services.words("error.not_connected"))
        return self.api

    async def connected(self) -> Api:
        while self.api is None:
            self._news.clear()
            await self._news.wait()
        return self.api

    async def hold(self, session_id: str) -> None:
        """The background host lets go of a session that is idle and that no window holds."""
        if self._attachment and not self._attachment.is_foreign:
            await self.backend.bridge.call("hold", sessionId=session_id, hasPerson=True)

    async def release(self, session_id: str) -> None:
        if not (self._attachment and self._attachment.is_foreign):
            await self.backend.bridge.release(session_id)

    async def keep(self, prepare: Callable[[Api], Awaitable[None]]) -> None:
        """Connect, again and again. Each connection is given to `prepare` before `on_each` sees it."""
        failures = 0
        while True:
            try:
                api = await self.backend.connect()
            except DshError as error:
                self._note_failure(error)
            else:
                since = self._services.clock.now()
                await self._use(api, prepare)
                if self._services.clock.now() - since > STEADY_SECONDS:
                    failures = 0
            self._services.changed()
            await asyncio.sleep(BACKOFF[min(failures, len(BACKOFF) - 1)])
            failures += 1

    async def on_each(self, serve: Callable[[Api], Coroutine[Any, Any, None]]) -> None:
        """Run `serve` on each connection, for as long as that lasts."""
        served = None
        while True:
            while (api := self._prepared) is None or api is served:
                self._news.clear()
                await self._news.wait()
            served = api
            await _until_closed(api, serve(api))

    def _note_failure(self, error: DshError) -> None:
        """Raises Fatal if trying again makes no sense."""
        log.warning("Cannot connect: %s", error)
        words = self._services.words
        self.trouble = self._services.secrets.mask(str(error))
        is_first = self.state is ConnectionState.STARTING
        if self._attachment and (is_first or isinstance(error, Gone)):
            raise Fatal(words("exit.no_attach", name=self._attachment.name, cause=self.trouble)) from error
        if is_first:
            path = home_relative(self._services.paths.log)
            raise Fatal(words("exit.no_start", cause=self.trouble, log=path)) from error

    async def _use(self, api: Api, prepare: Callable[[Api], Awaitable[None]]) -> None:
        async def serve() -> None:
            await prepare(api)
            self._prepared = api
            self._news.set()
            await api.connection.closed()

        self.api = api
        self.state = ConnectionState.UP
        self.trouble = ""
        self._news.set()
        try:
            await _until_closed(api, serve())
        finally:
            self.api = self._prepared = None
            self.state = ConnectionState.RECONNECTING
            self.lost.emit()
            await api.connection.close()


async def _until_closed(api: Api, work: Coroutine[Any, Any, None]) -> None:
    """If the work fails for DSH's sake, the connection is closed, so that all starts over on a new one."""
    working = asyncio.create_task(work)
    closing = asyncio.create_task(api.connection.closed())
    try:
        await asyncio.wait([working, closing], return_when=asyncio.FIRST_COMPLETED)
        if working.done():
            working.result()
    except DshError as error:
        log.warning("Disconnected: %s", error)
        await api.connection.close()
    finally:
        working.cancel()
        closing.cancel()
        await asyncio.gather(working, closing, return_exceptions=True)
