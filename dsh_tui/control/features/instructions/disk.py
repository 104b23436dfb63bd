"""The disk that has the agent's instruction files: this machine's, or an attached window's host's."""

import asyncio
import errno
from collections.abc import Callable
from typing import Any

from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.services import Services
from dsh_tui.instructions.changing import ChangedOnDisk, NotPlain
from dsh_tui.instructions.requests import Request, answer, answer_in, as_json
from dsh_tui.runtime.errors import Disconnected


class Disk:
    def __init__(self, services: Services, connection: DshConnection, *, is_far: bool) -> None:
        self._services = services
        self._connection = connection
        self.is_far = is_far

    async def ask(self, request: Request) -> Any:
        """Raises NotPlain, ChangedOnDisk or OSError, the last also for a lost connection."""
        if not self.is_far:
            return await asyncio.to_thread(answer, request, self._services.environment)
        try:
            found = await self._connection.backend.bridge.call("instructions", request=as_json(request))
        except Disconnected as error:
            raise ConnectionError(errno.ENOTCONN, self._services.words("error.not_connected"), "") from error
        return answer_in(found, request)

    def ask_at_once(
        self, request: Request, then: Callable[[Any], None], failed: Callable[[Exception], None]
    ) -> None:
        """On this machine it is over before the next key is read."""

        async def ask_there() -> None:
            try:
                found = await self.ask(request)
            except (NotPlain, ChangedOnDisk, OSError) as error:
                failed(error)
            else:
                then(found)

        if self.is_far:
            self._services.start(ask_there())
            return
        try:
            found = answer(request, self._services.environment)
        except (NotPlain, ChangedOnDisk, OSError) as error:
            failed(error)
        else:
            then(found)
