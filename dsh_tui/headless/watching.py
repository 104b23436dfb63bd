"""Following a session until its turn is over, with all its subagents."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from enum import StrEnum, auto
from typing import Any

from dsh_tui.document.document import ViewDocument
from dsh_tui.document.entries import UserEntry
from dsh_tui.projection.fold import Measured, fold, prepend
from dsh_tui.projection.session import waiting_in
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.errors import Disconnected, Refused
from dsh_tui.runtime.values import (
    Activity,
    ApprovalRequest,
    QuestionRequest,
    Request,
    SessionAddress,
    Withdrawn,
)
from dsh_tui.signals import Signal

SETTLE_SECONDS = 0.75
"""A goal, or a subagent's result, starts the next turn a moment after all has gone quiet."""
_MOST_CANCELS = 8


class Status(StrEnum):
    FINISHED = auto()
    RUNNING = auto()
    STALLED = auto()


class Watch:
    def __init__(
        self, api: Api, session_id: str, answer: Callable[[Request], Awaitable[None]] | None = None
    ) -> None:
        """Without `answer`, approvals and questions wait for someone else."""
        self._answer = answer
        self.api = api
        self.session_id = session_id
        self.document = ViewDocument()
        self.requests: dict[str, Request] = {}
        self.jobs: list[str] = []
        """Left running in the background, as of `measure`. They are not waited for: one may be a server."""
        self.changed = Signal[[ViewDocument]]()
        self._working: set[str] = set()
        self._heard_of: set[str] = set()
        """Since the list was asked for, which that news overtakes."""
        self._followed: set[str] = set()
        self._children: dict[str, SessionAddress] = {}
        self._tasks: list[asyncio.Task[None]] = []
        self._progress = asyncio.Event()
        self._has_snapshot = asyncio.Event()
        self._is_roll_stale = True
        self._has_looked = False

    @contextlib.asynccontextmanager
    async def following(self) -> AsyncIterator["Watch"]:
        try:
            self._start(self._listen())
            self._start(self._follow())
            while not self._has_snapshot.is_set():
                await self._news(None)
            yield self
        finally:
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)

    @property
    def working_family(self) -> list[str]:
        return [one for one in (self.session_id, *self._children) if one in self._working]

    async def until_over(self, deadline: float | None = None, stall: float | None = None) -> Status:
        """`deadline` is by the event loop's clock."""
        loop = asyncio.get_running_loop()
        while True:
            self._progress.clear()
            if await self._is_quiet():
                may_go_on = self._children or (self.document.goal and self.document.goal.phase == "active")
                if not (may_go_on and await self._news(SETTLE_SECONDS)):
                    return Status.FINISHED
                continue
            left = None if deadline is None else deadline - loop.time()
            is_deadline_first = left is not None and (stall is None or left <= stall)
            if (left is not None and left <= 0) or not await self._news(left if is_deadline_first else stall):
                return Status.RUNNING if is_deadline_first else Status.STALLED

    async def cancel(self) -> tuple[Status, list[str]]:
        """The turn and its subagents. DSH would keep the queue without starting it, so that is returned."""
        state = await self.api.state(self.session_id)
        taken = []
        for queued in waiting_in(state.values if state else {}):
            if await self.api.unqueue(self.session_id, queued.id):
                taken.append(queued.text)
        for _ in range(_MOST_CANCELS):
            await self.api.stop(self.session_id)
            # Without our plugin, the news of a subagent's end starts another turn.
            if (
                status := await self.until_over(asyncio.get_running_loop().time() + SETTLE_SECONDS)
            ) is Status.FINISHED:
                break
        return status, taken

    async def measure(self) -> None:
        if state := await self.api.state(self.session_id):
            self.document = fold(self.document, Measured(state.values))
        # A long turn may have begun before what was loaded.
        while not self.document.window.head_complete and self.document.window.has_older:
            await self._load_older()
        self.jobs = [job.label for job in await self.api.jobs_now(self.session_id) if job.is_running]

    async def last_turns_messages(self) -> list[UserEntry]:
        while (messages := self.document.last_turns_messages()) is None:
            await self._load_older()
        return messages

    async def _load_older(self) -> None:
        page = await self.api.page(SessionAddress(self.session_id), self.document.window.first_seq)
        self.document = prepend(self.document, page.records)

    async def _is_quiet(self) -> bool:
        """DSH's own list has the last word, as our streams may be a moment behind."""
        is_first_look = not self._has_looked
        self._has_looked = True
        if self._is_roll_stale:
            self._is_roll_stale = False
            self._children |= {one.id: one for one in await self.api.family(self.session_id)}
        if is_first_look or not (self.document.turn.running or self.working_family):
            self._heard_of.clear()
            running = {row.id for row in await self.api.sessions() if row.running}
            self._working |= running - self._heard_of
        for child in (self._children.keys() & self._working) - self._followed:
            self._followed.add(child)
            self._start(self._follow_child(self._children[child]))
        if self.document.turn.running or self.working_family:
            return False
        async with contextlib.aclosing(self.api.follow(SessionAddress(self.session_id))) as frames:
            latest = fold(ViewDocument(), await anext(frames))
        return latest.window.last_seq <= self.document.window.last_seq and not self.document.turn.running

    async def _is_new_child(self, session_id: str) -> bool:
        return any(one.id == session_id for one in await self.api.family(self.session_id))

    async def _news(self, seconds: float | None) -> bool:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._progress.wait(), seconds)
        for task in self._tasks:
            if task.done():
                task.result()
        had_news = self._progress.is_set()
        self._progress.clear()
        return had_news

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        self._tasks.append(task := asyncio.create_task(work))
        task.add_done_callback(lambda _: self._progress.set())

    async def _follow(self) -> None:
        async with contextlib.aclosing(self.api.follow(SessionAddress(self.session_id))) as frames:
            async for frame in frames:
                self.document = fold(self.document, frame)
                self.changed.emit(self.document)
                self._has_snapshot.set()
                self._progress.set()
        raise Disconnected("the session's stream ended")

    async def _follow_child(self, address: SessionAddress) -> None:
        """Only to know that it is not stalled."""
        with contextlib.suppress(Refused):
            async with contextlib.aclosing(self.api.follow(address)) as frames:
                async for _ in frames:
                    self._progress.set()

    async def _listen(self) -> None:
        async with contextlib.aclosing(self.api.requests()) as requests:
            async for news in requests:
                match news:
                    case Activity(session_id, running):
                        (self._working.add if running else self._working.discard)(session_id)
                        self._heard_of.add(session_id)
                        # One that we do not know may be a new subagent, or another session's.
                        self._is_roll_stale = True
                        if session_id in (self.session_id, *self._children) or await self._is_new_child(
                            session_id
                        ):
                            self._progress.set()
                    case Withdrawn(key):
                        self.requests.pop(key, None)
                    case ApprovalRequest() | QuestionRequest() if news.session_id == self.session_id:
                        self.requests[news.id] = news
                        if self._answer:
                            await self._answer(news)
        raise Disconnected("the stream of events ended")
