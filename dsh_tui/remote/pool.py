"""One connection to each host, shared by all that use it and kept until the window ends."""

import asyncio
import importlib
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from dsh_tui.remote.asking import Asker
from dsh_tui.remote.errors import Lasting, NeedsPerson, RemoteError
from dsh_tui.remote.store import Forward, HostStore, SavedHost, parse_target
from dsh_tui.signals import Signal

if TYPE_CHECKING:
    from dsh_tui.remote.connection import SshConnection
    from dsh_tui.remote.routes import Route

_MOST_JUMPS = 8
_CLOSE_SECONDS = 2
_ROUTE_SECONDS = 5
"""One tool call needs a route several times, and each asking starts `ssh`."""


class _Known(NamedTuple):
    route: "Route"
    stamp: object
    """What it was made from."""
    until: float


class Pool:
    def __init__(self, store: HostStore, environment: Mapping[str, str], hide: Callable[[str], None]) -> None:
        self._store = store
        self._environment = environment
        self._hide = hide
        self._links: dict[Route, SshConnection] = {}
        self._routes: dict[str, _Known] = {}
        self._named: dict[str, SshConnection] = {}
        self._turns: defaultdict[Route, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._failures: dict[Route, RemoteError] = {}
        self.changed = Signal[[]]()
        """They hear of each connection that is made or ends."""

    def live(self, name: str) -> "SshConnection | None":
        link = self._named.get(name)
        return None if link is None or link.is_closed else link

    async def connect(self, name: str, asker: Asker | None) -> "SshConnection":
        """To a saved host, an alias or `user@host:port`."""
        link = await self._shared(await asyncio.to_thread(self._route, name), asker, ())
        link.is_wanted = True
        if link is not self._named.get(name):
            self._named[name] = link
            self._tell()
        return link

    async def account(self, name: str) -> str:
        """Where the name leads now, without dialling."""
        route = await asyncio.to_thread(self._route, name)
        return f"{route.user}@{route.address}"

    async def configured_forwards(self, name: str) -> list[Forward]:
        """Those in the SSH configuration, without dialling."""
        return list((await asyncio.to_thread(self._route, name)).forwards())

    async def test(self, name: str, host: SavedHost, asker: Asker) -> None:
        """Afresh, as a connection that is open says nothing of these settings."""
        route = await asyncio.to_thread(self._route, name, host)
        link = await self._dial(route, asker, ())
        if route not in self._links or self._links[route].is_closed:
            self._keep(link).is_wanted = True
        else:
            link.close()

    async def close(self) -> None:
        links = [link for link in self._links.values() if not link.closed.done()]
        for link in reversed(links):
            link.close()
        if links:
            await asyncio.wait([link.closed for link in links], timeout=_CLOSE_SECONDS)

    def _route(self, name: str, host: SavedHost | None = None, jump: str = "") -> "Route":
        """Blocks, also for the import."""
        importlib.import_module("dsh_tui.remote.dial")
        importlib.import_module("dsh_tui.remote.master")
        from msgspec.structs import replace

        from dsh_tui.remote.routes import route_to

        if host is None:
            listing = self._store.read()
            if name in listing.broken:
                raise Lasting("ssh.settings", cause=listing.broken[name])
            host = listing.hosts.get(name) or (
                SavedHost(name) if name in listing.aliases else parse_target(name)
            )
        if host is None:
            raise Lasting("ssh.bad_target", name=name)
        host = replace(host, jump=jump) if jump else host
        files = self._store.config_files
        stamp = host, [(path, path.stat().st_mtime_ns) for path in files]
        if (known := self._routes.get(name)) and known.stamp == stamp and known.until > time.monotonic():
            return known.route
        route = route_to(name, host, files, self._environment)
        self._routes[name] = _Known(route, stamp, time.monotonic() + _ROUTE_SECONDS)
        return route

    async def _shared(
        self, route: "Route", asker: Asker | None, behind: "tuple[Route, ...]"
    ) -> "SshConnection":
        if route in behind or len(behind) > _MOST_JUMPS:
            raise Lasting("ssh.jump_circle", host=route.name)
        earlier = self._failures.get(route)
        async with self._turns[route]:
            if (link := self._links.get(route)) and not link.is_closed:
                return link
            # Those who waited for an attempt share its failure, unless they can supply what it lacked.
            failure = self._failures.get(route)
            if failure and failure is not earlier and not (asker and isinstance(failure, NeedsPerson)):
                raise failure
            try:
                return self._keep(await self._dial(route, asker, behind))
            except RemoteError as error:
                self._failures[route] = error
                raise

    async def _dial(
        self, route: "Route", asker: Asker | None, behind: "tuple[Route, ...]"
    ) -> "SshConnection":
        from dsh_tui.remote.dial import Dial
        from dsh_tui.remote.master import through_master

        if link := await through_master(route, self._environment):
            return link
        jump = None
        if route.jump:
            before, _, last = route.jump.replace(" ", "").rpartition(",")
            try:
                hop = await asyncio.to_thread(self._route, last, None, before)
                jump = await self._shared(hop, asker, (*behind, route))
            except RemoteError as error:
                raise type(error)("ssh.jump", jump=last, cause=error.problem) from error
            jump.carries += 1
        try:
            return await Dial(
                route, jump, self._store.ssh_folder, self._environment, asker, self._hide
            ).link()
        except BaseException:
            if jump:
                jump.release()
            raise

    def _keep(self, link: "SshConnection") -> "SshConnection":
        self._links.pop(link.route, None)
        self._links[link.route] = link
        link.closed.add_done_callback(lambda _: self._tell())
        return link

    def _tell(self) -> None:
        self.changed.emit()
