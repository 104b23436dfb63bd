"""One window's control layer, put together, and what happens as its session opens and runs."""

import asyncio
import contextlib
from dataclasses import dataclass

from dsh_tui.config.keymaps import Keymap
from dsh_tui.config.paths import Paths, home_relative
from dsh_tui.config.settings import Settings
from dsh_tui.control.actions import Actions
from dsh_tui.control.commands import Commands, parse_command
from dsh_tui.control.conversation import Conversation
from dsh_tui.control.decisions import Decisions
from dsh_tui.control.deck import Deck
from dsh_tui.control.git import branch_of
from dsh_tui.control.history import History, HistoryFile
from dsh_tui.control.jobs import Jobs
from dsh_tui.control.link import Link
from dsh_tui.control.onboarding import Onboarding
from dsh_tui.control.outbox import Outbox
from dsh_tui.control.own_cards import OwnCards
from dsh_tui.control.pages import Pages
from dsh_tui.control.picker import SessionPicker
from dsh_tui.control.ports import Field
from dsh_tui.control.sessions import Sessions
from dsh_tui.control.targets import Existing, Launch, New, Target, check_flags
from dsh_tui.control.window import Fatal, Window
from dsh_tui.document.document import ViewDocument
from dsh_tui.document.entries import Ending, Level
from dsh_tui.exits import Exit
from dsh_tui.projection.fold import Measured
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.errors import Disconnected, DshError, Refused
from dsh_tui.runtime.host import LocalHost
from dsh_tui.runtime.launch import TESTED_VERSION
from dsh_tui.runtime.values import Activity

LONGEST_MESSAGE = 4_000_000
_FINISH_SECONDS = 2.0


@dataclass(frozen=True, slots=True)
class Fields:
    draft: Field
    answer: Field
    """On a card."""
    query: Field
    """In the picker."""


@dataclass(frozen=True, slots=True)
class Setup:
    """Everything that a window is given from outside."""

    window: Window
    host: LocalHost
    launch: Launch
    settings: Settings
    keymap: Keymap
    paths: Paths
    warnings: tuple[str, ...] = ()


