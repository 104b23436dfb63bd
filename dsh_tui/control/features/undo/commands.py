"""/undo, /rewind and /redo, up to the card."""

import contextlib
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial

from dsh_tui.checkpoints.limits import NotCovered
from dsh_tui.checkpoints.requests import (
    Counted,
    Coverage,
    FilesByMessage,
    Inspect,
    LastUndo,
    PastRestore,
    Plan,
    Preview,
    Subject,
)
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.chat.navigator import SubagentNavigator
from dsh_tui.control.connection.checkpoints import Checkpoints
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.actions import Action, Actions, Declined
from dsh_tui.control.core.draft import Draft
from dsh_tui.control.core.key_owner import IN_CHAT
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.undo import wording
from dsh_tui.control.features.undo.card import Proposal, UndoCard, Way
from dsh_tui.control.features.undo.going_back import GoingBack, Trip
from dsh_tui.control.pages.chooser import Chooser, Option, open_loading
from dsh_tui.control.pages.page import Pages
from dsh_tui.control.session.forking import fork_at
from dsh_tui.control.session.log import SessionLog
from dsh_tui.control.session.targets import Existing, Fork, Target
from dsh_tui.document.entries import UserEntry
from dsh_tui.runtime.api import Api

_QUOTED = 40
_LABELLED = 50


