"""Which session a chat shows: opening it, changing to another, and opening it again after a fault."""

import asyncio
import contextlib
from collections.abc import Callable

from dsh_tui.control.chat.resolver import TargetResolver
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.draft import Draft
from dsh_tui.control.core.services import Fatal, Services
from dsh_tui.control.session.live import LiveSession
from dsh_tui.control.session.log import Access, SessionLog
from dsh_tui.control.session.session_set import SessionSet
from dsh_tui.control.session.targets import (
    Existing,
    Fork,
    Launch,
    New,
    Target,
    apply_flags,
    ensure_permission,
)
from dsh_tui.document.document import ViewDocument
from dsh_tui.document.entries import Level
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.errors import Disconnected, Refused
from dsh_tui.signals import Signal

# Enough for the 500 lines that are printed on exit.
PRELOADED_ENTRIES = 500


class SessionSwitcher:
    """`session` is never None: a blank one stands in until the first has opened."""

    def __init__(
        self,
        services: Services,
        connection: DshConnection,
        sessions: SessionSet,
        draft: Draft,
        launch: Launch,
    ) -> None:
        self._services = services
        self._words = services.words
        self._connection = connection
        self._sessions = sessions
        self._draft = draft
        self._launch = launch
        self._resolver = TargetResolver(services, connection.backend, launch)
        self._asked = asyncio.Event()
        self._flags_pending = True
        self._subscriptions: list[Callable[[], None]] = []
        self.target = launch.target
        """The session that is being opened, if one is."""
        self.session = sessions.blank()
        self.changed = Signal[[]]()
        """The session's document or its decisions, or which session it is."""
        self.turn_ended = Signal[[]]()
        self.opened = Signal[[SessionLog]]()
        """Also after a restart of DSH."""
        self.failed_to_open = Signal[[]]()
        """With no other session to stay on."""
        self._show(self.session)

    def switch(self, target: Target) -> None:
        """Messages sent from now on wait for that session."""
        self.session.outbox.close()
        self.target = target
        self._asked.set()
        self._services.changed()

    def reopen(self, target: Target) -> None:
        """As in any chat, the command line's flags are for new sessions only."""
        self._flags_pending = isinstance(target, New)
        self.switch(target)

    def close(self) -> None:
        """Until `reopen`, it shows none."""
        previous = self.session
        carries_on = self._may_carry_on(previous)
        self.target = None
        previous.outbox.return_unsent()
        previous.outbox.abandon(carries_on=carries_on)
        previous.outbox.close()
        self._show(self._sessions.blank())
        self.changed.emit()
        self._services.start(self._leave(previous, carries_on=carries_on))

    async def serve(self, api: Api) -> None:
        """Keep the wanted session open on this connection, until cancelled."""
        try:
            await self._follow_again(api)
            while True:
                self._asked.clear()
                if (target := self.target) is not None:
                    await self._open(api, target)
                    if self.target is not target:
                        continue
                    self.target = None
                if self.session.log is not None:
                    await self._make_ready(api)
                await self._asked.wait()
        finally:
            self.session.disconnect()
            self.changed.emit()

    def _show(self, session: LiveSession) -> None:
        for unsubscribe in self._subscriptions:
            unsubscribe()
        self.session = session
        self._subscriptions = [
            session.changed.subscribe(self.changed.emit),
            session.decisions.changed.subscribe(self.changed.emit),
            session.turn_ended.subscribe(self.turn_ended.emit),
            session.outbox.returned.subscribe(self._draft.restore),
        ]

    async def _follow_again(self, api: Api) -> None:
        session = self.session
        if session.log is None:
            return
        try:
            await self._connection.hold(session.id)
            if await session.follow_again(api, self._connection.backend.starts):
                self.opened.emit(session.log)
        except Refused as error:
            self._services.notify(self._resolver.explain(error, Existing(session.id)), Level.ERROR)
            session.outbox.abandon()
            session.outbox.return_unsent()
            self.target = self.target or New()

    async def _open(self, api: Api, target: Target) -> None:
        previous = self.session
        try:
            session = await self._follow(api, target)
        except Refused as error:
            if previous.log is None and target is self._launch.target:
                raise Fatal(self._resolver.explain(error, target)) from error
            self._services.notify(self._resolver.explain(error, target), Level.ERROR)
            previous.outbox.return_unsent()
            if previous.log is None:
                self.failed_to_open.emit()
            return
        assert session.log is not None
        if session is not previous:
            if previous.log is not None and not isinstance(target, Fork):
                self._flags_pending = isinstance(target, New) and not (target.is_rewind or target.permission)
            await self._change_to(session)
        elif session.log.access is Access.HELD:
            self._services.flash(self._words("read_only.still_held"))
        if isinstance(target, Fork) and not target.is_undo:
            self._services.notify(self._words("session.forked"))
        queued = [one.text for one in session.document.session.waiting]
        if isinstance(target, Fork) and target.is_undo:
            # What waited at the cut was read or taken back afterwards, and is undone too.
            for one in session.document.session.waiting:
                await api.unqueue(session.id, one.id)
            queued = []
        else:
            await session.recover_words(api, ViewDocument())
        if isinstance(target, New | Fork) and target.draft not in queued:
            self._draft.restore(target.draft)
        self.opened.emit(session.log)
        self._services.start(self._preload(api, session.log))

    async def _follow(self, api: Api, target: Target) -> LiveSession:
        session_id = await self._resolver.resolve(api, target, self.session.document.session)
        is_another = session_id != self.session.id
        session = await self._sessions.hold(session_id) if is_another else self.session
        try:
            await self._connection.hold(session_id)
            await session.follow(
                api,
                self._connection.backend.starts,
                parent=target.parent if isinstance(target, Existing) else "",
                just_made=isinstance(target, New | Fork),
            )
        except BaseException:
            if is_another:
                self._sessions.forget(session_id)
            raise
        return session

    async def _change_to(self, session: LiveSession) -> None:
        previous = self.session
        carries_on = self._may_carry_on(previous)
        previous.outbox.abandon(carries_on=carries_on)
        self._show(session)
        previous.hand_over(session)
        self.changed.emit()
        self._services.changed()
        await self._leave(previous, carries_on=carries_on)

    def _may_carry_on(self, session: LiveSession) -> bool:
        # An agent that is not known yet may be one of its subagents.
        may_have_work = session.has_or_expects_work or bool(self._sessions.working.ids)
        return may_have_work and not session.is_read_only

    async def _leave(self, previous: LiveSession, *, carries_on: bool) -> None:
        if (log := previous.log) is None:
            return
        previous.stop_following()
        if log.access is Access.SUBAGENT:
            self._sessions.forget(previous.id)
            return
        try:
            await self._sessions.leave(previous.id, carries_on=carries_on)
        except Refused as error:
            self._services.notify(self._words("error.dsh", cause=error), Level.ERROR)

    async def _make_ready(self, api: Api) -> None:
        session = self.session
        if session.is_read_only:
            session.outbox.return_unsent()
        else:
            try:
                await ensure_permission(api, session.id, session.permission_owed, self._words)
                if self._flags_pending:
                    await apply_flags(api, self._launch, session.id, self._words)
            except Refused as error:
                raise Fatal(self._words("error.dsh", cause=error)) from error
            self._flags_pending = False
            session.permission_owed = ""
            if self.target is None:
                session.outbox.open(api, session.id)
        self._services.changed()

    async def _preload(self, api: Api, log: SessionLog) -> None:
        with contextlib.suppress(Disconnected):
            while log is self.session.log and len(log.document.entries) < PRELOADED_ENTRIES:
                before = log.document.window.first_seq
                await log.load_older(api)
                if log.document.window.first_seq == before:
                    return
