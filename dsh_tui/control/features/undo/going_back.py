"""Carrying out an undo or a redo: the files, then the conversation, and then telling the agent."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from dsh_tui.checkpoints.asking import RESTORED_KIND, news_of_kept, news_of_restore
from dsh_tui.checkpoints.limits import NotCovered
from dsh_tui.checkpoints.requests import GoOnIn, PastRestore, Plan, Recover, Restore, Restored, Subject
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.connection.checkpoints import Checkpoints
from dsh_tui.control.core.actions import Declined
from dsh_tui.control.core.draft import Draft
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.undo import wording
from dsh_tui.control.session.targets import Fork, New, Target
from dsh_tui.document.entries import Level
from dsh_tui.runtime.api import Api
from dsh_tui.signals import Signal

_RECOVERY = "undo.cut_off"


@dataclass(frozen=True, slots=True)
class Trip:
    subject: Subject
    plan: Plan
    keys: frozenset[str]
    """Of the files to change."""
    destination: Callable[[Api], Awaitable[Target]] | None = None
    """None leaves the conversation as it is."""
    wants_files: bool = True

    @property
    def is_redo(self) -> bool:
        return bool(self.subject.restore)


class GoingBack:
    """Each is a step in the outbox, so a message that is typed meanwhile finds it done."""

    def __init__(
        self,
        services: Services,
        checkpoints: Checkpoints,
        current: CurrentSession,
        draft: Draft,
        dialogs: Dialogs,
    ) -> None:
        self._services = services
        self._words = services.words
        self._checkpoints = checkpoints
        self._current = current
        self._draft = draft
        self._dialogs = dialogs
        self.restored = Signal[[]]()

    def start(self, trip: Trip) -> None:
        self._perform("/redo" if trip.is_redo else "/undo", partial(self._go, trip))

    def offer_recovery(self, cut_off: PastRestore, *, late: bool = True) -> None:
        directory = self._current.document.session.root

        def recover(*, finish: bool) -> None:
            self._perform("/undo", partial(self._recover, Recover(directory, cut_off.id, finish)))

        choices = [
            self._dialogs.choice(_RECOVERY, "undo.finish", partial(recover, finish=True)),
            self._dialogs.choice(_RECOVERY, "undo.take_back", partial(recover, finish=False)),
        ]
        text = self._words("undo.cut_off_text", count=cut_off.files)
        self._dialogs.offer(_RECOVERY, _RECOVERY, choices, text, late=late)

    def _perform(self, name: str, work: Callable[[Api, str], Awaitable[None]]) -> None:
        async def step(api: Api, session_id: str) -> None:
            # Esc must not part the files from the conversation.
            doing = asyncio.ensure_future(work(api, session_id))
            while not doing.done():
                try:
                    await asyncio.wait([doing])
                except asyncio.CancelledError:
                    if self._services.exit is not None:
                        doing.cancel()
                        raise
            try:
                doing.result()
            except NotCovered as error:
                raise Declined(self._words("undo.failed", why=self._words.explain(error.problem))) from error

        self._current.outbox.perform(name, step, typed=False, first=True)

    async def _go(self, trip: Trip, api: Api, session_id: str) -> None:
        directory = self._current.document.session.root
        target = await trip.destination(api) if trip.destination else None
        try:
            restored = await self._checkpoints.ask(Restore(directory, trip.subject, session_id, trip.keys))
        except NotCovered:
            if trip.keys:
                raise
            restored = Restored()
        if not trip.keys:
            restored = Restored(restored.id, left=trip.plan.files)
        arrive = partial(self._arrive, trip, restored, directory, session_id)
        if target is None:
            await arrive(api, session_id)
            return

        def when_open() -> None:
            if not self._current.is_opening:
                unsubscribe()
                self._perform("/undo", arrive)

        self._draft.drop_undone()
        self._draft.undone = target.draft if isinstance(target, New | Fork) else ""
        self._current.switch_in_step(target)
        unsubscribe = self._services.state_changed.subscribe(when_open)

    async def _arrive(
        self, trip: Trip, restored: Restored, directory: str, left_id: str, api: Api, session_id: str
    ) -> None:
        """If the other session did not open, this is the one that was to be left."""
        has_moved = session_id != left_id
        news = ""
        if not has_moved:
            news = news_of_restore(restored.done, is_redo=trip.is_redo)
        elif not trip.is_redo:
            news = news_of_kept(restored.left)
            with contextlib.suppress(NotCovered):
                await self._checkpoints.ask(GoOnIn(directory, restored.id, session_id))
        if news:
            await api.inform(session_id, RESTORED_KIND, news)
        words = self._words
        lead = "undo.files_only_done"
        if trip.is_redo:
            lead = "undo.redone"
        elif has_moved:
            lead = "undo.done" if trip.keys or not trip.plan.files else "undo.conversation_only_done"
        sentences = [words(lead), *wording.outcome(restored, directory, words)]
        if restored.id and not trip.is_redo:
            sentences.append(words("undo.way_back"))
        self._services.notify(
            " ".join(sentences), Level.WARNING if restored.left and trip.wants_files else Level.INFO
        )
        self.restored.emit()

    async def _recover(self, request: Recover, api: Api, session_id: str) -> None:
        restored: Restored = await self._checkpoints.ask(request)
        if request.finish and restored.done:
            await api.inform(session_id, RESTORED_KIND, news_of_restore(restored.done))
        sentences = wording.outcome(restored, request.directory, self._words)
        self._services.notify(" ".join(sentences) or self._words("undo.no_files"))
        self.restored.emit()
