"""The review: one scope's changes, kept up with the files while the person reads."""

import asyncio
from collections.abc import Callable, Mapping, Sequence

from msgspec.structs import replace

from dsh_tui.config.files import Explained
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.core.interfaces import Alarm
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.review.changes import ChangeSet, Position
from dsh_tui.control.features.review.file import ReviewedFile
from dsh_tui.control.features.review.notes import Notebook
from dsh_tui.control.features.review.source import Source
from dsh_tui.control.pages.page import TO_THE_END, Note, Page, Verb
from dsh_tui.document.entries import Level
from dsh_tui.review.file_diff import FileDiff
from dsh_tui.review.requests import RECORDED, FileText, Listing, ReadFiles, Scope, ScopeKind, Status

_REFRESH_SECONDS = 2.0
_SHARE_OF_TIME = 0.2
"""Listing may take this much of it, while the agent works."""
_READ_AT_ONCE = 4
_READ_AHEAD = 2
_KEPT_AROUND = 12


class ReviewPage(Page):
    """It lists the scope, and reads only the files near what is in sight."""

    kind = "review"
    needs_dsh = False
    takes_letters = True

    def __init__(
        self, services: Services, source: Source, current: CurrentSession, notebook: Notebook, scope: Scope
    ) -> None:
        super().__init__()
        self._services = services
        self._current = current
        self._listing_task: asyncio.Task[None] | None = None
        self._reading_task: asyncio.Task[None] | None = None
        self._is_listing_stale = False
        self._is_listing = True
        self._is_closed = False
        self._work_as_of: object = None
        self._looked: int | None = None
        self._timer = Alarm(services.clock, self.refresh)
        self._in_sight = range(0)
        self.source = source
        self.notebook = notebook
        self.directory = source.directory
        self.scope = scope
        self.listing: Listing | None = None
        self.trouble: Note | None = None
        self.changes = ChangeSet(notebook)
        self.ignores_space = False
        self.sought = ""
        self.page_items = 10
        """How many fit on the screen."""
        self.scrolls = 0
        """It goes up when the cursor moves and the view is to move with it."""
        self.on_choose: Callable[[], object] = bool
        self.closing.subscribe(notebook.changed.subscribe(self._follow_notes))
        self.closing.subscribe(self._leave)
        self._listing_task = services.start(self._open())

    @property
    def scopes(self) -> list[Scope]:
        """Those that can be switched to."""
        kinds = [kind for kind in ScopeKind if kind is not ScopeKind.REF or self.scope.kind is kind]
        if self.listing and not self.listing.is_in_repository:
            kinds = [kind for kind in kinds if kind in RECORDED]
        if self._looked is None and self.scope.kind is not ScopeKind.NEW:
            kinds.remove(ScopeKind.NEW)
        return [self.scope if kind is self.scope.kind else Scope(kind) for kind in kinds]

    @property
    def verbs(self) -> Mapping[str, Verb]:
        return {
            "switch": Verb("", lambda: self._step_scope(1)),
            "switch_back": Verb("", lambda: self._step_scope(-1)),
            "toggle": Verb("", self.choose),
            "refresh": Verb("", self.refresh),
        }

    @property
    def can_choose(self) -> bool:
        return True

    @property
    def choose_hint(self) -> str:
        return ""

    def choose(self) -> None:
        self.on_choose()

    def move(self, rows: int) -> None:
        self.changes.move(rows)

    def move_pages(self, pages: int) -> None:
        self.scroll(pages * self.page_items)

    def scroll(self, items: int) -> None:
        self.changes.move(items)
        self.scrolls += 1

    def move_to(self, *, end: bool) -> None:
        self.changes.move(TO_THE_END if end else -TO_THE_END)

    def dismissed(self) -> bool:
        """A range or a search ends first."""
        is_needed = self.changes.anchor is not None or bool(self.sought)
        self.changes.anchor = None
        self.sought = ""
        return is_needed

    def show(self, scope: Scope) -> None:
        self.scope = scope
        self.trouble = None
        if self._listing_task:
            self._listing_task.cancel()
        self._listing_task = None
        self.refresh()

    def toggle_space(self) -> None:
        self.ignores_space = not self.ignores_space
        for file in self.changes.files:
            file.is_stale = True
        self.show(self.scope)

    def refresh(self) -> None:
        self._is_listing_stale = True
        if not self._is_closed and (self._listing_task is None or self._listing_task.done()):
            self._listing_task = self._services.start(self._list())

    async def refreshed(self) -> None:
        """Until the list and the cursor's file are as they are now."""
        self.refresh()
        await self._services.until(lambda: self.is_settled or self._is_closed)

    @property
    def is_settled(self) -> bool:
        file = self.changes.file
        return not self._is_listing_stale and not self._is_listing and not (file and file.needs_reading)

    def update(self) -> None:
        session = self._current.session
        work = (session.id, session.is_working, session.document.turn.tally.files, session.jobs.any_running)
        if work != self._work_as_of and self._work_as_of is not None:
            self.refresh()
        self._work_as_of = work
        self._read_on()

    def note_sight(self, files: range) -> None:
        self._in_sight = files
        self._read_on()

    async def read(self, files: Sequence[ReviewedFile]) -> None:
        entries = tuple(file.entry for file in files)
        ignores_space = self.ignores_space
        try:
            texts: Sequence[FileText] = await self.source.ask(
                ReadFiles(self.directory, entries, ignores_space)
            )
        except Explained:
            texts = [FileText(trouble="unreadable")] * len(files)
        diffs = await asyncio.to_thread(
            lambda: [None if one.trouble else FileDiff(one.patch) for one in texts]
        )
        for file, entry, text, diff in zip(files, entries, texts, diffs, strict=True):
            if (file.entry, self.ignores_space) == (entry, ignores_space):
                self.changes.fill(file, replace(text, patch=""), diff)
        self._services.changed()

    async def _open(self) -> None:
        await self.notebook.sync()
        self._looked = self.notebook.notes.looked
        self._is_listing_stale = True
        await self._list()

    async def _list(self) -> None:
        clock = self._services.clock
        began = clock.now()
        while self._is_listing_stale:
            self._is_listing_stale = False
            self._is_listing = True
            scope = (
                replace(self.scope, after=self._looked or 0)
                if self.scope.kind is ScopeKind.NEW
                else self.scope
            )
            try:
                listing = await self.source.list_changes(
                    self.directory, scope, ignores_space=self.ignores_space
                )
            except Explained as error:
                self.trouble = Note(self._services.words.explain(error.problem), Level.ERROR)
                listing = Listing(scope, is_in_repository=not self.listing or self.listing.is_in_repository)
                listing = replace(listing, mark=self.listing.mark if self.listing else self._looked or 0)
            else:
                self.trouble = None
            self._take(listing)
        self._is_listing = False
        self._services.changed()
        session = self._current.session
        if session.is_working or session.jobs.any_running:
            # A subagent or a running command changes files without a word in this log.
            self._timer.set(max(_REFRESH_SECONDS, (clock.now() - began) / _SHARE_OF_TIME))

    def _take(self, listing: Listing) -> None:
        is_another = self.listing is None or listing.scope.kind is not self.listing.scope.kind
        self.listing = listing
        self.scope = listing.scope
        changes = self.changes
        before = changes.file
        changes.show(listing.files)
        if is_another and changes.file is not before:
            changes.go_to(Position())
        for file in changes.files:
            file.is_stale |= file.entry.status is Status.UNCHANGED or bool(file.text and file.text.unstaged)
        self._read_on()

    def _follow_notes(self) -> None:
        if self.listing:
            self.changes.follow_notes()

    def _wanted(self) -> list[ReviewedFile]:
        """Nearest the cursor first."""
        files = self.changes.files
        at = self.changes.cursor.file
        sight = self._in_sight if at in self._in_sight else range(at, at + 1)
        near = range(max(0, sight.start - _READ_AHEAD), min(len(files), sight.stop + _READ_AHEAD))
        return [files[one] for one in sorted(near, key=lambda one: abs(one - at)) if files[one].needs_reading]

    def _read_on(self) -> None:
        async def read() -> None:
            while files := self._wanted():
                await self.read(files[:1] if files[0] is self.changes.file else files[:_READ_AT_ONCE])
            at = self.changes.cursor.file
            for number, file in enumerate(self.changes.files):
                if file.text and abs(number - at) > _KEPT_AROUND + len(self._in_sight):
                    self.changes.forget(file)

        if (self._reading_task is None or self._reading_task.done()) and self._wanted():
            self._reading_task = self._services.start(read())
            self.own(self._reading_task)

    def _step_scope(self, steps: int) -> None:
        scopes = self.scopes
        at = scopes.index(self.scope) if self.scope in scopes else 0
        self.show(scopes[(at + steps) % len(scopes)])

    def _leave(self) -> None:
        self._is_closed = True
        self._timer.cancel()
        if self._listing_task:
            self._listing_task.cancel()
        if self.listing:
            self.notebook.set_looked(self.listing.mark)
