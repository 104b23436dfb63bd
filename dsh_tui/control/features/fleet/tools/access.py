"""What the fleet's tools share: their way to a host's helper, their paths, results and rehearsals."""

import asyncio
import posixpath
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from msgspec.structs import asdict

from dsh_tui.config.catalog import Catalog
from dsh_tui.control.features.fleet.tools.arguments import OnHost, Status
from dsh_tui.fleet.channel import Refusal
from dsh_tui.remote.errors import RemoteError
from dsh_tui.sanitize import one_line
from dsh_tui.tools.gate import Caller
from dsh_tui.tools.host_access import HostAccess
from dsh_tui.tools.toolbox import Intent, Rehearsal, Result, ToolError

if TYPE_CHECKING:
    from dsh_tui.fleet.calls import Helper
    from dsh_tui.fleet.fleet import Fleet

REHEARSAL_SECONDS = 20
_META_VERSION = 1


def absolute(path: str) -> str:
    """The helper knows where `~` is."""
    if not (path.startswith("/") or path.partition("/")[0] == "~") or "\0" in path:
        raise ToolError(f"{one_line(path, 200)!r} is not an absolute path, and does not start at ~.")
    if path.startswith("~"):
        return f"~/{posixpath.normpath('.' + path[1:])}".removesuffix("/.")
    return "/" + posixpath.normpath(path).lstrip("/")


def result(text: str, **meta: object) -> Result:
    return Result(text, {"version": _META_VERSION, **meta})


class FleetAccess:
    def __init__(self, access: HostAccess, fleet: "Fleet", words: Catalog) -> None:
        self._access = access
        self.fleet = fleet
        self.words = words
        self.known = access.known
        self.machines = access.machines
        self.account = access.machines.pool.account

    def has_hosts(self) -> bool:
        return bool(self._access.machines.listing.names)

    def on_host(self, call: OnHost, _: Caller) -> Intent:
        for name in {"path", "workdir", "log_path"} & {*call.__struct_fields__}:
            if (path := asdict(call)[name]) or not isinstance(call, Status):
                absolute(path)
        return Intent(host=self.known(call.host))

    async def helper(self, host: str) -> "Helper":
        helper = await self.fleet.helpers.on(self.known(host), self._access.asker())
        await self.fleet.note_use(host)
        return helper

    def rehearsing(
        self, host: str, unchecked: str, rehearse: Callable[["Helper"], Awaitable[Rehearsal]]
    ) -> Callable[[bool], Awaitable[Rehearsal]]:
        """It never prompts. If it cannot be done, the person is asked with `unchecked` and the cause."""

        async def attempt(may_read: bool) -> Rehearsal:
            try:
                async with asyncio.timeout(REHEARSAL_SECONDS):
                    return await rehearse(await self.fleet.helpers.on(host))
            except (ToolError, Refusal):
                if may_read:
                    raise
                raise ToolError(
                    "It cannot be done as asked. The details are withheld, as this session has not been "
                    f"allowed to read {host} since it was opened. Look first, with orca_status or orca_read."
                ) from None
            except TimeoutError:
                cause = self.words("ssh.silent", host=host, seconds=REHEARSAL_SECONDS)
            except RemoteError as error:
                cause = self.words.explain(error.problem)
            return Rehearsal(f"{unchecked} {self.words('fleet.unchecked', cause=one_line(cause))}")

        return attempt
