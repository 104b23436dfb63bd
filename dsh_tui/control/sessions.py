"""Which session is open: opening, switching, and opening again after a fault."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

from dsh_tui.config.paths import home_relative
from dsh_tui.control.conversation import Access, Conversation
from dsh_tui.control.limits import copy_into, keep_within, limits_of
from dsh_tui.control.link import Link
from dsh_tui.control.outbox import Outbox
from dsh_tui.control.parked import Parked
from dsh_tui.control.targets import (
    Existing,
    Fork,
    Latest,
    Launch,
    Liveliest,
    New,
    Target,
    apply_flags,
    directory_of,
    ensure_permission,
    is_same_directory,
    latest,
    liveliest,
)
from dsh_tui.control.window import Fatal, Window
from dsh_tui.document.document import ViewDocument
from dsh_tui.document.entries import Level, UserEntry
from dsh_tui.foreign import one_line
from dsh_tui.projection.fold import Local, fold
from dsh_tui.runtime.api import NO_PLUGIN, NOT_FOUND, Api
from dsh_tui.runtime.errors import Disconnected, Refused

# Enough for the 500 lines that are printed on exit.
PRELOADED_ENTRIES = 500


class Sessions:
    def __init__(
        self,
        window: Window,
        link: Link,
        outbox: Outbox,
        parked: Parked,
        launch: Launch,
        give_back: Callable[[str], None],
    ) -> None:
        self._window, self._words = window, window.words
        self._link = link
        self._outbox = outbox
        self._parked = parked
        self._launch = launch
        self._give_back = give_back
        self._target = launch.target
        self._asked = asyncio.Event()
        self._flags_pending = True
        self._permission_owed = ""
        self._starts = 0
        self._entered = ""
        self._early: list[Local] = []
        self._blank = ViewDocument()
        self.current: Conversation | None = None
        self.on_document: Callable[[ViewDocument], None] = lambda _: None
        self.on_opened: Callable[[Conversation], None] = lambda _: None
        self.on_directory: Callable[[], None] = lambda: None
        self.on_nothing_open: Callable[[], None] = lambda: None
        self.has_jobs: Callable[[], bool] = lambda: False
        window.on_notice = self.show

    @property
    def document(self) -> ViewDocument:
        return self.current.document if self.current else self._blank

    @property
    def is_opening(self) -> bool:
        return self._target is not None

    @property
    def is_switching(self) -> bool:
        """To a session that may be in another directory."""
        return self.is_opening and not (
            self._target is self._launch.target
            and isinstance(self._target, New | Latest)
            and self.current is None
        )

    @property
    def is_read_only(self) -> bool:
        return self.current is not None and self.current.access is not Access.WRITABLE

    @property
    def workspace(self) -> Path:
        """Where a new session starts: where the open one did."""
        return Path(self.document.session.root or self._launch.workspace)

    @property
    def directory(self) -> Path:
        """Where the agent works now, or if that is on another machine, where we were started."""
        return Path.cwd() if self.machine else Path(self.document.session.cwd or self._launch.workspace)

    @property
    def machine(self) -> str:
        """The agent's, unless it is this one."""
        return self._launch.attachment.machine if self._launch.attachment else ""

    def switch(self, target: Target) -> None:
        """Messages sent from now on wait for that session."""
        self._outbox.close()
        self._target = target
        self._asked.set()
        self._window.changed()

    async def serve(self, api: Api) -> None:
        """Keep the wanted session open on this connection, until cancelled."""
        try:
            await self._parked.reconnected(api, restarted=self._starts != self._link.host.starts)
            if self.current is not None:
                await self._reattach(api, self.current)
            self._starts = self._link.host.starts
            while True:
                self._asked.clear()
                if (target := self._target) is not None:
                    await self._open(api, target)
                    if self._target is not target:
                        continue
                    self._target = None
                if self.current is not None:
                    await self._make_ready(api, self.current)
                await self._asked.wait()
        finally:
            self._outbox.close()

    def show(self, notice: Local) -> None:
        if self.current is not None:
            self.current.apply(notice)
        else:
            self._early.append(notice)
            self._blank = fold(self._blank, notice)
            self._changed()

    def _changed(self, *, restarted: bool = False) -> None:
        self._outbox.observe(self.document, restarted=restarted)
        self.on_document(self.document)
        self._window.changed()

    async def _reattach(self, api: Api, conversation: Conversation) -> None:
        restarted, before = self._starts != self._link.host.starts, conversation.document
        try:
            await self._link.hold(conversation.id)
            await conversation.attach(api, same_log=not restarted)
        except Refused as error:
            self._window.notify(self._explain(error, Existing(conversation.id)), Level.ERROR)
            self._outbox.abandon()
            self._outbox.return_unsent()
            self._target = self._target or New()
            return
        self._changed(restarted=restarted)
        if restarted:
            self._window.notify(self._words("link.restarted"), Level.WARNING)
            if conversation.access is Access.WRITABLE:
                # A change of permission may have been among the events that the crash lost.
                self._permission_owed = self._permission_owed or before.session.permission
            await self._recover(api, conversation, before)
            await api.enter_directory(conversation.document.session.root)
            self.on_opened(conversation)

    async def _recover(self, api: Api, conversation: Conversation, before: ViewDocument) -> None:
        """Hand back the words that nothing will act on: an idle queue, and what a crash lost."""
        document = conversation.document
        if conversation.access is not Access.WRITABLE:
            return
        kept = {entry.request_id for entry in document.entries if isinstance(entry, UserEntry)}
        kept |= {queued.request_id for queued in document.session.waiting}
        lost = [
            one.text for one in before.entries if isinstance(one, UserEntry) and one.request_id not in kept
        ]
        if not document.turn.running:
            with self._reporting():
                await self._outbox.recall(document.session.waiting, (api, conversation.id))
        if lost:
            self._give_back("\n\n".join(lost))

    async def _open(self, api: Api, target: Target) -> None:
        previous = self.current
        try:
            session_id = await self._resolve(api, target)
            again = previous is not None and previous.id == session_id
            parent = target.parent if isinstance(target, Existing) else ""
            conversation = (
                previous
                if previous and again
                else Conversation(self._window, session_id, self._changed, parent)
            )
            await self._parked.take_back(session_id)
            await self._link.hold(session_id)
            await conversation.attach(api, just_made=isinstance(target, New | Fork))
        except Refused as error:
            if previous is None and target is self._launch.target:
                raise Fatal(self._explain(error, target)) from error
            self._window.notify(self._explain(error, target), Level.ERROR)
            self._outbox.return_unsent()
            if previous is None:
                self.on_nothing_open()
            return
        busy = previous is not None and previous.document.turn.running
        carries_on = not self.is_read_only and bool(
            busy or self._outbox.is_awaiting or self.has_jobs() or self._parked.working
        )
        if not again:
            self._outbox.abandon(carries_on=carries_on)
        self.current, early, self._early = conversation, self._early, []
        for notice in early:
            conversation.apply(notice)
        if not again:
            self._permission_owed = ""
        if previous is not None and not again and not isinstance(target, Fork):
            self._flags_pending = isinstance(target, New) and not target.is_rewind
        if again and conversation.access is Access.HELD:
            self._window.flash(self._words("read_only.still_held"))
        self._changed()
        if previous is not None and not again:
            previous.detach()
            if carries_on:
                self._parked.park(api, previous.id, _name_of(previous.document), busy=busy)
            elif previous.access is not Access.SUBAGENT:
                with self._reporting():
                    await self._link.release(previous.id)
        if isinstance(target, Fork):
            self._window.notify(self._words("session.forked"))
        queued = [one.text for one in conversation.document.session.waiting]
        await self._recover(api, conversation, ViewDocument())
        if isinstance(target, New | Fork) and target.draft and target.draft not in queued:
            self._give_back(target.draft)
        await self._enter_directory(api, conversation.document.session.root)
        self.on_opened(conversation)
        self._window.start(self._preload(api, conversation))

    async def _resolve(self, api: Api, target: Target) -> str:
        match target:
            case Existing(session_id, unarchive=True):
                await api.unarchive(session_id)
                return session_id
            case Existing(session_id, workspace=None):
                return session_id
            case Existing(session_id, workspace=Path() as workspace):
                return await self._moved(api, session_id, await self._place(workspace))
            case Fork(session_id, through_seq):
                limits = await limits_of(api, self.document.session)
                copy = await api.fork(session_id, through_seq)
                await keep_within(api, copy, limits, self._words)
                return copy
            case Latest():
                if found := await latest(api, await self._place(self.workspace)):
                    return found
                self._window.notify(self._words("session.none_to_continue"))
            case Liveliest(anywhere):
                is_ours = self._launch.attachment is not None and not (
                    self.machine or self._launch.attachment.is_foreign
                )
                here = Path(await self._link.host.directory(self.workspace) or self.workspace)
                if found := await liveliest(
                    api, here, running_anywhere=anywhere, idle_anywhere=anywhere and not is_ours
                ):
                    return found
        wanted = target if isinstance(target, New) else New()
        made = await api.create_session(
            str(await self._place(wanted.workspace or self.workspace)), wanted.mode
        )
        if attachment := self._launch.attachment:
            await ensure_permission(api, made, attachment.permission, self._words)
        if wanted.is_rewind:
            limits = await limits_of(api, self.document.session)
            await ensure_permission(api, made, limits.permission, self._words)
            await keep_within(api, made, limits, self._words)
        return made

    async def _moved(self, api: Api, session_id: str, workspace: Path) -> str:
        began_in = await directory_of(api, session_id)
        if not began_in or is_same_directory(began_in, workspace):
            return session_id
        copy = await copy_into(api, session_id, workspace, self._words)
        self._window.notify(
            self._words("session.moved", old=home_relative(began_in), new=home_relative(workspace))
        )
        return copy

    async def _enter_directory(self, api: Api, directory: str) -> None:
        if directory == self._entered:
            return
        self._entered = directory
        if await self._link.host.directory(Path(directory)) is None:
            self._window.notify(self.explain_missing(directory), Level.ERROR)
        if names := await api.enter_directory(directory):
            self._window.notify(self._words("session.dotenv_left_out", names=", ".join(names)))
        self.on_directory()

    def explain_missing(self, directory: Path | str) -> str:
        return self._words(
            "session.directory_gone", path=home_relative(directory), id=self.document.session.id
        )

    async def _place(self, workspace: Path) -> Path:
        """DSH would create a missing directory."""
        if (found := await self._link.host.directory(workspace)) is None:
            raise Refused("workspace", self._words("exit.no_directory", path=workspace))
        return Path(found)

    async def _make_ready(self, api: Api, conversation: Conversation) -> None:
        if conversation.access is not Access.WRITABLE:
            self._outbox.return_unsent()
        else:
            try:
                await ensure_permission(api, conversation.id, self._permission_owed, self._words)
                if self._flags_pending:
                    await apply_flags(api, self._launch, conversation.id, self._words)
            except Refused as error:
                raise Fatal(self._words("error.dsh", cause=error)) from error
            self._flags_pending, self._permission_owed = False, ""
            if self._target is None:
                self._outbox.open(api, conversation.id)
        self._window.changed()

    async def _preload(self, api: Api, conversation: Conversation) -> None:
        with contextlib.suppress(Disconnected):
            while conversation is self.current and len(conversation.document.entries) < PRELOADED_ENTRIES:
                before = conversation.document.window.first_seq
                await conversation.load_older(api)
                if conversation.document.window.first_seq == before:
                    return

    @contextlib.contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except Refused as error:
            self._window.notify(self._words("error.dsh", cause=error), Level.ERROR)

    def _explain(self, error: Refused, target: Target) -> str:
        match target:
            case Existing(session_id) if error.code == NOT_FOUND:
                return self._words("session.unknown", id=session_id)
            case Existing(workspace=Path()) if error.code in (NO_PLUGIN, "background", "bridge"):
                return self._words("session.not_moved", cause=error)
            case Existing(session_id):
                return self._words("session.unreadable", id=session_id, cause=error)
            case Fork() if error.code == "session/fork-unavailable":
                return self._words("session.nothing_to_fork")
        return self._words("session.not_started", cause=error)


def _name_of(document: ViewDocument) -> str:
    first = next((entry.text for entry in document.entries if isinstance(entry, UserEntry)), "")
    return one_line(document.session.title or first, 80)
