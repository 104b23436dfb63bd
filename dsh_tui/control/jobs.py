"""The session's jobs: live output for running commands, and the list of those in the background."""

import asyncio
import contextlib
from collections.abc import Callable

from dsh_tui.control.conversation import Conversation
from dsh_tui.control.window import Window
from dsh_tui.projection.fold import JobOutput
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.errors import DshError
from dsh_tui.runtime.values import Job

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
    def __init__(self, window: Window) -> None:
        self._window = window
        self._route: tuple[Api, Conversation] | None = None
        self._listing: asyncio.Task[None] | None = None
        self._following: dict[str, asyncio.Task[None]] = {}
        self._all: tuple[Job, ...] = ()
        self._foreground: set[str] = set()

    @property
    def background(self) -> list[Job]:
        """Running ones first."""
        jobs = (job for job in self._all if job.id not in self._foreground)
        return sorted(jobs, key=lambda job: not job.is_running)

    def watch(self, api: Api | None, conversation: Conversation | None) -> None:
        """Call whenever the connection, the session or its document may have changed."""
        route = (api, conversation) if api and conversation else None
        if route != self._route:
            for task in filter(None, (self._listing, *self._following.values())):
                task.cancel()
            self._route, self._following, self._all = route, {}, ()
            self._listing = self._window.start(self._list(*route)) if route else None
        if route is None:
            return
        running = {tool.job_id for tool in route[1].document.running_tools() if tool.job_id}
        for job_id in running - self._following.keys():
            self._following[job_id] = self._window.start(self._follow(*route, job_id))
        for job_id in self._following.keys() - running:
            self._following.pop(job_id).cancel()
        self._foreground = running

    async def _list(self, api: Api, conversation: Conversation) -> None:
        with contextlib.suppress(DshError):
            async with contextlib.aclosing(api.jobs(conversation.id)) as listings:
                async for jobs in listings:
                    self._all = jobs
                    self._window.changed()

    async def _follow(self, api: Api, conversation: Conversation, job_id: str) -> None:
        await asyncio.sleep(FOLLOW_AFTER)
        await follow_output(
            api, conversation.id, job_id, lambda text: conversation.apply(JobOutput(job_id, text))
        )
