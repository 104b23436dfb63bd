"""Our tools for hosts, in a DSH that has no window."""

from collections.abc import Mapping

from dsh_tui.config.catalog import Catalog
from dsh_tui.config.logs import Secrets
from dsh_tui.config.paths import Paths
from dsh_tui.fleet.fleet import Fleet
from dsh_tui.remote.machines import Machines
from dsh_tui.runtime.bridge import Bridge
from dsh_tui.tools.every import every_tool
from dsh_tui.tools.reach import Reach
from dsh_tui.tools.toolbox import Toolbox


class Tooling:
    def __init__(
        self, paths: Paths, environment: Mapping[str, str], secrets: Secrets, words: Catalog
    ) -> None:
        self._machines = Machines(paths, environment, secrets, words.explain)
        self.fleet = Fleet(self._machines)
        self._machines.runs_tunnels = self.fleet.has_person = False
        tools = every_tool(Reach(self._machines), self.fleet, words, secrets)
        self.toolbox = Toolbox(tools, words, secrets.mask, self.fleet.refresh)

    async def offer(self, bridge: Bridge) -> None:
        """Before each prompt, as hosts may have been added."""
        await self.fleet.refresh()
        await bridge.withhold(self._machines.secret_variables)
        await bridge.set_tools(self.toolbox.describe(), self.toolbox.serve)

    async def close(self) -> None:
        await self.fleet.close()
        await self._machines.close()
