"""The helper's calls, typed. The agent's tools and the panel both come through here."""

import asyncio
import shlex
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import msgspec

from dsh_tui.fleet.channel import Channel, Refusal
from dsh_tui.fleet.values import (
    Entries,
    Found,
    Job,
    JobState,
    Lines,
    LogPiece,
    Outcome,
    Ran,
    Resources,
    Status,
    Wish,
)
from dsh_tui.remote.asking import Asker
from dsh_tui.remote.machines import Machines
from dsh_tui.remote.samples import GPU_QUERY
from dsh_tui.remote.store import SavedHost

if TYPE_CHECKING:
    from dsh_tui.remote.connection import SshConnection

GREP_SECONDS = 30
_PATIENCE = 60
"""Seconds on top of those that a call is meant to take."""
_STATUS_SECONDS = 20
_SLURM_SECONDS = 20
"""On top of those, where the controller is asked."""


class Helpers:
    def __init__(self, machines: Machines) -> None:
        self._machines = machines
        self._channels: dict[SshConnection, Channel] = {}
        self._turns: WeakKeyDictionary[SshConnection, asyncio.Lock] = WeakKeyDictionary()

    async def on(self, host: str, asker: Asker | None = None) -> "Helper":
        link = await self._machines.pool.connect(host, asker)
        async with self._turns.setdefault(link, asyncio.Lock()):
            for stale in [one for one, channel in self._channels.items() if not channel.is_usable]:
                self._channels.pop(stale).close()
            if link not in self._channels:
                self._channels[link] = await Channel.over(link)
            return Helper(self._channels[link], host, self._machines.listing.saved(host))


def resources_on(name: str, host: SavedHost, wanted: Resources) -> Resources:
    """With the host's defaults. Raises Refusal where nothing would heed them."""
    if not host.has_slurm:
        if wanted != Resources():
            raise Refusal("fleet.no_scheduler", host=name)
        return wanted
    usual = Resources(host.gpus or None, host.cpus or None, host.memory, host.time, host.partition)
    return msgspec.structs.replace(usual, **msgspec.to_builtins(wanted))


class Helper:
    def __init__(self, channel: Channel, name: str, host: SavedHost) -> None:
        self._call = channel.call
        self._name = name
        self._host = host
        self._look_seconds = _STATUS_SECONDS + (_SLURM_SECONDS if host.has_slurm else 0)

    async def status(
        self, tail: int, limit: int, session: str = "", workdir: str = "", most_queued: int = 0
    ) -> Status:
        return await self._call(
            "status",
            Status,
            self._look_seconds,
            gpu_query=GPU_QUERY,
            log_tail_lines=tail,
            session=session,
            workdir=workdir,
            job_limit=limit,
            most_queued=most_queued,
            has_slurm=self._host.has_slurm,
        )

    async def read(self, **arguments: object) -> Lines:
        return await self._call("read", Lines, _PATIENCE, **arguments)

    async def grep(self, **arguments: object) -> Found:
        return await self._call("grep", Found, GREP_SECONDS + _PATIENCE, seconds=GREP_SECONDS, **arguments)

    async def ls(self, **arguments: object) -> Entries:
        return await self._call("ls", Entries, _PATIENCE, **arguments)

    async def run(self, workdir: str, command: str, seconds: int, on_output: Callable[[str], None]) -> Ran:
        given = {"workdir": workdir, "command": command, "setup": self._host.setup, "seconds": seconds}
        return await self._call("run", Ran, seconds + _PATIENCE, on_output, **given)

    async def launch(self, job_id: str, wish: Wish) -> Job:
        host = self._host
        wish = msgspec.structs.replace(wish, resources=resources_on(self._name, host, wish.resources))
        return await self._call(
            "launch",
            Job,
            _PATIENCE,
            job_id=job_id,
            setup=host.setup,
            has_slurm=host.has_slurm,
            sbatch_flags=shlex.split(host.sbatch),
            **msgspec.to_builtins(wish),
        )

    async def check_launch(self, wish: Wish) -> None:
        await self._call(
            "check_launch",
            object,
            self._look_seconds,
            workdir=wish.workdir,
            session=wish.session,
            log_path=wish.log_path,
            append_log=wish.append_log,
            has_slurm=self._host.has_slurm,
        )

    async def look(self, job_id: str, tail: int) -> Job:
        return await self._call("look", Job, self._look_seconds, job_id=job_id, log_tail_lines=tail)

    async def look_at_all(self, job_ids: Sequence[str]) -> list[Job]:
        return await self._call("look_at_all", list[Job], self._look_seconds, job_ids=job_ids)

    async def log_piece(self, job: Job, offset: int) -> LogPiece:
        return await self._call("log_piece", LogPiece, _PATIENCE, path=job.log_path, offset=offset)

    async def find(self, session: str, *, may_have_ended: bool = False) -> Job:
        which = {"session": session, "has_slurm": self._host.has_slurm, "may_have_ended": may_have_ended}
        return await self._call("find", Job, self._look_seconds, **which)

    async def stop(self, job_id: str, grace: int, tail: int) -> Job:
        return await self._call(
            "stop", Job, grace + _PATIENCE, job_id=job_id, grace_seconds=grace, log_tail_lines=tail
        )

    async def wait(self, job_ids: Sequence[str], known: Sequence[Job]) -> None:
        """Until one of them may have started or ended."""
        queued = [job.id for job in known if job.state is JobState.QUEUED]
        await self._call("wait", object, None, job_ids=job_ids, queued_ids=queued)

    async def patch(self, **arguments: object) -> Outcome:
        return await self._call("patch", Outcome, _PATIENCE, **arguments)

    async def rollback(self, **arguments: object) -> Outcome:
        return await self._call("rollback", Outcome, _PATIENCE, **arguments)
