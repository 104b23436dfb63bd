"""The cost of a window's model calls: in its own ledger, or in that of the host that it is attached to."""

import asyncio
from typing import TYPE_CHECKING, Any

from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.services import Services, import_in_background

if TYPE_CHECKING:
    from dsh_tui.cost.requests import Request
    from dsh_tui.cost.service import CostService


class Costs:
    def __init__(self, services: Services, connection: DshConnection, *, is_attached: bool) -> None:
        self._services = services
        self._connection = connection
        self._is_attached = is_attached
        self._service: CostService | None = None
        self._loading = asyncio.Lock()

    async def load(self) -> None:
        """While DSH starts."""
        if not self._is_attached:
            await self._own()

    async def offer(self) -> None:
        """On each connection, before anything is sent on it."""
        if not self._is_attached:
            await (await self._own()).offer(self._connection.backend.bridge)

    async def ask(self, request: "Request") -> Any:
        """The answer is of the type that the request `gives`. Raises Explained or DshError."""
        if self._is_attached:
            return await self._connection.backend.bridge.ask_host("cost", request)
        return await (await self._own()).answer(request)

    async def _own(self) -> "CostService":
        async with self._loading:
            if self._service is None:
                await import_in_background("dsh_tui.cost.service")
                from dsh_tui.cost.service import CostService

                self._service = CostService(self._services.paths, self._services.words)
                self._services.at_close(self._service.close)
        return self._service
