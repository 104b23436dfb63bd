"""The helper's calls, typed. The agent's tools and the panel both come through here."""

import asyncio
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from dsh_tui.fleet.channel import Channel
from dsh_tui.fleet.values import Entries, Found, Job, Lines, Outcome, Ran, Status
from dsh_tui.remote.asking import Asker
from dsh_tui.remote.pool import Pool
from dsh_tui.remote.samples import GPU_QUERY

if TYPE_CHECKING:
    from dsh_tui.remote.connection import SshConnection

GREP_SECONDS = 30
_PATIENCE = 60
"""Seconds on top of those that a call is meant to take."""
_STATUS_SECONDS = 20


class Helpers:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._channels: dict[SshConnection, Channel] = {}
        self._turns: WeakKeyDictionary[SshConnection, asyncio.Lock] = WeakKeyDictionary()

    async def on(self, host: str, asker: Asker | None = None) -> "Helper":
        link = await self._pool.connect(host, asker)
        async with self._turns.setdefault(link, asyncio.Lock()):
            for stale in [one for one, channel in self._channels.items() if not channel.is_usable]:
                self._channels.pop(stale).close()
            if link not in self._channels:
                self._channels[link] = await Channel.over(link)
            return Helper(self._channels[link])


class Helper:
    def __init__(self, channel: Channel) -> None:
        self._call = channel.call

    async def status(self, tail: int, limit: int, session: str = "", workdir: str = "") -> Status:
        which = {"session": session, "workdir": workdir, "job_limit": limit}
        return await self._call(
            "status", Status, _STATUS_SECONDS, gpu_query=GPU_QUERY, log_tail_lines=tail, **which
        )

    async def read(self, **arguments: object) -> Lines:
        return await self._call("read", Lines, _PATIENCE, **arguments)

    async def grep(self, **arguments: object) -> Found:
        return await self._call("grep", Found, GREP_SECONDS + _PATIENCE, seconds=GREP_SECONDS, **arguments)

    async def ls(self, **arguments: object) -> Entries:
        return await self._call("ls", Entries, _PATIENCE, **arguments)

    async def run(self, workdir: str, command: str, seconds: int) -> Ran:
        return await self._call(
            "run", Ran, seconds + _PATIENCE, workdir=workdir, command=command, seconds=seconds
        )

    async def launch(self, **arguments: object) -> Job:
        return await self._call("launch", Job, _PATIENCE, **arguments)

    async def check_launch(self, workdir: str, session: str, log_path: str, append_log: bool) -> None:
        place = {"workdir": workdir, "session": session, "log_path": log_path, "append_log": append_log}
        await self._call("check_launch", object, _STATUS_SECONDS, **place)

    async def look(self, job_id: str, tail: int) -> Job:
        return await self._call("look", Job, _STATUS_SECONDS, job_id=job_id, log_tail_lines=tail)

    async def find(self, session: str) -> Job:
        return await self._call("find", Job, _STATUS_SECONDS, session=session)

    async def stop(self, job_id: str, grace: int, tail: int) -> Job:
        return await self._call(
            "stop", Job, grace + _PATIENCE, job_id=job_id, grace_seconds=grace, log_tail_lines=tail
        )

    async def wait(self, job_ids: list[str]) -> None:
        await self._call("wait", object, None, job_ids=job_ids)

    async def patch(self, **arguments: object) -> Outcome:
        return await self._call("patch", Outcome, _PATIENCE, **arguments)

    async def rollback(self, **arguments: object) -> Outcome:
        return await self._call("rollback", Outcome, _PATIENCE, **arguments)
