"""One window's control layer, put together, and what happens as its session opens and runs."""

import contextlib
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from dsh_tui.config.paths import Paths, home_relative
from dsh_tui.config.settings import Settings
from dsh_tui.control.actions import Actions
from dsh_tui.control.attachments import Attachments
from dsh_tui.control.commands import Commands
from dsh_tui.control.conversation import Access, Conversation
from dsh_tui.control.decisions import Decisions
from dsh_tui.control.deck import Deck
from dsh_tui.control.fleet_news import FleetNews
from dsh_tui.control.git import branch_of
from dsh_tui.control.history import History, HistoryFile
from dsh_tui.control.hosting import mark_background, offer_to_attach, share_tools
from dsh_tui.control.jobs import Jobs
from dsh_tui.control.leaving import Leaving
from dsh_tui.control.link import Link
from dsh_tui.control.menu import Menu
from dsh_tui.control.onboarding import Onboarding
from dsh_tui.control.outbox import Outbox, Step
from dsh_tui.control.own_cards import OwnCards
from dsh_tui.control.pages import Pages
from dsh_tui.control.parked import Parked
from dsh_tui.control.picker import SessionPicker
from dsh_tui.control.ports import Desk, Field, Sheet
from dsh_tui.control.preferences import Preferences
from dsh_tui.control.remotes import Remotes
from dsh_tui.control.sessions import Sessions
from dsh_tui.control.shell import LocalShell
from dsh_tui.control.subagents import Subagents
from dsh_tui.control.tabs import Tabs
from dsh_tui.control.targets import Existing, Launch, New, Target, check_flags
from dsh_tui.control.window import Fatal, Window
from dsh_tui.document.document import ViewDocument
from dsh_tui.document.entries import Ending, Level
from dsh_tui.exits import Exit
from dsh_tui.projection.fold import Measured
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.errors import Disconnected, DshError, Refused, Unavailable
from dsh_tui.runtime.host import Host
from dsh_tui.runtime.launch import TESTED_VERSION
from dsh_tui.runtime.values import Activity, ModelChoice, SessionRow
from dsh_tui.terminal.keeper import Keeper


@dataclass(frozen=True, slots=True)
class Fields:
    draft: Field
    answer: Field
    """On a card."""
    query: Field
    """In the picker."""
    document: Sheet


@dataclass(frozen=True, slots=True)
class Setup:
    """Everything that a window is given from outside."""

    window: Window
    host: Host
    launch: Launch
    preferences: Preferences
    paths: Paths
    environment: Mapping[str, str]