class UndoCommands:
    def __init__(
        self,
        services: Services,
        actions: Actions,
        connection: DshConnection,
        checkpoints: Checkpoints,
        current: CurrentSession,
        navigator: SubagentNavigator,
        draft: Draft,
        pages: Pages,
        dialogs: Dialogs,
        card: UndoCard,
        going_back: GoingBack,
    ) -> None:
        self._services = services
        self._words = services.words
        self._actions = actions
        self._connection = connection
        self._checkpoints = checkpoints
        self._current = current
        self._navigator = navigator
        self._draft = draft
        self._pages = pages
        self._dialogs = dialogs
        self._card = card
        self._going_back = going_back

    def actions(self) -> list[Action]:
        action = partial(Action, scope=IN_CHAT, waits_for_session=True, follows_undo=True)
        return [
            action("session.undo", partial(self._when_idle, self._undo), commands=("undo",)),
            action("session.redo", partial(self._when_idle, self._redo), commands=("redo",)),
            action("session.rewind", self._pick, lambda: self._current.document.turn.number, ("rewind",)),
        ]

    def _when_idle(self, work: Callable[[SessionLog], Awaitable[Proposal | None]]) -> None:
        """Files cannot be restored under an agent that is changing them."""
        session = self._current.session

        def begin(log: SessionLog, *, late: bool = False) -> None:
            self._services.flash(self._words("undo.looking"))
            # A digit that is typed ahead for the card comes back, and does not go to the agent.
            self._services.start(propose(log, self._draft.field.value, session.outbox.hold(), late=late))

        async def propose(
            log: SessionLog, typed: str, release: Callable[[str], object], *, late: bool
        ) -> None:
            try:
                proposal = None if await self._recovers_first(log) else await work(log)
            finally:
                release("")
                self._services.flash("")
            if proposal and session is self._current.session and not session.is_working:
                self._card.offer(proposal, late=late or self._draft.field.value != typed)

        async def stop_first(log: SessionLog) -> None:
            await session.outbox.interrupt()
            await self._services.until(lambda: not session.is_working)
            begin(log)

        async def go_on_when_idle(log: SessionLog) -> None:
            await self._services.until(
                lambda: not (self._current.is_busy and self._dialogs.is_asking("undo.busy"))
            )
            is_unanswered = self._dialogs.is_asking("undo.busy")
            self._dialogs.remove("undo.busy")
            if is_unanswered and log is self._current.log:
                # A digit may be on its way to the question, where it means something else.
                begin(log, late=True)

        if (log := session.log) is None:
            raise Declined(self._words("undo.nothing"))
        if not self._current.can_write():
            return
        self._pages.close_all()
        self._navigator.leave_children()
        if session.is_working or session.outbox.is_awaiting:
            self._dialogs.confirm(
                "undo.busy", "undo.stop", lambda: self._services.start(stop_first(log)), risky=True
            )
            self._services.start(go_on_when_idle(log))
        else:
            begin(log)

    async def _recovers_first(self, log: SessionLog) -> bool:
        with contextlib.suppress(NotCovered):
            coverage: Coverage = await self._checkpoints.ask(Inspect(log.document.session.root))
            if coverage.cut_off:
                self._going_back.offer_recovery(coverage.cut_off, late=False)
                return True
        return False

    async def _undo(self, log: SessionLog) -> Proposal:
        while (messages := log.document.last_turns_messages()) is None:
            await log.load_one_more(self._connection.require())
        if not messages:
            raise Declined(self._words("undo.nothing"))
        return await self._back_to(messages[0], log, "\n\n".join(message.text for message in messages))

    async def _back_to(self, message: UserEntry, log: SessionLog, draft: str = "") -> Proposal:
        async def fork(api: Api) -> Target:
            target = replace(await fork_at(api, log, message), draft=draft or message.text)
            return replace(target, is_undo=True) if isinstance(target, Fork) else target

        later = [one for one in log.document.messages() if one.seq >= message.seq]
        subject = Subject(tuple(one.message_id for one in later))
        plan = await self._plan(log, subject)
        start = self._going_back.start
        ways = [
            Way("undo.both", lambda keys: start(Trip(subject, plan, keys, fork))),
            Way(
                "undo.conversation",
                lambda _: start(Trip(subject, plan, frozenset(), fork, wants_files=False)),
            ),
            Way("undo.files", lambda keys: start(Trip(subject, plan, keys)), needs_files=True),
        ]
        text = wording.start_of(message.text, _QUOTED)
        title = self._words("undo.title", text=text)
        if later[1:]:
            title = self._words("undo.title_and_later", text=text, count=len(later) - 1)
        return Proposal(title, plan, ways, self._notes(plan))

    async def _redo(self, log: SessionLog) -> Proposal | None:
        session = log.document.session
        past: PastRestore | None = await self._checkpoints.ask(LastUndo(session.root, log.id))
        if past is None:
            raise Declined(self._words("undo.nothing_to_redo"))

        async def original(_: Api) -> Target:
            return Existing(past.session)

        subject = Subject(restore=past.id)
        plan = await self._plan(log, subject)
        moves = past.session != log.id

        def go(keys: frozenset[str]) -> None:
            self._going_back.start(Trip(subject, plan, keys, original if moves else None))

        has_gone_on = moves and any(message.time > session.created for message in log.document.messages())
        if not (has_gone_on or plan.gaps or any(file.hold for file in plan.files)):
            go(plan.safe_keys)
            return None
        notes = [self._words("undo.has_gone_on")] if has_gone_on else []
        return Proposal(
            self._words("undo.redo_title"), plan, [Way("undo.redo", go)], [*notes, *self._notes(plan)]
        )

    async def _plan(self, log: SessionLog, subject: Subject) -> Plan:
        """The conversation can go back even if no file can."""
        try:
            plan: Plan = await self._checkpoints.ask(Preview(log.document.session.root, subject))
        except NotCovered as error:
            return Plan(gaps=(error.gap,))
        return plan

    def _notes(self, plan: Plan) -> list[str]:
        words = self._words
        notes = [words("undo.gap", why=words.explain(gap.problem)) for gap in plan.gaps]
        if not (plan.files or plan.gaps):
            notes.append(words("undo.no_files"))
        if plan.has_commands:
            notes.append(words("undo.never"))
        if self._current.session.jobs.any_running:
            notes.append(words("undo.jobs_run"))
        return notes

    def _pick(self) -> None:
        async def load(api: Api) -> list[Option]:
            if log := self._current.log:
                await log.load_all(api)
            document = self._current.document
            if not (messages := document.messages()):
                raise Declined(self._words("undo.nothing"))
            files: dict[str, tuple[Counted, ...]] = {}
            with contextlib.suppress(NotCovered):
                ids = tuple(message.message_id for message in messages)
                files = await self._checkpoints.ask(FilesByMessage(document.session.root, ids))
            return [self._option(one, files.get(one.message_id, ())) for one in reversed(messages)]

        if self._current.is_read_only:
            # Its files are another process's business, or long out of date.
            self._actions.run("session.fork")
            return
        self._navigator.leave_children()
        page = Chooser(self._pages, "undo.rewind_title", note="undo.rewind_note", filtered=True)
        open_loading(page, load, self._services, self._connection, self._pages)

    def _option(self, message: UserEntry, files: Sequence[Counted]) -> Option:
        return Option(
            wording.start_of(message.text, _LABELLED if files else 300),
            partial(self._when_idle, partial(self._back_to, message)),
            wording.names(files, self._current.document.session.root),
            wording.summary(files, self._words) if files else "",
            hidden=message.text[:300],
        )
