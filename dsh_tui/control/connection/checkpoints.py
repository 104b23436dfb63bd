"""The checkpoints of a window's DSH: its own, or those of the host that it is attached to."""

import asyncio
from typing import TYPE_CHECKING, Any

from dsh_tui.checkpoints import limits
from dsh_tui.checkpoints.asking import ask_host
from dsh_tui.checkpoints.requests import Request
from dsh_tui.control.connection.attachment import Attachment
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.preferences import Preferences
from dsh_tui.control.core.services import Services, import_in_background

if TYPE_CHECKING:
    from dsh_tui.checkpoints.service import CheckpointService


class Checkpoints:
    def __init__(
        self,
        services: Services,
        preferences: Preferences,
        connection: DshConnection,
        attachment: Attachment | None,
    ) -> None:
        self._services = services
        self._preferences = preferences
        self._connection = connection
        self._attachment = attachment
        self._service: CheckpointService | None = None
        self._loading = asyncio.Lock()

    async def load(self) -> None:
        """While DSH starts."""
        if self._attachment is None:
            await self._own()

    async def offer(self) -> None:
        """On each connection, before anything is sent on it."""
        if self._attachment is None:
            await (await self._own()).offer(self._connection.backend.bridge)

    async def ask(self, request: Request) -> Any:
        """The answer is of the type that the request `gives`. Raises NotCovered or DshError."""
        if self._attachment is None:
            return await (await self._own()).answer(request)
        if self._attachment.is_foreign:
            raise limits.NotCovered(limits.FOREIGN)
        return await ask_host(self._connection.backend.bridge, request)

    async def _own(self) -> "CheckpointService":
        async with self._loading:
            if self._service is None:
                await import_in_background("dsh_tui.checkpoints.service")
                from dsh_tui.checkpoints.service import CheckpointService

                services = self._services
                self._service = CheckpointService(
                    services.paths.state, services.environment, lambda: self._preferences.settings.checkpoints
                )
                services.at_close(self._service.close)
        return self._service
