"""Staying connected: reconnecting when the socket drops, and restarting DSH when it dies."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from enum import StrEnum, auto
from typing import Any

from dsh_tui.control.targets import Attachment
from dsh_tui.control.window import Fatal, Window
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.errors import DshError, Gone
from dsh_tui.runtime.host import Host

log = logging.getLogger(__name__)

BACKOFF = (0.1, 0.5, 1.0, 2.0, 4.0, 8.0, 15.0)
STEADY_SECONDS = 30.0


class LinkState(StrEnum):
    STARTING = auto()
    UP = auto()
    RECONNECTING = auto()


class Link:
    def __init__(self, window: Window, host: Host, log_path: str, attachment: Attachment | None) -> None:
        self._attachment = attachment
        self._window = window
        self._log_path = log_path
        self.host = host
        self.state = LinkState.STARTING
        self.trouble = ""
        """Why the last try at reconnecting failed."""
        self.api: Api | None = None
        self._up = asyncio.Event()

    async def connected(self) -> Api:
        while self.api is None:
            self._up.clear()
            await self._up.wait()
        return self.api

    async def hold(self, session_id: str) -> None:
        """The background host lets go of a session that is idle and that no window holds."""
        if self._attachment and not self._attachment.is_foreign:
            await self.host.bridge.call("hold", sessionId=session_id)

    async def release(self, session_id: str) -> None:
        if not (self._attachment and self._attachment.is_foreign):
            await self.host.bridge.release(session_id)

    async def keep(self, serve: Callable[[Api], Coroutine[Any, Any, None]]) -> None:
        """Run `serve` on each connection for as long as that lasts."""
        failures = 0
        while True:
            try:
                api = await self.host.connect()
            except DshError as error:
                log.warning("Cannot connect: %s", error)
                self.trouble = self._window.secrets.mask(str(error))
                if self._attachment and (self.state is LinkState.STARTING or isinstance(error, Gone)):
                    raise Fatal(
                        self._window.words("exit.no_attach", name=self._attachment.name, cause=self.trouble)
                    ) from error
                if self.state is LinkState.STARTING:
                    raise Fatal(
                        self._window.words("exit.no_start", cause=self.trouble, log=self._log_path)
                    ) from error
            else:
                since = self._window.clock.now()
                await self._serve(api, serve)
                if self._window.clock.now() - since > STEADY_SECONDS:
                    failures = 0
            self._window.changed()
            await asyncio.sleep(BACKOFF[min(failures, len(BACKOFF) - 1)])
            failures += 1

    async def _serve(self, api: Api, serve: Callable[[Api], Coroutine[Any, Any, None]]) -> None:
        self.api, self.state, self.trouble = api, LinkState.UP, ""
        self._up.set()
        serving, closing = asyncio.create_task(serve(api)), asyncio.create_task(api.connection.closed())
        try:
            await asyncio.wait([serving, closing], return_when=asyncio.FIRST_COMPLETED)
            if serving.done():
                serving.result()
        except DshError as error:
            log.warning("Disconnected: %s", error)
        finally:
            self.api, self.state = None, LinkState.RECONNECTING
            serving.cancel()
            await asyncio.gather(serving, api.connection.close(), closing, return_exceptions=True)
