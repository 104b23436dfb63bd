"""The sessions that a window or the background host has open, and letting go of each when it is done."""

import asyncio
import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Protocol

from dsh_tui.control.core.interfaces import Alarm
from dsh_tui.control.core.services import Services
from dsh_tui.control.session.decisions import Decision, Decisions
from dsh_tui.control.session.live import LiveSession, WorkingAgents
from dsh_tui.document.document import Session
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.errors import Disconnected, DshError
from dsh_tui.runtime.values import (
    Activity,
    ApprovalRequest,
    Image,
    QuestionRequest,
    Reconfigured,
    Request,
    Withdrawn,
)
from dsh_tui.signals import Signal

if TYPE_CHECKING:
    from dsh_tui.tools.toolbox import Intent

SETTLE_SECONDS = 2.0
"""A goal, a subagent's result or a job's end starts another turn a moment after all seems done."""


class SessionHooks(Protocol):
    """What a set needs from whoever owns its DSH."""

    async def before_prompt(self, session: Session, text: str) -> Sequence[Image]: ...

    async def intent_of(self, session_id: str, call_id: str) -> "Intent | None": ...

    async def release(self, session_id: str) -> None: ...


@dataclass(slots=True)
class _Lease:
    session: LiveSession
    settling: Alarm
    holders: int = 0
    has_worked: bool = False
    """Since its last holder left."""
    checking: asyncio.Task[None] | None = None
    releasing: asyncio.Task[None] | None = None


