"""The fleet, put together: launching and stopping jobs, and telling sessions of their ends."""

import asyncio
import contextlib
import posixpath
import re
import time
import uuid
from collections.abc import Callable
from functools import partial
from typing import Protocol

from dsh_tui.config.files import Explained
from dsh_tui.fleet.board import Board, HostState
from dsh_tui.fleet.calls import Helper, Helpers
from dsh_tui.fleet.channel import Refusal
from dsh_tui.fleet.ledger import USED_SECONDS, Entries, Launched, Ledger, Watch
from dsh_tui.fleet.values import Job, JobState, Wish
from dsh_tui.remote.machines import Machines

GRACE_SECONDS = 10
_TOLD_LINES = 30
_STOPPED_LINES = 10
_USE_NOTED_EVERY = 3600
_ASKING_SECONDS = 5


class Messenger(Protocol):
    """Tells a session that its job has ended."""

    def may_tell(self, session_id: str, *, launched_here: bool) -> bool:
        """Whether that session can be given a message from this process."""

    async def tell(self, session_id: str, host: str, job: Job) -> bool:
        """False leaves the message owed."""


class Fleet:
    def __init__(
        self,
        machines: Machines,
        messenger: Messenger | None = None,
        on_change: Callable[[], None] = lambda: None,
    ) -> None:
        self._messenger = messenger
        self._machines = machines
        self._on_change = on_change
        self.helpers = Helpers(machines)
        self.board = Board(self.helpers, on_change, self._probed)
        self.ledger = Ledger(machines.paths.state / "fleet.json", self._follow)
        self.stopping: set[str] = set()
        """One that has stopped stays in it, as the board hears of that only later."""
        self._known_to_asker: set[str] = set()
        self.launched_for: set[str] = set()
        """The sessions that have launched a job through this process."""
        self.polls = self.has_person = True
        """Without one, it follows only the hosts that owe a session a message."""
        self._used_here: set[str] = set()
        self._saved_hosts: dict[str, object] = {}
        self._live: set[str] = set()
        self._telling: dict[Watch, asyncio.Task[None]] = {}
        machines.listed.subscribe(self._follow)
        machines.pool.changed.subscribe(self._notice_logins)

    async def refresh(self) -> None:
        """Read the files again. It dials no host that is on the board already."""
        await self.ledger.reload()
        await self._machines.refresh()
        # The hosts may have been read before, by another feature.
        self._follow()

    async def note_use(self, host: str) -> None:
        if host not in self._used_here:
            self._used_here.add(host)
            self._follow()
        if self.ledger.entries.used.get(host, 0) < time.time() - _USE_NOTED_EVERY:
            # Without the file, it is on the board for as long as this window lasts.
            with contextlib.suppress(Explained):
                await self.ledger.edit(lambda entries: entries.used.update({host: time.time()}))

    async def note_running(self, host: str, job: Job) -> None:
        """For a launch without a window, so that the next one announces its end."""
        with contextlib.suppress(Explained):
            await self.ledger.edit(
                lambda entries: entries.running.update({host: [*entries.running.get(host, ()), job.id]})
            )

    async def launch(
        self, host: str, helper: Helper, wish: Wish, session_id: str = "", *, notify: bool = False
    ) -> Job:
        """With `notify`, the session that launches it is told of its end."""
        job_id = uuid.uuid4().hex[:16]
        if notify:
            # First, as the connection may be lost with the job already running.
            self.launched_for.add(session_id)
            watch = Watch(host, job_id, session_id, time.time())
            await self.ledger.edit(lambda entries: entries.watches.append(watch))
        try:
            job = await helper.launch(job_id, wish)
        except Refusal:
            await self._forget(job_id)
            raise
        self.board.expect(host, job)
        if session_id:
            launched = Launched(host, job_id, job.session, session_id, time.time())
            # The job runs all the same, and only the session's JSON does not list it.
            with contextlib.suppress(Explained):
                await self.ledger.edit(lambda entries: entries.launched.append(launched))
        return job

    async def rerun(self, host: str, job: Job) -> Job:
        """With a log of its own, beside the first."""
        stem, suffix = posixpath.splitext(job.log_path)
        log_path = re.sub(r"-\d{8}-\d{6}$", "", stem) + time.strftime("-%Y%m%d-%H%M%S") + suffix
        wish = Wish(job.session, job.workdir, job.command, log_path, resources=job.resources)
        return await self.launch(host, await self.helpers.on(host), wish)

    async def active_jobs_of(self, session_id: str) -> list[dict[str, object]]:
        """For scripts. A job is unknown if its host does not answer soon."""

        async def on(host: str) -> list[dict[str, object]]:
            own = [one for one in launched if one.host == host]
            states = {one.job_id: JobState.UNKNOWN for one in own}
            with contextlib.suppress(Explained, TimeoutError):
                async with asyncio.timeout(_ASKING_SECONDS):
                    jobs = await (await self.helpers.on(host)).look_at_all(list(states))
                states = {job.id: job.state for job in jobs if job.is_active}
                await self._note_ends({one.job_id for one in own} - states.keys())
            return [
                {"host": host, "name": one.name, "id": one.job_id, "state": states[one.job_id].value}
                for one in own
                if one.job_id in states
            ]

        await self.ledger.reload()
        launched = [one for one in self.ledger.entries.launched if one.session_id == session_id]
        by_host = await asyncio.gather(*map(on, dict.fromkeys(one.host for one in launched)))
        return [job for jobs in by_host for job in jobs]

    async def stop(self, host: str, helper: Helper, job: Job, grace: int, asked_by: str = "") -> Job:
        """The session that it was `asked_by` needs no message."""
        if job.id in self.stopping:
            raise Explained("fleet.stopping_already", name=job.session)
        self.stopping.add(job.id)
        self._on_change()
        if any(one.session_id == asked_by for one in self._watches(job.id)):
            self._known_to_asker.add(job.id)
        ended = job
        try:
            ended = await helper.stop(job.id, grace, _STOPPED_LINES)
        finally:
            if ended.is_active:
                self.stopping.discard(job.id)
                self._known_to_asker.discard(job.id)
            self.board.refresh(host)
        if job.id in self._known_to_asker:
            await self._forget(job.id)
        return ended

    def tell_what_is_owed(self) -> None:
        """Call when another session can be told."""
        for host in self.board.hosts.values():
            self._tell_of(host)

    async def close(self) -> None:
        self.polls = False
        for task in self._telling.values():
            task.cancel()
        await asyncio.gather(self.board.close(), *self._telling.values(), return_exceptions=True)

    def hosts_in_use(self) -> list[str]:
        """Those that are saved for the fleet, and those that have been used of late."""
        listing = self._machines.listing
        used = {host for host, at in self.ledger.entries.used.items() if at > time.time() - USED_SECONDS}
        added = {name for name, host in listing.hosts.items() if host.fleet}
        return [name for name in listing.names if name in used | added | self._used_here]

    def _follow(self) -> None:
        listing = self._machines.listing
        entries = self.ledger.entries
        wanted = {one.host for one in entries.watches} | set(self.hosts_in_use() if self.has_person else ())
        self.board.follow([name for name in listing.names if self.polls and name in wanted], entries.running)
        for name, host in listing.hosts.items():
            if self._saved_hosts.get(name, host) != host:
                self.board.refresh(name)
        self._saved_hosts = dict(listing.hosts)

    def _notice_logins(self) -> None:
        before = self._live
        self._live = {name for name in self.board.hosts if self._machines.pool.live(name)}
        for name in self._live - before:
            if (host := self.board.hosts[name]).trouble and not host.is_probing:
                self.board.refresh(name)

    def _watches(self, job_id: str) -> list[Watch]:
        return [one for one in self.ledger.entries.watches if one.job_id == job_id]

    async def _forget(self, job_id: str) -> None:
        def remove(entries: Entries) -> None:
            entries.watches = [one for one in entries.watches if one.job_id != job_id]

        if self._watches(job_id):
            await self.ledger.edit(remove)

    async def _note_ends(self, job_ids: set[str]) -> None:
        def remove(entries: Entries) -> None:
            entries.launched = [one for one in entries.launched if one.job_id not in job_ids]

        if any(one.job_id in job_ids for one in self.ledger.entries.launched):
            # They are then noted another time.
            with contextlib.suppress(Explained):
                await self.ledger.edit(remove)

    async def _probed(self, host: HostState) -> None:
        self._tell_of(host)
        await self.ledger.reload()
        await self._note_ends({job.id for job in host.jobs if job.ended})
        if self.has_person and set(self.ledger.entries.running.get(host.name, ())) != host.running:
            # Without it, the next window only misses the news of what has ended meanwhile.
            with contextlib.suppress(Explained):
                await self.ledger.edit(
                    lambda entries: entries.running.update({host.name: sorted(host.running)})
                )

    def _tell_of(self, host: HostState) -> None:
        for watch in self.ledger.entries.watches:
            is_due = (
                watch.host == host.name
                and host.status
                and not host.trouble
                and watch.job_id not in host.running
            )
            if is_due and watch not in self._telling and self._may_tell(watch.session_id):
                self._telling[watch] = task = asyncio.create_task(self._tell(watch))
                task.add_done_callback(partial(self._telling.pop, watch))

    def _may_tell(self, session_id: str) -> bool:
        if self._messenger is None:
            return False
        return self._messenger.may_tell(session_id, launched_here=session_id in self.launched_for)

    async def _tell(self, watch: Watch) -> None:
        """What fails here is tried again after the next probe. Only the window that holds a session can
        tell it, so two never both do."""
        with contextlib.suppress(Explained):
            job = await (await self.helpers.on(watch.host)).look(watch.job_id, _TOLD_LINES)
            await self.ledger.reload()
            is_owed = not job.is_active and job.id not in self._known_to_asker and self._watches(job.id)
            if not (is_owed and self._messenger and self._may_tell(watch.session_id)):
                return
            if await self._messenger.tell(watch.session_id, watch.host, job):
                await self._forget(job.id)
