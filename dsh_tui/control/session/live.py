"""All that belongs to one open session."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import TypeAlias

from dsh_tui.control.core.services import Services
from dsh_tui.control.session.compaction import CompactionProgress
from dsh_tui.control.session.decisions import Decisions
from dsh_tui.control.session.jobs import Jobs
from dsh_tui.control.session.log import Access, SessionLog
from dsh_tui.control.session.outbox import Outbox, Unread
from dsh_tui.document.document import Session, ViewDocument
from dsh_tui.document.entries import Ending, Level, UserEntry
from dsh_tui.projection.fold import Local, Measured, fold
from dsh_tui.projection.session import waiting_in
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.errors import Disconnected, DshError, Refused
from dsh_tui.runtime.values import Activity, Image
from dsh_tui.sanitize import one_line
from dsh_tui.signals import Signal

BeforePrompt: TypeAlias = Callable[[Session, str], Awaitable[Sequence[Image]]]
"""Called before a message is sent to a session. It gives the message's pictures."""


class WorkingAgents:
    """Every session and subagent of one DSH whose agent is at work."""

    def __init__(self) -> None:
        self.ids: frozenset[str] = frozenset()
        self._news = asyncio.Event()

    def note(self, news: Activity) -> None:
        self.reset(self.ids | {news.session_id} if news.running else self.ids - {news.session_id})

    def reset(self, ids: Iterable[str] = ()) -> None:
        self.ids = frozenset(ids)
        self._news.set()

    async def until_idle(self, session_ids: set[str]) -> None:
        while self.ids & session_ids:
            self._news.clear()
            await self._news.wait()


