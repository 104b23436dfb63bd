"""One session's document, kept up with DSH's log."""

import asyncio
import contextlib
import heapq
from collections.abc import AsyncGenerator, Callable, Iterable
from enum import Enum, auto

from dsh_tui.control.core.services import Services
from dsh_tui.control.session.targets import Fork
from dsh_tui.document.document import ViewDocument
from dsh_tui.document.entries import Level
from dsh_tui.projection.fold import HeldElsewhere, Input, Local, Notice, Shell, fold, prepend, replay
from dsh_tui.projection.wire import Event
from dsh_tui.runtime.api import WRITER_HELD, Api, page_of
from dsh_tui.runtime.errors import Disconnected, Refused
from dsh_tui.runtime.values import DshCommand, Frame, SessionAddress
from dsh_tui.signals import Signal


class Access(Enum):
    WRITABLE = auto()
    HELD = auto()
    """Open in another DSH process."""
    SUBAGENT = auto()
    ARCHIVED = auto()
    OLD_FORMAT = auto()
    """Written by an older DSH, which this build can read and fork but not continue."""


class SessionLog:
    def __init__(
        self, services: Services, session_id: str, on_change: Callable[[], None], parent: str = ""
    ) -> None:
        self.id = session_id
        self.address = SessionAddress(session_id, parent)
        self.heard = Signal[[Frame]]()
        self.document = ViewDocument()
        self.access = Access.WRITABLE
        self.commands: tuple[DshCommand, ...] = ()
        self.skills: tuple[DshCommand, ...] = ()
        self._services = services
        self._on_change = on_change
        self._local: dict[str, tuple[int, Local]] = {}
        """Each local entry's newest state, and the event that it first came after."""
        self._following: asyncio.Task[None] | None = None
        self._paging = asyncio.Lock()
        self._page_refused = False

    @property
    def fork(self) -> Fork:
        # To DSH, a turn that is running in another process has ended, in a crash.
        return Fork(self.id, self.document.turn.end_seq if self.access is Access.HELD else -1)

    @property
    def knows_commands(self) -> bool:
        return bool(self.commands) or self.access is not Access.WRITABLE

    @property
    def can_load_older(self) -> bool:
        return self.document.window.has_older and not (self._paging.locked() or self._page_refused)

    def apply(self, frame: Input) -> None:
        if isinstance(frame, Notice | Shell):
            key = frame.key if isinstance(frame, Notice) else frame.entry.id
            self._local[key] = self._local.get(key, (self.document.window.last_seq,))[0], frame
        self.document = fold(self.document, frame)
        self._on_change()

    async def attach(self, api: Api, *, same_log: bool = False, just_made: bool = False) -> None:
        """Start following. Unless it is the `same_log` as before, what we hold is read again:
        a crash loses the unsaved end of a log, and the repair reuses its numbers."""
        self.detach()
        stream = api.follow(self.address)
        try:
            snapshot = await anext(stream)
            access = Access.WRITABLE if just_made else await self._access(api)
            async with self._paging:
                if same_log and self.access is Access.WRITABLE:
                    await self._catch_up(api, snapshot)
                else:
                    await self._read_again(api, snapshot)
        except BaseException:
            await stream.aclose()
            raise
        self.access = access
        self._page_refused = False
        if access is Access.HELD:
            self.document = fold(self.document, HeldElsewhere())
        self._following = self._services.start(self._follow(api, stream))
        if access is Access.WRITABLE:
            self._services.start(self.list_commands(api))

    def detach(self) -> None:
        if self._following is not None:
            self._following.cancel()

    async def load_older(self, api: Api) -> None:
        """Load one more page, unless one is already on its way."""
        if not self.can_load_older:
            return
        async with self._paging:
            try:
                page = await api.page(self.address, self.document.window.first_seq)
            except Refused:
                # The screen asks at every frame. The next connection gets another try.
                self._page_refused = True
                raise
            self.document = prepend(self.document, page.records)
        self._on_change()

    async def list_commands(self, api: Api) -> None:
        with contextlib.suppress(Disconnected):
            self.commands = await api.commands(self.id)
            self.skills = await api.skills(self.id)
            self._on_change()

    async def load_all(self, api: Api) -> None:
        while self.document.window.has_older:
            await self.load_one_more(api)

    async def load_one_more(self, api: Api) -> None:
        """Unlike `load_older`, it waits for a page that is on its way."""
        async with self._paging:
            if self.document.window.has_older:
                page = await api.page(self.address, self.document.window.first_seq)
                self.document = prepend(self.document, page.records)
        self._on_change()

    async def _access(self, api: Api) -> Access:
        if self.address.parent:
            return Access.SUBAGENT
        state = await api.state(self.id)
        if state is not None and state.old_format:
            return Access.OLD_FORMAT
        try:
            await api.commands(self.id)
        except Refused as error:
            if error.code != WRITER_HELD:
                raise
            return Access.HELD
        return Access.ARCHIVED if self.id in await api.archived() else Access.WRITABLE

    async def _catch_up(self, api: Api, snapshot: Frame) -> None:
        async for events in self._pages_before(api, snapshot, self.document.window.last_seq + 1):
            self.document = replay(events, self.document)
        self.document = fold(self.document, snapshot)

    async def _read_again(self, api: Api, snapshot: Frame) -> None:
        document = ViewDocument()
        placed = dict[str, Local]()

        def with_notices(events: list[Frame], *, to_the_end: bool = False) -> Iterable[Input]:
            numbered: list[tuple[int, Input]] = [(Event.of(frame).seq, frame) for frame in events]
            due = []
            for key, (seq, frame) in self._local.items():
                # A `!` command may have gone on since it was placed.
                if placed.get(key) is not frame and (to_the_end or (numbered and seq <= numbered[-1][0])):
                    placed[key] = frame
                    due.append((seq, frame))
            return (frame for _, frame in heapq.merge(numbered, due, key=lambda pair: pair[0]))

        async for events in self._pages_before(api, snapshot, self.document.window.first_seq):
            document = replay(with_notices(events), document)
        self.document = replay([*with_notices(snapshot["records"], to_the_end=True), snapshot], document)

    async def _pages_before(self, api: Api, snapshot: Frame, seq: int) -> AsyncGenerator[list[Frame]]:
        """From `seq`, or a little earlier, up to the snapshot. None for a negative `seq`.

        DSH pages only backwards. Each is fetched once to find the one before and again in its
        turn, as a whole raw log takes several times the memory of its document."""
        page = page_of(snapshot)
        ends = []
        while page.has_more and page.first_seq > seq >= 0:
            ends.append(page.first_seq)
            page = await api.page(self.address, page.first_seq)
        if ends:
            yield page.records
        for end in reversed(ends[:-1]):
            yield (await api.page(self.address, end)).records

    def _take(self, frame: Frame) -> None:
        before = self.document
        self.document = fold(before, frame)
        if frame.get("type") == "assistant-stream" and self.document.unsettled == before.unsettled != ():
            # Most frames only make a reply longer, which matters to nothing but the screen.
            self._services.changed()
        else:
            self._on_change()

    async def _follow(self, api: Api, stream: AsyncGenerator[Frame]) -> None:
        try:
            async with contextlib.aclosing(stream):
                async for frame in stream:
                    self.heard.emit(frame)
                    self._take(frame)
        except Disconnected:
            return
        except Refused as error:
            self._services.notify(self._services.words("error.dsh", cause=error), Level.ERROR)
        # The stream ended by itself, and without it the transcript would silently go stale.
        self._services.start(api.connection.close())