class SessionSet:
    """DSH keeps a session locked against other windows, and in memory, until it is released.

    A session stays here while it is held, by a chat or by a client of the background host, and after
    that for as long as it has work. One that nobody holds is called parked."""

    def __init__(self, services: Services, hooks: SessionHooks, *, adopts: bool = False) -> None:
        """A set that `adopts` also takes any session that starts to work by itself."""
        self._services = services
        self._hooks = hooks
        self._adopts = adopts
        self._api: Api | None = None
        self._generation = 0
        self._leases: dict[str, _Lease] = {}
        self._decisions: dict[str, Decisions] = {}
        """Requests come for every session of a DSH, and can come before theirs is open here."""
        self.working = WorkingAgents()
        self.finished = Signal[[LiveSession]]()
        """A parked session has done its work, and is released."""
        self.lost = Signal[[LiveSession]]()
        """A restart of DSH has ended a parked session's work."""
        self.reconfigured = Signal[[]]()
        self.held = Signal[[]]()
        self.needs_person = Signal[[Api, str, Request | None]]()
        """A session's agent waits for this decision, or else has ended its turn."""

    def __iter__(self) -> Iterator[LiveSession]:
        return (lease.session for lease in self._leases.values())

    def __contains__(self, session_id: str) -> bool:
        return session_id in self._leases

    @property
    def parked(self) -> list[LiveSession]:
        return [lease.session for lease in self._leases.values() if not lease.holders]

    @property
    def parked_waiting(self) -> list[LiveSession]:
        """For the person's decision."""
        return [session for session in self.parked if session.decisions.waiting]

    @property
    def parked_busy(self) -> list[LiveSession]:
        return [session for session in self.parked if session.has_work and not session.decisions.waiting]

    def blank(self) -> LiveSession:
        """For a chat that has opened none yet."""
        return LiveSession(
            self._services, "", self.working, Decisions(self._services), self._hooks.before_prompt
        )

    async def hold(self, session_id: str) -> LiveSession:
        """It stays open until `let_go` or `leave` has been called as often as this."""
        if (lease := self._leases.get(session_id)) and lease.releasing:
            await asyncio.wait([lease.releasing])
        lease = self._lease_of(session_id)
        lease.holders += 1
        lease.has_worked = False
        self._review()
        self.held.emit()
        return lease.session

    def let_go(self, session_id: str) -> None:
        """It is released once it has had no work for a moment."""
        lease = self._leases[session_id]
        lease.holders -= 1
        if self._api is not None:
            lease.session.jobs.watch(self._api)
        self._review()

    async def leave(self, session_id: str, *, carries_on: bool) -> None:
        """Unless it `carries_on`, it is released at once, so that another window can open it."""
        lease = self._leases[session_id]
        if carries_on or lease.holders > 1:
            self.let_go(session_id)
        else:
            self._drop(lease)
            await self._hooks.release(session_id)

    def forget(self, session_id: str) -> None:
        """Let go of one that did not open, or of a subagent's, which is its parent's to end."""
        lease = self._leases[session_id]
        if lease.holders > 1 or lease.session.decisions.waiting or lease.session.jobs.any_running:
            self.let_go(session_id)
        else:
            self._drop(lease)

    async def connect(self, api: Api, generation: int) -> None:
        """`generation` goes up whenever DSH is a new process."""
        if generation != self._generation:
            self.working.reset()
            for lease in [lease for lease in self._leases.values() if not lease.holders]:
                self._drop(lease)
                if lease.has_worked:
                    self.lost.emit(lease.session)
        if generation == self._generation or self._adopts:
            before = self.working.ids
            listed = {row.id for row in await api.sessions() if row.running}
            # What has been heard meanwhile is newer than the list.
            now = self.working.ids
            self.working.reset((listed - (before - now)) | (now - before))
        self._api = api
        self._generation = generation
        for session in self.parked:
            session.jobs.watch(api)
            await session.look_for_subagents(api)
        self._review()

    async def listen(self, api: Api) -> None:
        """Hear of work and decisions, until the connection is lost. Raises DshError then."""
        try:
            async with contextlib.aclosing(api.requests()) as stream:
                async for news in stream:
                    await self._hear(api, news)
            raise Disconnected("DSH's stream of events has ended")
        finally:
            if self._api is api:
                self._api = None
            for session in self:
                session.jobs.stop()
            for decisions in list(self._decisions.values()):
                decisions.forget_connection()

    async def _hear(self, api: Api, news: Request | Withdrawn | Activity | Reconfigured) -> None:
        match news:
            case Activity():
                self._note(api, news)
            case Reconfigured():
                self.reconfigured.emit()
            case Withdrawn(request_id):
                for decisions in list(self._decisions.values()):
                    decisions.withdraw(request_id)
            case ApprovalRequest():
                intent = await self._hooks.intent_of(news.session_id, news.call_id)
                self._decisions_of(news.session_id).add(Decision(news, api, intent))
            case QuestionRequest():
                self._decisions_of(news.session_id).add(Decision(news, api))
        if isinstance(news, ApprovalRequest | QuestionRequest):
            self.needs_person.emit(api, news.session_id, news)

    def _note(self, api: Api, news: Activity) -> None:
        parents = [session for session in self if session.has_work]
        has_ended = news.session_id in self.working.ids and not news.running
        self.working.note(news)
        if lease := self._leases.get(news.session_id):
            if has_ended and not self._is_subagent(news.session_id):
                self.needs_person.emit(api, news.session_id, None)
            lease.session.jobs.watch(api)
            if lease.session.log is None:
                self._services.start(lease.session.read_state(api))
        elif news.running and not self._is_subagent(news.session_id):
            self._services.start(self._find_owner(api, news.session_id, parents))
        self._review()

    async def _find_owner(self, api: Api, agent_id: str, parents: list[LiveSession]) -> None:
        for session in parents:
            await session.look_for_subagents(api)
        if self._adopts and not self._is_subagent(agent_id):
            with contextlib.suppress(DshError):
                if any(row.id == agent_id and not row.subagent for row in await api.sessions()):
                    self._lease_of(agent_id).session.jobs.watch(api)
        self._review()

    def _is_subagent(self, agent_id: str) -> bool:
        return any(agent_id in session.subagents for session in self)

    def _decisions_of(self, session_id: str) -> Decisions:
        if session_id not in self._decisions:
            self._decisions[session_id] = Decisions(self._services)
        return self._decisions[session_id]

    def _lease_of(self, session_id: str) -> _Lease:
        if session_id not in self._leases:
            decisions = self._decisions_of(session_id)
            session = LiveSession(
                self._services, session_id, self.working, decisions, self._hooks.before_prompt
            )
            session.jobs.listed.subscribe(self._review)
            settling = Alarm(self._services.clock, partial(self._settled, session_id))
            self._leases[session_id] = _Lease(session, settling)
        return self._leases[session_id]

    def _review(self) -> None:
        """Count down for each session that nobody needs, and for no other."""
        for lease in self._leases.values():
            if lease.holders or lease.session.has_work or self._api is None:
                lease.has_worked |= not lease.holders and lease.session.has_work
                lease.settling.cancel()
                if lease.checking is not None:
                    lease.checking.cancel()
                    lease.checking = None
            elif not (lease.settling.is_set or lease.checking or lease.releasing):
                lease.settling.set(SETTLE_SECONDS)
        self._services.changed()

    def _settled(self, session_id: str) -> None:
        if self._api is not None:
            lease = self._leases[session_id]
            lease.checking = self._services.start(self._check(self._api, lease))

    async def _check(self, api: Api, lease: _Lease) -> None:
        """DSH has the last word, as our streams may be a moment behind."""
        session = lease.session
        is_done = False
        # The next connection counts down again.
        with contextlib.suppress(DshError):
            await session.look_for_subagents(api)
            await session.read_state(api)
            is_done = not any(job.is_running for job in await api.jobs_now(session.id))
        lease.checking = None
        if is_done and not session.has_work:
            lease.releasing = self._services.start(self._release(lease))
        self._review()

    async def _release(self, lease: _Lease) -> None:
        lease.session.jobs.stop()
        try:
            await self._hooks.release(lease.session.id)
        finally:
            self._drop(lease)
        if lease.has_worked:
            self.finished.emit(lease.session)

    def _drop(self, lease: _Lease) -> None:
        session = lease.session
        lease.settling.cancel()
        if lease.checking is not None:
            lease.checking.cancel()
        session.disconnect()
        self._leases.pop(session.id, None)
        if not session.decisions.waiting:
            self._decisions.pop(session.id, None)
        self._services.changed()