class LiveSession:
    """It owns the session's document, outbox, decisions, jobs and subagents.

    Its log is followed only while a chat shows it. One without an id stands in until a chat has
    opened its first, and keeps the messages and notices that come before that."""

    def __init__(
        self,
        services: Services,
        session_id: str,
        working: WorkingAgents,
        decisions: Decisions,
        before_prompt: BeforePrompt,
    ) -> None:
        self._services = services
        self._working = working
        self.id = session_id
        self.decisions = decisions
        self.outbox = Outbox(services, lambda text: before_prompt(self.document.session, text))
        self.jobs = Jobs(services, session_id)
        self.compaction = CompactionProgress(services, session_id)
        self.log: SessionLog | None = None
        self.subagents: frozenset[str] = frozenset()
        """At any depth."""
        self.branch = ""
        self.parent_title: str | None = None
        """Of the session that it was forked from."""
        self.permission_owed = ""
        """To be set again before anything is sent."""
        self.awaits_first_checkpoint = False
        self.changed = Signal[[]]()
        self.turn_ended = Signal[[]]()
        self._api: Api | None = None
        """The connection on which the log is followed."""
        self._generation = 0
        self._unfollowed = ViewDocument()
        self._early: list[Local] = []
        self._title = ""
        self._root = ""
        self._unread: list[Unread] = []
        self._was_working = False

    @property
    def document(self) -> ViewDocument:
        return self.log.document if self.log else self._unfollowed

    @property
    def is_caught_up(self) -> bool:
        """If not, its document may be too old to show a call from."""
        return self._api is not None

    @property
    def is_read_only(self) -> bool:
        return self.log is not None and self.log.access is not Access.WRITABLE

    @property
    def title(self) -> str:
        title = self.log.document.session.title if self.log else self._title
        return title or self._services.words("session.untitled")

    @property
    def root(self) -> str:
        """Where it began. That is known also while it is parked."""
        return self.document.session.root or self._root

    @property
    def working_subagents(self) -> int:
        return len(self.subagents & self._working.ids)

    @property
    def is_working(self) -> bool:
        """Its agent, or any of its subagents."""
        is_running = self.log.document.turn.running if self.log else self.id in self._working.ids
        return (is_running or self.working_subagents > 0) and not self.is_read_only

    @property
    def has_work(self) -> bool:
        """Releasing it would end something."""
        return self.is_working or self.id in self._working.ids or self.jobs.any_running

    @property
    def has_or_expects_work(self) -> bool:
        """DSH takes a message a moment before its turn starts."""
        return self.has_work or self.outbox.is_awaiting

    @property
    def unread(self) -> list[Unread]:
        """What DSH has taken and the agent has not read. DSH forgets it when it ends."""
        return self.outbox.in_inbox() if self.log else self._unread

    def show(self, notice: Local) -> None:
        if self.log is not None:
            self.log.apply(notice)
        else:
            self._early.append(notice)
            self._unfollowed = fold(self._unfollowed, notice)
            self._announce()

    async def follow(self, api: Api, generation: int, *, parent: str = "", just_made: bool = False) -> None:
        """`generation` goes up whenever DSH is a new process. Raises DshError."""
        log = self.log or SessionLog(self._services, self.id, self._announce, parent)
        await log.attach(api, just_made=just_made)
        self.log = log
        self._generation = generation
        self._caught_up(api)

    async def follow_again(self, api: Api, generation: int) -> bool:
        """On a new connection. True if DSH has been restarted meanwhile. Raises DshError."""
        if self.log is None:
            return False
        restarted = generation != self._generation
        before = self.document
        await self.log.attach(api, same_log=not restarted)
        self._caught_up(api, restarted=restarted)
        if restarted:
            self._services.notify(self._services.words("link.restarted"), Level.WARNING)
            if not self.is_read_only:
                # A change of permission may have been among the events that the crash lost.
                self.permission_owed = self.permission_owed or before.session.permission
            await self.recover_words(api, before)
        self._generation = generation
        return restarted

    def stop_following(self) -> None:
        if self.log is None:
            return
        entries = self.document.entries
        first = next((entry.text for entry in entries if isinstance(entry, UserEntry)), "")
        self._title = one_line(self.document.session.title or first, 80)
        self._root = self.root
        self._unread = self.unread
        self.log.detach()
        self.log = self._api = None
        self._was_working = False
        self.permission_owed = ""
        self.jobs.stop_following()
        self.compaction.stop()
        self.outbox.observe(self.document)

    def disconnect(self) -> None:
        self._api = None
        self.outbox.close()
        self.jobs.stop()
        self.compaction.stop()

    def hand_over(self, successor: "LiveSession") -> None:
        """Give the next session of a chat what was typed for it, and the notices that had none to go to."""
        self.outbox.hand_over(successor.outbox)
        successor.branch = successor.branch or self.branch
        for notice in self._early:
            successor.show(notice)
        self._early = []

    async def recover_words(self, api: Api, before: ViewDocument) -> None:
        """Hand back the words that nothing will act on: an idle queue, and what a crash lost."""
        if self.is_read_only:
            return
        document = self.document
        kept = {entry.request_id for entry in document.entries if isinstance(entry, UserEntry)}
        kept |= {queued.request_id for queued in document.session.waiting}
        lost = [
            one.text for one in before.entries if isinstance(one, UserEntry) and one.request_id not in kept
        ]
        if not document.turn.running:
            try:
                await self.outbox.recall(document.session.waiting, (api, self.id))
            except Refused as error:
                self._services.notify(self._services.words("error.dsh", cause=error), Level.ERROR)
        if lost:
            self.outbox.give_back("\n\n".join(lost))

    async def look_for_subagents(self, api: Api) -> None:
        with contextlib.suppress(DshError):
            family = await api.family(self.id)
            self.subagents |= {child.id for child in family}
            self._services.changed()

    async def read_state(self, api: Api) -> None:
        """While its log is not followed, this keeps its title and its queue known."""
        with contextlib.suppress(DshError):
            if state := await api.state(self.id):
                self._title = state.title or self._title
                self._unread = [Unread(self.id, one.request_id, one.text) for one in waiting_in(state.values)]

    def _caught_up(self, api: Api, *, restarted: bool = False) -> None:
        self._api = api
        self.jobs.watch(api)
        self._services.start(self.look_for_subagents(api))
        self._announce(restarted=restarted)

    def _announce(self, *, restarted: bool = False) -> None:
        document = self.document
        self.outbox.observe(document, restarted=restarted)
        if self._api and self.log:
            self.jobs.follow_commands(self._api, self.log)
            self.compaction.follow(self._api, document)
        self.subagents |= {child.session_id for tool in document.running_tools() for child in tool.children}
        self.changed.emit()
        is_working = document.turn.running or bool(document.unsettled)
        if self._was_working and not is_working:
            self._end_turn()
        self._was_working = is_working
        self._services.changed()

    def _end_turn(self) -> None:
        if self.document.turn.ending in (Ending.FAILED, Ending.BLOCKED):
            # As after an interrupt, DSH keeps the queue without starting it.
            self._services.start(self.outbox.recall(self.document.session.waiting))
        if self._api and self.log:
            self._services.start(_measure(self._api, self.log))
        self.turn_ended.emit()


async def _measure(api: Api, log: SessionLog) -> None:
    """A reply's usage says nothing of what a compaction has freed since, and a turn can add a skill."""
    with contextlib.suppress(Disconnected):
        if state := await api.state(log.id):
            log.apply(Measured(state.values))
        if log.access is Access.WRITABLE:
            await log.list_commands(api)
