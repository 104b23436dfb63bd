"""A window's fleet. It loads after the first paint."""

from functools import cached_property
from typing import TYPE_CHECKING

from dsh_tui.control.core.services import Services, import_in_background
from dsh_tui.control.features.fleet.news import FleetNews
from dsh_tui.control.machines.remotes import Remotes

if TYPE_CHECKING:
    from dsh_tui.fleet.fleet import Fleet
    from dsh_tui.tools.host_access import HostAccess
    from dsh_tui.tools.toolbox import ToolSet


class FleetService:
    def __init__(self, services: Services, remotes: Remotes, news: FleetNews) -> None:
        self._services = services
        self._remotes = remotes
        self.news = news
        self.is_loaded = False
        services.painted.subscribe(lambda: services.start(self.load()))
        services.at_close(self._close)

    @cached_property
    def fleet(self) -> "Fleet":
        from dsh_tui.fleet.fleet import Fleet

        fleet = Fleet(self._remotes.machines, self.news, self._services.changed)
        fleet.board.job_ended.subscribe(self.news.announce)
        self.is_loaded = True
        return fleet

    async def load(self) -> None:
        await import_in_background("dsh_tui.fleet.fleet")
        await self.fleet.refresh()

    async def tools(self, access: "HostAccess") -> "ToolSet":
        await self.load()
        await import_in_background("dsh_tui.control.features.fleet.tools.all")
        from dsh_tui.control.features.fleet.tools.all import fleet_tools

        return fleet_tools(access, self.fleet, self._services.words, self._services.secrets)

    def tell_what_is_owed(self) -> None:
        if self.is_loaded:
            self.fleet.tell_what_is_owed()

    async def _close(self) -> None:
        if self.is_loaded:
            await self.fleet.close()
