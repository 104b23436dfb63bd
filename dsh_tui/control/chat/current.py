"""The session that a chat shows, and what commands can do with it."""

import os
from collections.abc import Callable
from pathlib import Path

from dsh_tui.config.paths import home_relative
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.chat.read_only import ReadOnlyCard
from dsh_tui.control.chat.switcher import SessionSwitcher
from dsh_tui.control.core.draft import Draft
from dsh_tui.control.core.services import Services
from dsh_tui.control.pages.page import Pages
from dsh_tui.control.session.live import LiveSession
from dsh_tui.control.session.log import SessionLog
from dsh_tui.control.session.outbox import Outbox, Step
from dsh_tui.control.session.targets import Existing, Latest, Launch, New, Target
from dsh_tui.document import ids
from dsh_tui.document.document import ViewDocument
from dsh_tui.document.entries import Level, UserEntry
from dsh_tui.signals import Signal


class CurrentSession:
    def __init__(
        self,
        services: Services,
        switcher: SessionSwitcher,
        draft: Draft,
        pages: Pages,
        dialogs: Dialogs,
        launch: Launch,
    ) -> None:
        self._services = services
        self._words = services.words
        self._switcher = switcher
        self._draft = draft
        self._pages = pages
        self.launch = launch
        self.read_only_card = ReadOnlyCard(services.words, dialogs, switcher.switch)
        self.changed = switcher.changed
        self.opened = switcher.opened
        self.wants_picking = Signal[[]]()
        """No session is open or on its way, so the person has to pick one."""
        self.goes_to_tab: Callable[[str], bool] = lambda _: False
        """If another chat shows that session, it brings that chat forward."""
        self.message_logged = Signal[[UserEntry]]()
        """One of the person's, while the session is shown."""
        self._seen: tuple[SessionLog | None, int] = (None, -1)
        switcher.changed.subscribe(self._look_for_messages)
        switcher.opened.subscribe(self.read_only_card.show)
        switcher.failed_to_open.subscribe(self.pick)

    @property
    def session(self) -> LiveSession:
        return self._switcher.session

    @property
    def log(self) -> SessionLog | None:
        """None until a session has opened."""
        return self.session.log

    @property
    def document(self) -> ViewDocument:
        return self.session.document

    @property
    def outbox(self) -> Outbox:
        return self.session.outbox

    @property
    def target(self) -> Target | None:
        """The session that is being opened, if one is."""
        return self._switcher.target

    @property
    def is_opening(self) -> bool:
        return self._switcher.target is not None

    @property
    def is_read_only(self) -> bool:
        return self.session.is_read_only

    @property
    def is_busy(self) -> bool:
        return bool(self.outbox) or self.session.is_working

    @property
    def machine(self) -> str:
        return self.launch.machine

    @property
    def workspace(self) -> Path:
        """Where a new session starts: where this one did."""
        return Path(self.document.session.root or self.launch.workspace)

    @property
    def directory(self) -> Path:
        """Where the agent works now, or if that is on another machine, where we were started."""
        return Path.cwd() if self.machine else self.agents_directory

    @property
    def is_over_ssh(self) -> bool:
        """The agent's files are on another machine, whose background host can be asked about them."""
        return bool(self.launch.attachment and self.launch.attachment.over_ssh)

    @property
    def agents_directory(self) -> Path:
        """On whichever machine that is."""
        return Path(self.document.session.cwd or self.launch.workspace)

    def pick(self) -> None:
        if self.wants_picking.has_listeners:
            self.wants_picking.emit()
        else:
            self._switcher.switch(New())

    def switch(self, target: Target) -> None:
        async def switch(*_: object) -> None:
            self._switcher.switch(target)

        if isinstance(target, Existing) and self.goes_to_tab(target.session_id):
            return
        if target == Existing(self.session.id) and not (self.is_read_only or self.is_opening):
            return
        if (self.log or self.is_opening) and self.outbox.is_delivering:
            # What was typed before belongs to the session that it was typed in.
            self.outbox.perform(self._words("session.leaving"), switch, typed=False)
        else:
            self._switcher.switch(target)

    def switch_in_step(self, target: Target) -> None:
        """From a step of the outbox. What was typed behind that step goes to the new session."""
        if not (isinstance(target, Existing) and self.goes_to_tab(target.session_id)):
            self._switcher.switch(target)

    def change(self, line: str, step: Step, *, typed: bool = True, first: bool = False) -> None:
        """Change something about the session, such as its model."""
        if self.can_write(line if typed else ""):
            self.outbox.perform(line, step, typed=typed, urgent=True, first=first)

    def in_turn(self, line: str, act: Callable[[], object]) -> None:
        """For what was typed ahead, and is meant for the session that will be open by then."""
        if self._may_change_directory() or self.outbox.has_steps:
            self.outbox.defer(line, act)
        else:
            act()

    def can_write(self, typed: str = "") -> bool:
        """If not, say why, and put what was `typed` back."""
        if self.log and self.is_read_only and not self.is_opening:
            self._pages.close_all()
            self._draft.restore(typed)
            self.read_only_card.show(self.log, asked_for=True)
            return False
        return True

    def has_the_files(self) -> bool:
        """If the agent's files are on another machine, or its directory is gone, say so."""
        if self.machine:
            self._services.notify(self._words("attach.files_elsewhere", machine=self.machine))
            return False
        if not os.path.isdir(self.directory):
            self._services.notify(self.explain_missing(self.directory), Level.ERROR)
            return False
        return True

    def explain_missing(self, directory: Path | str) -> str:
        return self._words("session.directory_gone", path=home_relative(directory), id=self.session.id)

    def _look_for_messages(self) -> None:
        log, seq = self._seen
        last_seq = self.document.window.last_seq
        self._seen = (self.log, last_seq)
        for at in range(seq + 1, last_seq + 1) if log is self.log else ():
            if message := self.document.entries.find(ids.user(at), UserEntry):
                self.message_logged.emit(message)

    def _may_change_directory(self) -> bool:
        target = self._switcher.target
        is_first = target is self.launch.target and isinstance(target, New | Latest) and self.log is None
        return target is not None and not is_first
