"""The hosts that the agent can reach: those with a name, and no other address."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from dsh_tui.remote.asking import Asker
from dsh_tui.remote.files import Files
from dsh_tui.remote.machines import Machines
from dsh_tui.sanitize import one_line
from dsh_tui.tools.toolbox import ToolError

if TYPE_CHECKING:
    from dsh_tui.remote.connection import SshConnection


class HostAccess:
    def __init__(self, machines: Machines, asker: Callable[[], Asker | None] = lambda: None) -> None:
        self.machines = machines
        self.asker = asker

    def has_any(self) -> bool:
        return bool(self.machines.listing.names or self.machines.listing.tunnels)

    def known(self, name: str) -> str:
        if name not in (names := self.machines.listing.names):
            raise ToolError(
                f"There is no host {one_line(name, 80)!r}. Valid names: {', '.join(names) or 'none'}."
            )
        return name

    async def link(self, name: str) -> "SshConnection":
        return await self.machines.pool.connect(self.known(name), self.asker())

    async def files(self, name: str) -> Files:
        return await (await self.link(name)).files()
