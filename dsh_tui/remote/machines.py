"""All that is known of other machines, and all that is open to them. It needs no interface."""

import asyncio
import contextlib
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path

from dsh_tui.config.files import Problem, Unreadable
from dsh_tui.config.logs import Secrets
from dsh_tui.config.paths import Paths, home_relative
from dsh_tui.remote.asking import Asker
from dsh_tui.remote.errors import FileError, RemoteError
from dsh_tui.remote.files import LocalFiles
from dsh_tui.remote.monitor import Monitors
from dsh_tui.remote.pool import Pool
from dsh_tui.remote.store import Forward, HostStore, Listing
from dsh_tui.remote.tunnels import LOOK_SECONDS, Status, Tunnels
from dsh_tui.signals import Signal

_MOST_ASKED = 200


class Machines:
    def __init__(
        self,
        paths: Paths,
        environment: Mapping[str, str],
        secrets: Secrets,
        explain: Callable[[Problem], str],
        on_change: Callable[[], None] = lambda: None,
    ) -> None:
        self._environment = environment
        self._secrets = secrets
        self._on_change = on_change
        home = environment.get("HOME") or os.path.expanduser("~")  # noqa: PTH111
        self.paths = paths
        self.store = HostStore(paths, Path(home))
        self.here = LocalFiles(home)
        self.pool = Pool(self.store, environment, secrets.add_password)
        self.tunnels = Tunnels(self.pool, paths.state / "tunnels", explain, on_change)
        self.monitors = Monitors(self.pool, home, on_change)
        self.pool.changed.subscribe(self.tunnels.notice_logins)
        self.pool.changed.subscribe(on_change)
        self.listing = Listing()
        self.secret_variables: list[str] = []
        """None is ever dropped: its value is still a secret."""
        self.listed = Signal[[]]()
        self.runs_tunnels = True
        self._turn = asyncio.Lock()
        self._watching: asyncio.Task[None] | None = None

    async def refresh(self) -> Listing:
        """Read the files again, and bring the tunnels in line with them."""
        async with self._turn:
            before = self.listing
            self.listing = await asyncio.to_thread(self.store.read)
            if self.runs_tunnels:
                await self.tunnels.follow(self.listing)
        if self.listing.tunnels and self.runs_tunnels and (self._watching is None or self._watching.done()):
            self._watching = asyncio.create_task(self._watch())
        if self.listing != before:
            self.secret_variables = sorted({*self.secret_variables, *self.listing.variables})
            for name in self.secret_variables:
                self._secrets.add_password(self._environment.get(name, ""))
            self.listed.emit()
            self._on_change()
        return self.listing

    async def offered_tunnels(self) -> dict[str, Forward]:
        """The forwards of the SSH configuration that are not saved, each under a name that is free."""
        taken = {(one.host, one.kind, one.port) for one in self.listing.tunnels.values()}
        offered = {}
        for host in self.listing.names[:_MOST_ASKED]:
            # A host that is set up wrongly says so when it is used.
            with contextlib.suppress(RemoteError):
                for one in await self.pool.configured_forwards(host):
                    name = re.sub(r"[^\w.-]", "-", f"{host[:40]}-{one.port}")
                    name += "-remote" if one.kind == "remote" else ""
                    if (host, one.kind, one.port) not in taken and name not in self.listing.tunnels:
                        offered[name] = one
        return offered

    async def edit(self, path: Path, change: Callable[[], None]) -> None:
        """`change` blocks, and writes one of the book's files. Raises FileError."""
        try:
            await asyncio.to_thread(change)
        except Unreadable as error:
            raise FileError(error.problem.message, **error.problem.values) from error
        except OSError as error:
            raise FileError(
                "files.failed", path=home_relative(path), cause=error.strerror or error
            ) from error
        await self.refresh()

    async def switch_tunnel(self, name: str, enabled: bool, asker: Asker | None) -> Status:
        saved = self.store.tunnels
        await self.edit(saved.path, lambda: saved.set(name, "enabled", enabled))
        return await self.tunnels.settle(name, asker)

    async def close(self) -> None:
        self.runs_tunnels = False
        if self._watching:
            self._watching.cancel()
        await asyncio.gather(self.tunnels.follow(Listing()), self.monitors.close())
        await self.pool.close()

    async def _watch(self) -> None:
        """Another window, or an editor, may change a flag. While an editor saves, the file can be empty."""
        while True:
            await asyncio.sleep(LOOK_SECONDS)
            await self.refresh()
