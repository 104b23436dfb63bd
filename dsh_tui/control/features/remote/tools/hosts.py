"""The agent's tools for listing hosts and for tunnels. The model reads the arguments' docstrings."""

from functools import partial
from typing import Annotated, Any

from msgspec import Meta

from dsh_tui.config.catalog import Catalog
from dsh_tui.remote.store import Forward
from dsh_tui.remote.tunnels import State
from dsh_tui.sanitize import one_line
from dsh_tui.tools.gate import Caller, Kind
from dsh_tui.tools.host_access import HostAccess
from dsh_tui.tools.toolbox import Arguments, Intent, Result, Tool, ToolError

_ON_SLURM = " · a Slurm login node: computing there is forbidden, so send all work through orca_launch"
_Name = Annotated[str, Meta(max_length=200, description="From tunnel_list.")]


class Books(Arguments, frozen=True):
    """List the user's SSH hosts. Their names are what the other tools take as `book` or `host`."""


class ListTunnels(Arguments, frozen=True):
    """List the user's saved SSH port forwards, with their state."""


class Start(Arguments, frozen=True):
    """Enable a saved port forward. It stays enabled until it is stopped."""

    name: _Name


class Stop(Arguments, frozen=True):
    """Disable a saved port forward, which cuts its connections."""

    name: _Name


class HostTools:
    def __init__(self, access: HostAccess, words: Catalog) -> None:
        self._access = access
        self._machines = access.machines
        self._words = words

    def tools(self) -> list[Tool[Any]]:
        tool: partial[Tool[Any]] = partial(Tool, is_offered=self._access.has_any)
        tunnels = [
            tool("tunnel_list", Kind.READ, ListTunnels, self._list),
            tool("tunnel_start", Kind.EXEC, Start, self._switch, self._switching),
            tool("tunnel_stop", Kind.WRITE, Stop, self._switch, self._switching),
        ]
        return [
            tool("tty_books", Kind.READ, Books, self._books),
            *(tunnels if self._machines.runs_tunnels else []),
        ]

    async def _books(self, _: Books, __: Caller) -> Result:
        listing = self._machines.listing
        lines = [
            f"{name} · {listing.hosts[name].address if name in listing.hosts else 'from ~/.ssh/config'}"
            + (" · connected" if self._machines.pool.live(name) else "")
            + (_ON_SLURM if listing.saved(name).has_slurm else "")
            for name in listing.names
        ]
        return Result("\n".join(lines) or "There is no host.", {"hosts": len(lines)})

    def _saved(self, name: str) -> Forward:
        if name not in (saved := self._machines.listing.tunnels):
            raise ToolError(
                f"There is no tunnel {one_line(name, 80)!r}. Valid names: {', '.join(saved) or 'none'}."
            )
        return saved[name]

    def _about(self, name: str) -> str:
        status = self._machines.tunnels.status(name)
        facts = (
            name,
            self._saved(name).route("this machine"),
            status.state,
            f"{status.open} open of {status.total} connections" if status.state is State.ACTIVE else "",
            "run by another window" if status.is_elsewhere else "",
            one_line(status.cause),
        )
        return " · ".join(filter(None, facts))

    async def _list(self, _: ListTunnels, __: Caller) -> Result:
        lines = list(map(self._about, self._machines.listing.tunnels))
        return Result("\n".join(lines) or "There is no tunnel.", {"tunnels": len(lines)})

    def _switching(self, call: Start | Stop, _: Caller) -> Intent:
        forward = self._saved(call.name)
        return Intent(forward.route(self._words("tunnel.here")), forward.host)

    async def _switch(self, call: Start | Stop, _: Caller) -> Result:
        status = await self._machines.switch_tunnel(call.name, isinstance(call, Start), self._access.asker())
        if status.state is State.ERROR:
            raise ToolError(f"It is enabled, but cannot run: {self._about(call.name)}")
        return Result(self._about(call.name), {"state": status.state})