class Controller:
    def __init__(self, setup: Setup, fields: Fields) -> None:
        window = self.window = setup.window
        self.words = window.words
        self.setup, self.fields = setup, fields
        self.history = History(HistoryFile(setup.paths.history), self._history_failed)
        self.actions = Actions(setup.keymap, self._states)
        self.link = Link(window, setup.host, home_relative(setup.paths.log))
        self.outbox = Outbox(window, self.give_back)
        self.deck = Deck(window, fields.draft, fields.answer, self.give_back)
        self.ask = OwnCards(self.deck, self.words)
        timeout = setup.settings.approval_timeout
        self.decisions = Decisions(window, self.deck, timeout, self.outbox.steer_now, self.history.add)
        self.onboarding = Onboarding(window, self.deck, lambda: self.link.api)
        self.sessions = Sessions(window, self.link, self.outbox, setup.launch, self.give_back)
        self.commands = Commands(
            self.actions, self.words, lambda: one.commands if (one := self.sessions.current) else ()
        )
        self.pages = Pages(fields.query, window.changed)
        self.jobs = Jobs(window)
        self.working: frozenset[str] = frozenset()
        """The sessions and subagents whose agents are at work."""
        self.branch = ""
        self._was_working = False
        self._turn_over = asyncio.Event()
        self._checked = False
        self.sessions.on_document = self._document_changed
        self.sessions.on_opened = self._opened
        self.sessions.on_nothing_open = self.pick_session
        self.decisions.on_activity = self._activity
        self.outbox.on_unknown_command = self._unknown_command

    @property
    def document(self) -> ViewDocument:
        return self.sessions.document

    @property
    def is_busy(self) -> bool:
        return bool(self.outbox) or (self.document.turn.running and not self.sessions.is_read_only)

    def start(self) -> None:
        launch = self.setup.launch
        self.window.start(self.history.load())
        self.window.start(self.link.keep(self._serve))
        self.look_at_branch()
        for warning in self.setup.warnings:
            self.window.notify(warning, Level.WARNING)
        if launch.target is None:
            self.pick_session()
        if launch.prompt.strip():
            self.history.add(launch.prompt)
            self.outbox.send(launch.prompt)

    def wind_down(self) -> list[str]:
        """Save the words that never reached the agent to the history, and return them."""
        draft = "" if self.onboarding.wants(self.fields.draft.value) else self.fields.draft.value
        answer = "" if self.deck.is_writing_secret else self.fields.answer.value
        unsent = [text for text in (*self.outbox.texts(), answer, draft) if text.strip()]
        self.history.stop_browsing()
        for text in unsent:
            self.history.add(text)
        self.deck.discard()
        return unsent

    async def finish_turn(self) -> None:
        """Before DSH is ended: an interrupted reply is logged, and one that is cut off is not."""
        if self.link.api is None or self.sessions.is_read_only or not self.document.turn.running:
            return
        with contextlib.suppress(DshError, TimeoutError):
            async with asyncio.timeout(_FINISH_SECONDS):
                self._turn_over.clear()
                await self.link.api.cancel(self.document.session.id)
                await self._turn_over.wait()

    def give_back(self, text: str) -> None:
        if self.window.exit is None:
            self.fields.draft.put_in_front(text)
            self.window.changed()

    def submit(self, *, steer: bool = False) -> None:
        text = self.fields.draft.value
        if not text.strip():
            return
        if len(text) > LONGEST_MESSAGE:
            self.window.notify(
                self.words("error.too_long", size=len(text), limit=LONGEST_MESSAGE), Level.ERROR
            )
            return
        if self.onboarding.wants(text):
            self.fields.draft.set_value("")
            self.onboarding.store(text.strip())
            return
        name, arguments = parse_command(text) or ("", "")
        action = self.actions.for_command(name)
        if action and arguments:
            self.window.notify(self.words("command.no_arguments", name=name), Level.ERROR)
            return
        if self.sessions.current and self.sessions.is_read_only and not (action or self.sessions.is_opening):
            self.ask.explain_access(self.sessions.current, self.sessions.switch, asked_for=True)
            return
        self.history.stop_browsing()
        self.history.add(text)
        self.fields.draft.set_value("")
        if action:
            action.run()
        elif name:
            self.outbox.send(f"/{name} {arguments}".strip(), is_command=True)
        else:
            self.outbox.send(text, steer=steer)
            if self.deck.card and self.document.turn.running:
                self.window.flash(self.words("hint.card_still_waits"))

    def interrupt(self) -> None:
        if self.link.api is None and self.document.turn.running:
            self.window.flash(self.words("error.not_connected"))
        self.window.start(self.outbox.interrupt())

    def switch(self, target: Target) -> None:
        async def stop_and_switch() -> None:
            await self.outbox.interrupt()
            self.sessions.switch(target)

        if target == Existing(self.document.session.id) and not self.sessions.is_read_only:
            return
        if self.sessions.current and (self.is_busy or self._has_work_in_the_background()):
            self.ask.confirm("confirm.leave", "confirm.stop", lambda: self.window.start(stop_and_switch()))
        else:
            self.sessions.switch(target)

    def fork(self) -> None:
        if self.sessions.current is None:
            self.window.notify(self.words("session.nothing_to_fork"), Level.ERROR)
        else:
            self.switch(self.sessions.current.fork)

    def quit(self) -> None:
        self.window.leave(Exit())

    def pick_session(self) -> None:
        def choose(session_id: str) -> None:
            self.switch(Existing(session_id))
            self.pages.close()

        def closed() -> None:
            if self.sessions.current is None and not self.sessions.is_opening:
                self.sessions.switch(New())

        picker = SessionPicker(self.window, self.sessions.workspace, self.document.session.id, closed, choose)
        self.pages.open(picker)
        if self.link.api is not None:
            self.window.start(picker.load(self.link.api))

    def look_at_branch(self) -> None:
        async def look() -> None:
            self.branch = await branch_of(self.document.session.cwd or str(self.setup.launch.workspace))
            self.window.changed()

        self.window.start(look())

    def _has_work_in_the_background(self) -> bool:
        return bool(self.working) or any(job.is_running for job in self.jobs.background)

    def _states(self) -> set[str]:
        return {"busy" if self.is_busy else "idle", "empty" if self.fields.draft.is_empty else "draft"}

    async def _serve(self, api: Api) -> None:
        self.window.start(self.decisions.listen(api))
        self.working = frozenset()
        if isinstance(picker := self.pages.top, SessionPicker) and not picker.loaded:
            self.window.start(picker.load(api))
        elif self._checked:
            # What a page has loaded, or follows, belongs to the connection that was lost.
            self.pages.close_all()
        try:
            models = await self.onboarding.usable_models(api)
            if not self._checked:
                await check_flags(api, self.setup.launch, models, self.words)
                self._checked = True
                self.window.start(self._check_host())
        except Refused as error:
            raise Fatal(self.words("error.dsh", cause=error)) from error
        await self.sessions.serve(api)

    async def _check_host(self) -> None:
        host = self.setup.host
        if version := await host.untested_version():
            self.window.notify(
                self.words("host.untested", version=version, tested=TESTED_VERSION), Level.WARNING
            )
        with contextlib.suppress(Disconnected):
            if not await host.bridge.sandbox_usable(str(self.setup.launch.workspace)):
                self.window.notify(self.words("host.no_sandbox"), Level.WARNING)

    def _opened(self, conversation: Conversation) -> None:
        self.ask.explain_access(conversation, self.sessions.switch)
        self.look_at_branch()

    def _document_changed(self, document: ViewDocument) -> None:
        self.decisions.observe(document)
        self.commands.update(self.fields.draft.command_prefix)
        self.jobs.watch(self.link.api, self.sessions.current)
        working = document.turn.running or bool(document.unsettled)
        if self._was_working and not working:
            self._turn_over.set()
            if document.turn.ending in (Ending.FAILED, Ending.BLOCKED):
                # As after an interrupt, DSH keeps the queue without starting it.
                self.window.start(self.outbox.recall(document.session.waiting))
            self.look_at_branch()
            if self.sessions.current and self.link.api:
                self.window.start(_measure(self.link.api, self.sessions.current))
        self._was_working = working

    def _activity(self, news: Activity) -> None:
        self.working = self.working | {news.session_id} if news.running else self.working - {news.session_id}
        self.window.changed()

    def _unknown_command(self, line: str) -> None:
        self.window.notify(self.commands.unknown(line.split()[0].removeprefix("/")), Level.ERROR)

    def _history_failed(self, error: OSError) -> None:
        path = home_relative(self.setup.paths.history)
        self.window.notify(
            self.words("error.history", path=path, cause=error.strerror or error), Level.WARNING
        )


async def _measure(api: Api, conversation: Conversation) -> None:
    """A reply's usage says nothing of what a compaction has freed since."""
    with contextlib.suppress(Disconnected):
        if state := await api.state(conversation.id):
            conversation.apply(Measured(state.values))
