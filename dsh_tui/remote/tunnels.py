"""The saved tunnels, kept as their `enabled` flags say. Whichever window has a tunnel's lock runs it."""

import asyncio
import contextlib
import errno
import socket
from collections.abc import Callable
from enum import StrEnum, auto
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from dsh_tui.config.files import Problem
from dsh_tui.remote.asking import Asker
from dsh_tui.remote.errors import Lasting, NeedsPerson
from dsh_tui.remote.forwarding import Forwarding
from dsh_tui.remote.pool import Pool
from dsh_tui.remote.store import Forward, Listing, endpoint

if TYPE_CHECKING:
    from dsh_tui.remote.connection import SshConnection

LOOK_SECONDS = 2.0
_PUBLISH_SECONDS = 0.2


class State(StrEnum):
    CONNECTING = auto()
    ACTIVE = auto()
    ERROR = auto()
    STOPPED = auto()


class Status(msgspec.Struct, frozen=True):
    state: State = State.CONNECTING
    cause: str = ""
    open: int = 0
    total: int = 0
    is_elsewhere: bool = False


class Tunnels:
    def __init__(
        self, pool: Pool, folder: Path, explain: Callable[[Problem], str], on_change: Callable[[], None]
    ) -> None:
        self.pool = pool
        self.folder = folder
        self.explain = explain
        self.on_change = on_change
        self._kept: dict[str, _Kept] = {}

    def status(self, name: str) -> Status:
        return self._kept[name].status if name in self._kept else Status(State.STOPPED)

    async def follow(self, listing: Listing) -> None:
        wanted = {
            name: (one, listing.hosts.get(one.host) or one.host in listing.aliases)
            for name, one in listing.tunnels.items()
            if one.enabled
        }
        stale = [name for name, one in self._kept.items() if (one.forward, one.host) != wanted.get(name)]
        await asyncio.gather(*[self._kept.pop(name).end() for name in stale])
        self._kept |= {name: _Kept(self, name, *wanted[name]) for name in wanted if name not in self._kept}

    async def settle(self, name: str, asker: Asker | None) -> Status:
        """Try an enabled one again if it has failed, and wait for what comes of that."""
        if kept := self._kept.get(name):
            await kept.retry(asker)
        return self.status(name)

    def notice_logins(self) -> None:
        for one in self._kept.values():
            if isinstance(one.failure, NeedsPerson) and self.pool.live(one.forward.host):
                one.wake()


class _Kept:
    def __init__(self, tunnels: Tunnels, name: str, forward: Forward, host: object) -> None:
        """`host` is what the book says of its host, and false if there is none."""
        self._tunnels = tunnels
        self.forward = forward
        self.host = host
        self._report = tunnels.folder / f"{name}.json"
        self._asker: Asker | None = None
        self._woken = asyncio.Event()
        self._news = asyncio.Event()
        self._publishing: asyncio.TimerHandle | None = None
        self.failure: Lasting | None = None
        self.status = Status()
        self._keeping = asyncio.create_task(self._keep())
        self._keeping.add_done_callback(lambda _: self._news.set())

    def wake(self) -> None:
        self.failure = None
        self._woken.set()

    async def retry(self, asker: Asker | None) -> None:
        self._asker = asker
        if self.failure:
            self._show(Status())
            self.wake()
        while self.status == Status() and not self._keeping.done():
            self._news.clear()
            await self._news.wait()
        self._asker = None

    async def end(self) -> None:
        self._keeping.cancel()
        await asyncio.wait([self._keeping])

    async def _keep(self) -> None:
        from filelock import FileLock, Timeout

        lock = FileLock(self._report.with_suffix(".lock"), blocking=False, mode=0o600)
        while True:
            try:
                with lock:
                    if self.failure is None:
                        await self._run()
            except Timeout:
                self._show(self._theirs())
            except OSError as error:
                self.failure = Lasting("files.failed", path=self._tunnels.folder, cause=error.strerror)
                self._show_failure(self.failure)
            else:
                # Without the lock meanwhile, as another window may be logged in.
                self._show_failure(self.failure)
            self._woken.clear()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(LOOK_SECONDS):
                    await self._woken.wait()

    async def _run(self) -> None:
        def changed() -> None:
            state = State.ACTIVE if work.is_active else State.CONNECTING
            cause = self._tunnels.explain(work.trouble) if work.trouble else ""
            if is_running:
                self._show(Status(state, cause, len(work.carrying), work.total))
                loop = asyncio.get_running_loop()
                self._publishing = self._publishing or loop.call_later(_PUBLISH_SECONDS, self._publish)

        work = Forwarding(self.forward, self._connect, changed)
        is_running = True
        try:
            changed()
            await work.run()
        except Lasting as error:
            self.failure = error
        finally:
            is_running = False
            if self._publishing:
                self._publishing.cancel()
                self._publishing = None
            self._report.unlink(missing_ok=True)

    async def _connect(self) -> "SshConnection":
        if not self.host:
            raise Lasting("tunnel.no_host", host=self.forward.host)
        return await self._tunnels.pool.connect(self.forward.host, self._asker)

    def _publish(self) -> None:
        self._publishing = None
        # Without it, other windows only say less.
        with contextlib.suppress(OSError):
            (draft := self._report.with_suffix(".new")).write_bytes(msgspec.json.encode(self.status))
            draft.replace(self._report)

    def _theirs(self) -> Status:
        status = Status()
        with contextlib.suppress(OSError, msgspec.DecodeError):
            status = msgspec.json.decode(self._report.read_bytes(), type=Status)
        return msgspec.structs.replace(status, is_elsewhere=True)

    def _show_failure(self, failure: Lasting | None) -> None:
        if failure:
            self._show(Status(State.ERROR, self._tunnels.explain(failure.problem)))

    def _show(self, status: Status) -> None:
        if status != self.status:
            self.status = status
            self._news.set()
            self._tunnels.on_change()


def clashes(name: str, forward: Forward, listing: Listing, *, is_running: bool) -> Problem | None:
    """Blocks. What would keep it from listening. One that `is_running` on that port holds it itself."""

    def place(one: Forward) -> object:
        return one.port, one.kind == "remote" and one.host

    address = endpoint(forward.bind, forward.port)
    for other, saved in listing.tunnels.items():
        if other != name and place(saved) == place(forward):
            return Problem("tunnel.duplicate", {"port": forward.port, "name": other})
    before = listing.tunnels.get(name)
    if forward.kind != "remote" and not (is_running and before and place(before) == place(forward)):
        try:
            family = socket.AF_INET6 if ":" in forward.bind else socket.AF_INET
            socket.create_server((forward.bind, forward.port), family=family).close()
        except (OSError, TypeError, ValueError) as error:
            if isinstance(error, OSError) and error.errno == errno.EADDRINUSE:
                return Problem("tunnel.busy", {"address": address})
    return None
