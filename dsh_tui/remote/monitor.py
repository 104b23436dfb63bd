"""Sampling a machine, only while its figures show or are asked for."""

import asyncio
import contextlib
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial

from dsh_tui.config.files import Problem
from dsh_tui.remote.errors import Lasting, RemoteError
from dsh_tui.remote.pool import Pool
from dsh_tui.remote.samples import Reading, Sample

SAMPLE_SECONDS = 2.0
HISTORY_SECONDS = 60.0
STALE_SECONDS = 2.5
_FIRST_SECONDS = 0.25


class Monitors:
    """A host of "" is this machine. Sampling never dials: it uses a connection that is open."""

    def __init__(self, pool: Pool, home: str, on_change: Callable[[], None]) -> None:
        self._pool = pool
        self._home = home
        self._on_change = on_change
        self._wanted: tuple[str, bool] | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self.history: dict[str, deque[Sample]] = {}
        self.trouble: dict[str, Problem] = {}

    def show(self, host: str | None, *, in_detail: bool = False) -> None:
        if (wanted := None if host is None else (host, in_detail)) != self._wanted:
            self._wanted = wanted
            for task in self._tasks:
                task.cancel()
            if wanted:
                self._tasks.add(task := asyncio.create_task(self._follow(*wanted)))
                task.add_done_callback(self._tasks.discard)

    async def once(self, host: str) -> Sample:
        async with self._gauge(host, True) as read:
            before = await read()
            await asyncio.sleep(2 * _FIRST_SECONDS)
            return Sample.between(before, await read())

    async def close(self) -> None:
        self.show(None)
        if self._tasks:
            await asyncio.wait(self._tasks)

    async def _follow(self, host: str, in_detail: bool) -> None:
        history = self.history.setdefault(host, deque())
        while True:
            try:
                async with self._gauge(host, in_detail) as read:
                    before = await self._watched(host, read)
                    pause = _FIRST_SECONDS
                    while True:
                        await asyncio.sleep(pause)
                        history.append(Sample.between(before, now := await self._watched(host, read)))
                        while history[0].now.at <= now.at - HISTORY_SECONDS:
                            history.popleft()
                        before = now
                        pause = SAMPLE_SECONDS
                        self.trouble.pop(host, None)
                        self._on_change()
            except RemoteError as error:
                self.trouble[host] = error.problem
                self._on_change()
                if isinstance(error, Lasting):
                    return
            await asyncio.sleep(SAMPLE_SECONDS)

    async def _watched(self, host: str, read: Callable[[], Awaitable[Reading]]) -> Reading:
        """A line that goes silent takes a minute to count as lost."""

        def mark_stale() -> None:
            self.trouble[host] = Problem("stats.stale", {})
            self._on_change()

        alarm = asyncio.get_running_loop().call_later(STALE_SECONDS, mark_stale)
        try:
            return await read()
        finally:
            alarm.cancel()

    @contextlib.asynccontextmanager
    async def _gauge(self, host: str, processes: bool) -> AsyncIterator[Callable[[], Awaitable[Reading]]]:
        from dsh_tui.remote.gauges import read_here, read_there

        if not host:
            try:
                yield partial(read_here, self._home, processes=processes)
            except (OSError, RuntimeError, ValueError) as error:
                raise RemoteError("stats.failed", cause=error) from error
            return
        if (link := self._pool.live(host)) is None:
            raise RemoteError("stats.not_connected", host=host)
        if not link.may_have_sh:
            raise Lasting("stats.not_linux", host=host)
        with contextlib.closing(await link.sh()) as sh:
            yield partial(read_there, sh, host, processes=processes)
