"""Sessions that were left while at work. They carry on, and are freed for other windows once done."""

import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field

from dsh_tui.control.link import Link
from dsh_tui.control.rescue import Unread
from dsh_tui.control.window import Window
from dsh_tui.document.entries import Level
from dsh_tui.projection.session import waiting_in
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.errors import DshError
from dsh_tui.runtime.values import Activity

SETTLE_SECONDS = 2.0
"""A goal, a subagent's result or a job's end starts another turn a moment after all seems done."""


@dataclass(slots=True)
class _Session:
    title: str
    busy: bool
    was_busy: bool = False
    has_jobs: bool = False
    unread: list[Unread] = field(default_factory=list)
    news: asyncio.Event = field(default_factory=asyncio.Event)
    watching: asyncio.Task[None] | None = None
    releasing: asyncio.Task[None] | None = None


class Parked:
    def __init__(self, window: Window, link: Link) -> None:
        self._window, self._link = window, link
        self._sessions: dict[str, _Session] = {}
        self.working: frozenset[str] = frozenset()
        """Every session and subagent whose agent is at work, parked or not."""
        self._changed = asyncio.Event()
        self.is_waiting: Callable[[str], bool] = lambda _: False

    @property
    def waiting(self) -> list[str]:
        """For the person's decision."""
        return [key for key in self._sessions if self.is_waiting(key)]

    @property
    def busy(self) -> list[str]:
        return [key for key, one in self._sessions.items() if one.busy and not self.is_waiting(key)]

    def in_inbox(self) -> list[Unread]:
        return [message for one in self._sessions.values() for message in one.unread]

    def title_of(self, session_id: str) -> str:
        return self._sessions[session_id].title or self._window.words("session.untitled")

    def note(self, news: Activity) -> None:
        self.working = self.working | {news.session_id} if news.running else self.working - {news.session_id}
        for one in self._sessions.values():
            one.news.set()
        self._changed.set()
        self._window.changed()

    async def until_idle(self, session_ids: set[str]) -> None:
        while self.working & session_ids:
            self._changed.clear()
            await self._changed.wait()

    def park(self, api: Api, session_id: str, title: str, *, busy: bool) -> None:
        one = self._sessions[session_id] = _Session(title, busy, busy)
        one.watching = self._window.start(self._watch(api, session_id, one))

    async def take_back(self, session_id: str) -> None:
        if (one := self._sessions.pop(session_id, None)) and one.watching:
            one.watching.cancel()
            await asyncio.wait(filter(None, (one.watching, one.releasing)))

    async def reconnected(self, api: Api, *, restarted: bool) -> None:
        self.working, parked = (
            frozenset(),
            [(key, one, self.title_of(key)) for key, one in self._sessions.items()],
        )
        if not restarted:
            running = {row.id for row in await api.sessions() if row.running}
            self.working |= running
        for key, one, title in parked:
            await self.take_back(key)
            if not restarted:
                self.park(api, key, one.title, busy=one.busy)
            elif one.busy:
                self._window.notify(self._window.words("parked.lost", title=title), Level.WARNING)

    async def _watch(self, api: Api, session_id: str, one: _Session) -> None:
        jobs = self._window.start(self._follow_jobs(api, session_id, one))
        try:
            while True:
                one.news.clear()
                one.busy = await self._at_work(api, session_id) or one.has_jobs
                one.was_busy |= one.busy
                state = await api.state(session_id)
                waiting = waiting_in(state.values) if state else ()
                one.unread = [Unread(session_id, queued.request_id, queued.text) for queued in waiting]
                self._window.changed()
                try:
                    await asyncio.wait_for(one.news.wait(), None if one.busy else SETTLE_SECONDS)
                except TimeoutError:
                    break
            if state := await api.state(session_id):
                one.title = state.title
        except DshError:
            # The next connection watches again.
            return
        finally:
            jobs.cancel()
        one.releasing = self._window.start(self._link.release(session_id))
        await asyncio.wait([one.releasing])
        if one.was_busy:
            self._window.notify(self._window.words("parked.done", title=self.title_of(session_id)))
        del self._sessions[session_id]

    async def _at_work(self, api: Api, session_id: str) -> bool:
        if session_id in self.working:
            return True
        state = await api.state(session_id) if self.working else None
        return any([await self._at_work(api, child) for child in (state.children if state else ())])

    async def _follow_jobs(self, api: Api, session_id: str, one: _Session) -> None:
        with contextlib.suppress(DshError):
            async with contextlib.aclosing(api.jobs(session_id)) as listings:
                async for jobs in listings:
                    one.has_jobs = any(job.is_running for job in jobs)
                    one.news.set()
