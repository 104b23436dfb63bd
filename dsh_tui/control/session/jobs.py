"""The session's jobs: live output for running commands, and the list of those in the background."""

import asyncio
import contextlib
from collections.abc import Callable

from dsh_tui.control.core.services import Services
from dsh_tui.control.session.log import SessionLog
from dsh_tui.document.entries import ToolEntry
from dsh_tui.projection.fold import JobOutput
from dsh_tui.projection.preview import SHELLS
from dsh_tui.projection.shell_results import shell_result
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.errors import DshError
from dsh_tui.runtime.values import Job
from dsh_tui.signals import Signal

KEPT_OUTPUT = 200_000
# Most commands are over by then, and their cards would only flicker.
FOLLOW_AFTER = 0.3


async def follow_output(api: Api, session_id: str, job_id: str, show: Callable[[str], None]) -> None:
    """Call `show` with the newest output, whole lines only once it is cut, until the job ends."""
    text = ""
    # A job that has ended is unknown to DSH, and a lost connection is reported elsewhere.
    with contextlib.suppress(DshError):
        async with contextlib.aclosing(api.job_output(session_id, job_id)) as pieces:
            async for piece in pieces:
                text += piece
                if len(text) > KEPT_OUTPUT:
                    text = text[-KEPT_OUTPUT:]
                    text = text[text.find("\n", 0, -1) + 1 :]
                show(text)


class Jobs:
    def __init__(self, services: Services, session_id: str) -> None:
        self._services = services
        self._session_id = session_id
        self._listing: asyncio.Task[None] | None = None
        self._following: dict[str, asyncio.Task[None]] = {}
        self._calls: dict[str, str] = {}
        """The entry of each job that is followed."""
        self._ended_in_front: set[str] = set()
        """DSH may list such a job for a moment after its call has returned."""
        self._all: tuple[Job, ...] = ()
        self.listed = Signal[[]]()

    @property
    def background(self) -> list[Job]:
        """Running ones first."""
        jobs = (job for job in self._all if not (job.id in self._following or job.id in self._ended_in_front))
        return sorted(jobs, key=lambda job: not job.is_running)

    @property
    def any_running(self) -> bool:
        return any(job.is_running for job in self._all)

    def watch(self, api: Api) -> None:
        """Keep the list up to date, until `stop`."""
        if self._listing is None or self._listing.done():
            self._listing = self._services.start(self._list(api))

    def follow_commands(self, api: Api, log: SessionLog) -> None:
        """Put the output of each running command into its entry. Call when the document has changed."""
        running = {tool.job_id: tool.id for tool in log.document.running_tools() if tool.job_id}
        self._calls |= running
        for job_id in running.keys() - self._following.keys():
            self._following[job_id] = self._services.start(self._follow(api, log, job_id))
        for job_id in self._following.keys() - running.keys():
            self._following.pop(job_id).cancel()
            call = log.document.entries.find(self._calls.pop(job_id), ToolEntry)
            if (
                call
                and call.name in SHELLS
                and not shell_result(call.output, exited_cleanly=False).in_background
            ):
                self._ended_in_front.add(job_id)

    def stop_following(self) -> None:
        while self._following:
            self._following.popitem()[1].cancel()

    def stop(self) -> None:
        self.stop_following()
        if self._listing is not None:
            self._listing.cancel()
        self._listing = None
        self._all = ()

    async def _list(self, api: Api) -> None:
        with contextlib.suppress(DshError):
            async with contextlib.aclosing(api.jobs(self._session_id)) as listings:
                async for jobs in listings:
                    self._all = jobs
                    self._ended_in_front &= {job.id for job in jobs}
                    self.listed.emit()
                    self._services.changed()

    async def _follow(self, api: Api, log: SessionLog, job_id: str) -> None:
        await asyncio.sleep(FOLLOW_AFTER)
        await follow_output(api, log.id, job_id, lambda text: log.apply(JobOutput(job_id, text)))
