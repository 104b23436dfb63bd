"""Finding the live sessions, and opening, stopping or writing to any of them."""

import asyncio
import contextlib
import uuid
from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass
from enum import StrEnum, auto

from dsh_tui.control.connection.attachment import AskBackground, UseBackground
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.services import Services
from dsh_tui.control.session.session_set import SessionSet
from dsh_tui.control.session.targets import Existing
from dsh_tui.control.window.leaving import Leaving
from dsh_tui.control.window.strip import TabState, TabStrip
from dsh_tui.document.document import ViewDocument
from dsh_tui.exits import Exit
from dsh_tui.git.run import branch_of
from dsh_tui.projection.fold import fold
from dsh_tui.projection.session import waiting_in
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.errors import DshError, Refused
from dsh_tui.runtime.values import SessionAddress

_LOOK_SECONDS = 2.0


class Where(StrEnum):
    TAB = auto()
    PARKED = auto()
    BACKGROUND = auto()


@dataclass(frozen=True, slots=True)
class Agent:
    id: str
    where: Where
    state: TabState
    document: ViewDocument
    title: str
    branch: str
    number: int = 0
    """Of its tab."""


class Roster:
    """A session without a tab is not followed, so it is looked at every few seconds."""

    def __init__(
        self,
        services: Services,
        connection: DshConnection,
        sessions: SessionSet,
        strip: TabStrip,
        leaving: Leaving,
        ask_background: AskBackground,
        use_background: UseBackground,
    ) -> None:
        self._services = services
        self._connection = connection
        self._sessions = sessions
        self._strip = strip
        self._leaving = leaving
        self._ask_background = ask_background
        self._use_background = use_background
        self._others: list[Agent] = []

    @property
    def agents(self) -> list[Agent]:
        strip = self._strip
        in_tabs = [
            Agent(
                chat.current.session.id,
                Where.TAB,
                strip.state_of(chat),
                chat.current.document,
                strip.title_of(chat),
                chat.current.session.branch,
                number,
            )
            for number, chat in enumerate(strip.chats, 1)
        ]
        known = {agent.id for agent in in_tabs}
        return in_tabs + [agent for agent in self._others if agent.id not in known]

    async def watch(self) -> None:
        while True:
            others = []
            with contextlib.suppress(DshError):
                waiting = {one.id for one in self._sessions.parked_waiting}
                ids = [one.id for one in self._sessions.parked if one.has_work or one.id in waiting]
                others += await self._look(Where.PARKED, ids, waiting)
            with contextlib.suppress(DshError):
                if (status := await self._ask_background()) and status.open:
                    others += await self._look(Where.BACKGROUND, status.open, status.waiting)
            self._others = others
            self._services.changed()
            await asyncio.sleep(_LOOK_SECONDS)

    def open(self, agent: Agent) -> None:
        if agent.where is Where.TAB:
            self._strip.pick(agent.number - 1)
        elif agent.where is Where.PARKED:
            self._strip.open(Existing(agent.id))
        else:
            self._leaving.quit(how=Exit(attach=agent.id))

    async def stop(self, agent: Agent) -> list[str]:
        """Returns what was queued for one without a tab, as DSH would never start that."""
        if chat := self._strip.showing(agent.id):
            await chat.current.outbox.interrupt()
            return []
        async with self._api_of(agent.where, agent.id) as api:
            await api.stop(agent.id)
            state = await api.state(agent.id)
            queued = waiting_in(state.values) if state else ()
            return [one.text for one in queued if await api.unqueue(agent.id, one.id)]

    async def send(self, agent: Agent, text: str) -> None:
        if chat := self._strip.showing(agent.id):
            if chat.current.can_write(text):
                chat.current.outbox.send(text)
            return
        if agent.where is not Where.BACKGROUND and agent.id not in self._sessions:
            # It has been released meanwhile, and only a tab would release it again.
            self._strip.open(Existing(agent.id), text, goes_there=False)
            return
        async with self._api_of(agent.where, agent.id) as api:
            await api.prompt(agent.id, str(uuid.uuid4()), text, steer=False)

    @contextlib.asynccontextmanager
    async def _api_of(self, where: Where, session_id: str) -> AsyncIterator[Api]:
        if where is Where.BACKGROUND:
            async with self._use_background(session_id) as api:
                yield api
        else:
            yield self._connection.require()

    async def _look(self, where: Where, ids: Collection[str], waiting: Collection[str]) -> list[Agent]:
        agents = []
        for session_id in ids:
            # A subagent has no address of its own.
            with contextlib.suppress(Refused):
                async with self._api_of(where, session_id) as api:
                    agents.append(await self._agent(api, where, session_id, is_waiting=session_id in waiting))
        return agents

    async def _agent(self, api: Api, where: Where, session_id: str, *, is_waiting: bool) -> Agent:
        async with contextlib.aclosing(api.follow(SessionAddress(session_id))) as frames:
            document = fold(ViewDocument(), await anext(frames))
        state = TabState.WORKING if document.turn.running or where is Where.PARKED else TabState.IDLE
        title = document.session.title or self._services.words("session.untitled")
        branch = "" if self._strip.machine else await branch_of(document.session.cwd)
        return Agent(session_id, where, TabState.WAITING if is_waiting else state, document, title, branch)
