"""The last that is known of each host, kept up to date in the background without ever prompting."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto

from msgspec.structs import replace

from dsh_tui.config.files import Problem
from dsh_tui.fleet.calls import Helper, Helpers
from dsh_tui.fleet.values import Job, JobState, Status
from dsh_tui.remote.errors import Lasting, NeedsPerson, RemoteError
from dsh_tui.signals import Signal

POLL_SECONDS = 120.0
STALE_SECONDS = 2.5 * POLL_SECONDS
JOB_LIMIT = 50
MOST_QUEUED = 1000
"""Slurm's queued and running jobs, on top of that limit."""
_SHORTEST_REST = 0.2
_FIRST_RETRY = 1.0


class Freshness(StrEnum):
    NEVER = auto()
    FRESH = auto()
    STALE = auto()
    UNREACHABLE = auto()


@dataclass(slots=True, eq=False)
class HostState:
    name: str
    status: Status | None = None
    """The last good one."""
    at: float = 0.0
    """By the wall clock, which goes on while this machine sleeps."""
    trouble: RemoteError | None = None
    is_probing: bool = False
    running: set[str] = field(default_factory=set)
    """The ids of the jobs whose end is still to be announced."""
    wanted: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def freshness(self) -> Freshness:
        if self.trouble:
            return Freshness.UNREACHABLE
        if self.status is None:
            return Freshness.NEVER
        return Freshness.STALE if time.time() - self.at > STALE_SECONDS else Freshness.FRESH

    @property
    def problem(self) -> Problem | None:
        return self.trouble.problem if self.trouble else None

    @property
    def needs_login(self) -> bool:
        return isinstance(self.trouble, NeedsPerson)

    @property
    def is_in_trouble(self) -> bool:
        """One that only waits for its first login is not."""
        if self.status is None:
            return self.trouble is not None and not self.needs_login
        return bool(self.trouble or self.status.is_disk_low or self.status.gpu_trouble)

    @property
    def jobs(self) -> Iterator[Job]:
        """As of now. What ran when the data was last fresh may have ended since."""
        passed = time.time() - self.at
        is_fresh = self.freshness is Freshness.FRESH
        for job in self.status.jobs if self.status else ():
            state = JobState.UNKNOWN if job.is_active and not is_fresh else job.state
            yield replace(job, state=state, seen=job.seen + passed)


def _came_and_went(job: Job, earlier: Status | None, seconds: float) -> bool:
    """In the seconds since that status, as one does that a script has launched and that fails at once."""
    if earlier is None or not job.ended or job.seen - job.ended > seconds:
        return False
    return all(one.id != job.id for one in earlier.jobs)


class Board:
    def __init__(
        self,
        helpers: Helpers,
        on_change: Callable[[], None],
        on_probed: Callable[[HostState], Awaitable[None]],
    ) -> None:
        self._on_probed = on_probed
        self._helpers = helpers
        self._on_change = on_change
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self.hosts: dict[str, HostState] = {}
        self.job_ended = Signal[[str, Job]]()
        """With its host's name."""

    @property
    def running_count(self) -> int:
        return self._count(JobState.RUNNING)

    @property
    def queued_count(self) -> int:
        return self._count(JobState.QUEUED)

    def _count(self, state: JobState) -> int:
        """Of the hosts whose data is fresh. Two names for a machine list the same jobs."""
        return len(
            {
                job.id
                for host in self.hosts.values()
                if host.status and host.freshness is Freshness.FRESH
                for job in host.status.jobs
                if job.state is state
            }
        )

    @property
    def runs_more(self) -> bool:
        """Some list was cut among its running jobs."""
        return any(
            host.status and host.status.left_out and len(host.running) >= len(host.status.jobs)
            for host in self.hosts.values()
        )

    def follow(self, names: Iterable[str], running: Mapping[str, list[str]]) -> None:
        """`running` has the jobs that ran when a host was last seen, perhaps by an earlier window."""
        self.hosts = {name: self.hosts.get(name) or HostState(name) for name in names}
        for name, host in self.hosts.items():
            if host.status is None:
                host.running |= set(running.get(name, ()))
        for name in self._tasks.keys() - self.hosts.keys():
            self._tasks.pop(name).cancel()
        for name in self.hosts.keys() - self._tasks.keys():
            self._tasks[name] = asyncio.create_task(self._poll(self.hosts[name]))
        self._on_change()

    def refresh(self, name: str = "") -> None:
        """Without a name, all."""
        for host in self.hosts.values():
            if name in ("", host.name):
                host.wanted.set()

    def expect(self, name: str, job: Job) -> None:
        """It may be over before any probe has seen it run."""
        if name in self.hosts:
            self.hosts[name].running.add(job.id)
            self.refresh(name)

    async def close(self) -> None:
        tasks = list(self._tasks.values())
        self.follow((), {})
        if tasks:
            await asyncio.wait(tasks)

    async def _poll(self, host: HostState) -> None:
        pause = POLL_SECONDS
        while True:
            host.wanted.clear()
            helper = await self._probe(host)
            # With jobs on it, a host that was lost is worth trying again soon.
            pause = _FIRST_RETRY if helper else min(POLL_SECONDS, 2 * pause)
            seconds = pause if host.running and not helper else POLL_SECONDS
            waiting = asyncio.create_task(self._await_an_end(host, helper)) if helper else None
            try:
                with contextlib.suppress(TimeoutError):
                    # A login that is refused every two minutes would get the account locked.
                    async with asyncio.timeout(None if isinstance(host.trouble, Lasting) else seconds):
                        await host.wanted.wait()
            finally:
                if waiting:
                    waiting.cancel()

    async def _probe(self, host: HostState) -> Helper | None:
        host.is_probing = True
        known = set(host.running)
        self._on_change()
        try:
            helper = await self._helpers.on(host.name)
            status = await helper.status(1, JOB_LIMIT, most_queued=MOST_QUEUED)
        except RemoteError as error:
            host.trouble = error
            return None
        finally:
            host.is_probing = False
            self._on_change()
        earlier = host.status
        host.status = status
        passed = time.time() - host.at
        host.at = time.time()
        host.trouble = None
        host.running = (host.running - known) | {job.id for job in status.jobs if job.is_active}
        for job in status.jobs:
            if not job.is_active and (job.id in known or _came_and_went(job, earlier, passed)):
                self.job_ended.emit(host.name, job)
        await self._on_probed(host)
        return helper

    async def _await_an_end(self, host: HostState, helper: Helper) -> None:
        """So that nobody waits two minutes for the news."""
        if host.running:
            await asyncio.sleep(_SHORTEST_REST)
            try:
                await helper.wait(list(host.running), host.status.jobs if host.status else ())
            except RemoteError as error:
                host.trouble = error
                self._on_change()
                await asyncio.sleep(_FIRST_RETRY)
            host.wanted.set()