class Controller:
    def __init__(self, setup: Setup, fields: Fields, desk: Desk) -> None:
        window = self.window = setup.window
        self.words, self.preferences = window.words, setup.preferences
        self.setup, self.fields, self.desk = setup, fields, desk
        self.history = History(HistoryFile(setup.paths.history), self._history_failed)
        self.actions = Actions(self._states, lambda: self.tabs.has_keys, lambda: self.pages.takes_typing)
        self.link = Link(window, setup.host, home_relative(setup.paths.log), setup.launch.attachment)
        self.attachments = Attachments(
            window, fields.draft, setup.environment, lambda: self.document.session.image_limits
        )
        self.outbox = Outbox(window, self.give_back, self.attachments.of)
        self.shell = LocalShell(window, self.outbox, setup.environment)
        self.deck = Deck(window, fields.draft, fields.answer, self.give_back)
        self.pages = Pages(fields.query, window.changed, lambda: self.deck.is_modal)
        self.ask = OwnCards(self.deck, self.pages, self.words, self.history.add)
        self.decisions = Decisions(
            window, self.deck, lambda: self.settings.approval_timeout, self.outbox.steer_now, self.history.add
        )
        self.onboarding = Onboarding(window, self.deck, lambda: self.link.api)
        self.parked = Parked(window, self.link)
        self.sessions = Sessions(window, self.link, self.outbox, self.parked, setup.launch, self.give_back)
        self.commands = Commands(self.actions, self.words, lambda: self.sessions.current)
        self.menu = Menu(window, fields.draft, self.commands, self.link, self.sessions)
        self.jobs = Jobs(window)
        self.subagents = Subagents(window)
        # A run that leaves nothing behind could never find a kept terminal again.
        keeper = (
            None
            if setup.launch.demo or setup.launch.no_session
            else Keeper(setup.paths.state, setup.environment)
        )
        self.tabs: Tabs = Tabs(window, self.pages, self.deck, setup.environment, keeper)
        self.remotes = Remotes(window, setup.paths, setup.environment, self.deck, self.tabs)
        self.fleet_news = FleetNews(window, self.link, self.sessions, self.parked)
        self._tools = share_tools(self)
        self.leaving = Leaving(self)
        self.branch = ""
        self.parent_title: str | None = None
        """Of the session that the open one was forked from."""
        self._was_working = ""
        self._checked = False
        self.sessions.on_document = self._document_changed
        self.sessions.on_opened = self._opened
        self.sessions.on_nothing_open = self.pick_session
        self.sessions.has_jobs = lambda: any(job.is_running for job in self.jobs.background)
        self.decisions.on_activity = self._note_activity
        self.sessions.on_directory = self.onboarding.follow_change
        self.decisions.on_reconfigured = self.onboarding.follow_change
        self.parked.is_waiting = self.decisions.waits_in

    @property
    def document(self) -> ViewDocument:
        return self.sessions.document

    @property
    def settings(self) -> Settings:
        return self.preferences.settings

    @property
    def is_attached(self) -> bool:
        return self.setup.launch.attachment is not None

    @property
    def is_busy(self) -> bool:
        return bool(self.outbox) or self.is_working

    @property
    def is_working(self) -> bool:
        """The agent, or any of its subagents."""
        return (self.document.turn.running or self.working_subagents > 0) and not self.sessions.is_read_only

    @property
    def working_subagents(self) -> int:
        return len(self.subagents.ids & self.parked.working)

    @property
    def model(self) -> ModelChoice | None:
        """For the next request."""
        session, models = self.document.session, self.onboarding.models
        if not (models and models.groups):
            return None
        chosen = (
            ModelChoice(session.provider, session.model, session.effort) if session.model else models.default
        )
        model = models.find(chosen.provider, chosen.model)
        effort = chosen.reasoning_effort or (model.reasoning.default_effort if model else "")
        return ModelChoice(chosen.provider, chosen.model, effort)

    def start(self) -> None:
        launch = self.setup.launch
        self.preferences.start(self.actions)
        if launch.target is None:
            self.pick_session()
        if launch.prompt.strip():
            self.history.add(launch.prompt)
            self.outbox.send(launch.prompt)

    def connect(self) -> None:
        """Once the screen is painted, as the imports that these set off would hold that up."""
        if self.window.exit is None:
            self.window.start(self.leaving.recover())
            self.window.start(self.link.keep(self._serve))
            self.tabs.start()
            self.window.start(self.remotes.load())
            self.look_at_branch()

    def give_back(self, text: str) -> None:
        if text and self.window.exit is None:
            self.fields.draft.put_in_front(text)
            self.leaving.rescue.touch()
            self.window.changed()

    def change(self, line: str, step: Step, *, typed: bool = True, first: bool = False) -> None:
        """Change something about the session, such as its model."""
        if self.can_write(line * typed):
            self.outbox.perform(line, step, typed=typed, urgent=True, first=first)

    def in_turn(self, line: str, act: Callable[[], object]) -> None:
        """For what was typed ahead, and is meant for the session that will be open by then."""
        if self.sessions.is_switching or self.outbox.has_steps:
            self.outbox.defer(line, act)
        else:
            act()

    def can_write(self, typed: str = "") -> bool:
        """If not, say why, and put what was `typed` back."""
        if (session := self.sessions.current) and self.sessions.is_read_only and not self.sessions.is_opening:
            self.pages.close_all()
            self.give_back(typed)
            self.ask.explain_access(session, self.sessions.switch, asked_for=True)
            return False
        return True

    def has_the_files(self) -> bool:
        """If the agent's files are on another machine, or its directory is gone, say so."""
        if machine := self.sessions.machine:
            self.window.notify(self.words("attach.files_elsewhere", machine=machine))
            return False
        if not os.path.isdir(directory := self.sessions.directory):
            self.window.notify(self.sessions.explain_missing(directory), Level.ERROR)
            return False
        return True

    def interrupt(self) -> None:
        if self.link.api is None and self.is_working:
            self.window.flash(self.words("error.not_connected"))
        self.window.start(self.outbox.interrupt())

    def switch(self, target: Target) -> None:
        async def switch(*_: object) -> None:
            self.sessions.switch(target)

        if target == Existing(self.document.session.id) and not (
            self.sessions.is_read_only or self.sessions.is_opening
        ):
            return
        if (self.sessions.current or self.sessions.is_opening) and self.outbox.is_delivering:
            # What was typed before belongs to the session that it was typed in.
            self.outbox.perform(self.words("session.leaving"), switch, typed=False)
        else:
            self.sessions.switch(target)

    def pick_session(self, query: str = "") -> None:
        def choose(row: SessionRow) -> None:
            if row.id in picker.in_background:
                self.pages.close()
                self.leaving.quit(how=Exit(attach=row.id))
                return
            self.switch(Existing(row.id, row.parent if row.subagent else ""))
            self.pages.close()

        def closed() -> None:
            if self.sessions.current is None and not self.sessions.is_opening:
                self.sessions.switch(New())

        picker = SessionPicker(
            self.window, self.link, self.sessions.workspace, self.document.session.id, closed, choose
        )
        picker.filter(query)
        self.window.start(mark_background(self, picker))
        self.pages.open(picker)

    def look_at_branch(self) -> None:
        async def look() -> None:
            self.branch = await branch_of(str(self.sessions.directory))
            self.window.changed()

        if not self.sessions.machine:
            self.window.start(look())

    def _states(self) -> set[str]:
        in_composer = not (self.pages.takes_typing or self.deck.is_writing)
        return {
            "busy" if self.is_busy else "idle",
            "empty" if in_composer and self.fields.draft.is_empty else "draft",
        }

    async def _serve(self, api: Api) -> None:
        self.window.start(self.decisions.listen(api))
        if self._checked and self.pages.last and self.pages.last.needs_dsh:
            self.pages.close_all()
        try:
            if self._tools:
                await self._tools.offer()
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
        if attachment := self.setup.launch.attachment:
            self.window.notify(self.words("attach.foreign" if attachment.is_foreign else "attach.ours"))
        with contextlib.suppress(Disconnected, Unavailable):
            if not await host.bridge.sandbox_usable(await host.directory(self.setup.launch.workspace) or "/"):
                self.window.notify(self.words("host.no_sandbox"), Level.WARNING)

    def _note_activity(self, news: Activity) -> None:
        self.parked.note(news)
        session, api = self.sessions.current, self.link.api
        if session and api and news.running and news.session_id not in (session.id, *self.subagents.ids):
            self.subagents.look_up(api, session.id)

    def _opened(self, conversation: Conversation) -> None:
        if self.link.api:
            self.subagents.look_up(self.link.api, conversation.id)
        self.leaving.return_queued()
        self.ask.explain_access(conversation, self.sessions.switch)
        self.look_at_branch()
        self.fleet_news.session_opened()
        if conversation.access is Access.HELD:
            self.window.start(offer_to_attach(self, conversation))
        self.parent_title = None
        if conversation.document.session.parent:
            self.window.start(self._name_parent(conversation))

    async def _name_parent(self, conversation: Conversation) -> None:
        state = None
        with contextlib.suppress(DshError):
            state = await (await self.link.connected()).state(conversation.document.session.parent)
        if conversation is self.sessions.current:
            self.parent_title = state.title if state else ""
            self.window.changed()

    def _document_changed(self, document: ViewDocument) -> None:
        self.decisions.observe(document)
        self.menu.update()
        self.leaving.note_queue()
        self.jobs.watch(self.link.api, self.sessions.current)
        working = document.turn.running or bool(document.unsettled)
        if self._was_working and self._was_working == document.session.id and not working:
            if document.turn.ending in (Ending.FAILED, Ending.BLOCKED):
                # As after an interrupt, DSH keeps the queue without starting it.
                self.window.start(self.outbox.recall(document.session.waiting))
            self.look_at_branch()
            if self.sessions.current and self.link.api:
                self.window.start(_measure(self.link.api, self.sessions.current))
        self._was_working = document.session.id if working else ""

    def _history_failed(self, error: OSError) -> None:
        path = home_relative(self.setup.paths.history)
        self.window.notify(
            self.words("error.history", path=path, cause=error.strerror or error), Level.WARNING
        )


async def _measure(api: Api, conversation: Conversation) -> None:
    """A reply's usage says nothing of what a compaction has freed since, and a turn can add a skill."""
    with contextlib.suppress(Disconnected):
        if state := await api.state(conversation.id):
            conversation.apply(Measured(state.values))
        if conversation.access is Access.WRITABLE:
            await conversation.list_commands(api)
