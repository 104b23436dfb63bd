"""The list of instruction files, which follows the disk while it is open."""

import asyncio
import contextlib
import os
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from dsh_tui.config.files import Explained
from dsh_tui.config.paths import home_relative
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.cursor import ListCursor
from dsh_tui.control.core.external_editor import edit_file
from dsh_tui.control.core.history import History
from dsh_tui.control.core.interfaces import FileEditor, OuterTerminal
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.instructions.disk import Disk
from dsh_tui.control.features.instructions.draft import DraftPage
from dsh_tui.control.features.instructions.wording import name_of, rules_of
from dsh_tui.control.pages.chooser import Chooser, Option, open_loading
from dsh_tui.control.pages.page import Note, Page, Pages, Verb
from dsh_tui.control.window.unsent import UnsentWords
from dsh_tui.document.entries import Level
from dsh_tui.instructions.changing import (
    NotPlain,
    Original,
    Rename,
    Scope,
    renames_for,
    scope_of,
    switch_of,
)
from dsh_tui.instructions.requests import Follow, Link, Look, Open, RenameAll
from dsh_tui.instructions.rules import Rules
from dsh_tui.instructions.survey import File, Flaw, State, Survey
from dsh_tui.projection.instructions import Given, given_after, starts_afresh
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.errors import Disconnected, DshError
from dsh_tui.runtime.values import Frame

LOOK_SECONDS = 1.0


class InstructionList(Page):
    kind = "instructions"
    needs_dsh = False

    def __init__(
        self,
        services: Services,
        connection: DshConnection,
        current: CurrentSession,
        file_editor: FileEditor,
        history: History,
        pages: Pages,
        dialogs: Dialogs,
        unsent: UnsentWords,
        outer: OuterTerminal,
    ) -> None:
        super().__init__()
        self._services = services
        self._connection = connection
        self._current = current
        self._file_editor = file_editor
        self._history = history
        self._pages = pages
        self._dialogs = dialogs
        self._unsent = unsent
        self._outer = outer
        self._disk = Disk(services, connection, is_far=current.is_over_ssh)
        self._words = services.words
        self._rules: tuple[str, Rules] | None = None
        self._drafts: dict[Path, DraftPage] = {}
        self._turn = asyncio.Lock()
        self._read_log: tuple[str, int] = "", -1
        self._elsewhere: Path | None = None
        """Another workspace than the session's."""
        self.survey: Survey | None = None
        self.scope: Scope | None = None
        self.given = Given()
        self.note = Note()
        self._cursor = ListCursor[File](key=lambda file: file.path)

    def open(self, elsewhere: Path | None = None, *, creating: bool = False) -> None:
        self._pages.open(self)
        self._elsewhere = elsewhere
        self._rules = None
        self.survey = None
        self.note = Note()
        self.own(self._services.start(self._watch(creating)))
        self.own(self._services.start(self._watch_log()))

    @property
    def cursor(self) -> ListCursor[File]:
        return self._cursor

    @property
    def file(self) -> File | None:
        return self.cursor.item if self.survey else None

    @property
    def picked_up(self) -> list[str]:
        """From folders below, which DSH reads when the agent first touches a file there."""
        listed = [one.label for one in self.survey.files] if self.survey else []
        return [] if self._elsewhere else [label for label in self.given.labels if label not in listed]

    def has_draft(self, file: File) -> bool:
        return file.path in self._drafts and self._drafts[file.path].is_changed

    @property
    def can_choose(self) -> bool:
        return self.file is not None

    @property
    def choose_hint(self) -> str:
        return "verb.create" if self.file and self.file.state is State.MISSING else "verb.edit"

    @property
    def verbs(self) -> Mapping[str, Verb]:
        if (file := self.file) is None:
            return {}
        verbs = {
            "more": Verb("verb.scope", self._pick_scope),
            "switch": Verb("instructions.other_workspace", self._pick_workspace),
        }
        if file.state is not State.MISSING:
            verbs["toggle"] = Verb(
                "verb.resume" if file.state is State.PAUSED else "verb.pause", partial(self.switch, file)
            )
        if file.state is not State.MISSING and not self._disk.is_far:
            verbs["edit"] = Verb("verb.own_editor", partial(self._once_shown, file, self._edit_outside))
        return verbs

    def choose(self) -> None:
        if self.file:
            self._once_shown(self.file, self._edit)

    def switch(self, file: File) -> None:
        if self.has_draft(file):
            self._say("instructions.draft_first", Level.WARNING)
        elif file.state is not State.MISSING:
            self._rename([switch_of(file)])

    async def refresh(self) -> None:
        async with self._turn:
            mode = self._current.document.session.mode
            if self._rules is None or self._rules[0] != mode:
                self._rules = mode, await rules_of(await self._connection.connected(), mode)
            found = await self._disk.ask(
                Look(self._elsewhere or self._current.agents_directory, self._rules[1])
            )
            if found != self.survey:
                self.survey = found
                self.scope = scope_of(found)
                self.cursor.follow(found.files)
                self._services.changed()

    async def _watch(self, creating: bool) -> None:
        pages = self._pages
        while True:
            try:
                with contextlib.suppress(Disconnected, ConnectionError):
                    await self.refresh()
            except (Explained, DshError):
                pages.close_all()
                raise
            if creating and self.survey and (file := self.survey.project_file):
                creating = False
                self.cursor.select(file.path)
                self._once_shown(file, partial(self._edit, creating=True))
            if isinstance(draft := pages.last, DraftPage):
                with contextlib.suppress(ConnectionError):
                    await draft.follow_disk()
            await asyncio.sleep(LOOK_SECONDS)

    async def _watch_log(self) -> None:
        while True:
            session = self._current.log
            api = self._connection.api
            if (
                session
                and api
                and (last := session.document.window.last_seq) >= 0
                and (session.id, last) != self._read_log
            ):
                if session.id != self._read_log[0]:
                    self.given = Given()
                    self._read_log = (session.id, -1)
                frames: list[Frame] = []
                with contextlib.suppress(DshError):
                    page = await api.page(session.address, last + 1)
                    while (
                        page.has_more
                        and page.first_seq > self._read_log[1]
                        and not starts_afresh(page.records)
                    ):
                        frames[:0] = page.records
                        page = await api.page(session.address, page.first_seq)
                    self.given = given_after(self.given, [*page.records, *frames])
                    self._read_log = (session.id, last)
                    self._services.changed()
            await asyncio.sleep(LOOK_SECONDS)

    def _say(self, message: str, level: Level, **values: object) -> None:
        self.note = Note(self._words(message, **values), level)
        self._services.changed()

    def _once_shown(self, file: File, then: Callable[[File], None]) -> None:
        """A project can hold a link to any file of the person's."""

        def decide(link: Link) -> None:
            if link.leads_nowhere:
                # Saving would make a new file where the paused one is to come back.
                self._say("instructions.leads_nowhere", Level.WARNING)
            elif self.survey and link.outside:
                text = f"{name_of(file, self.survey)} → {link.outside}"
                self._dialogs.confirm(
                    "confirm.edit_link", "confirm.edit_link_yes", partial(then, file), text, risky=True
                )
            else:
                then(file)

        self.note = Note()
        if self.survey:
            self._disk.ask_at_once(Follow(file, self.survey), decide, self._not_opened)

    def _not_opened(self, error: Exception) -> None:
        if isinstance(error, NotPlain):
            self._say("instructions.not_plain", Level.WARNING)
        else:
            self._say(
                "instructions.not_opened",
                Level.ERROR,
                cause=error.strerror if isinstance(error, OSError) else "",
            )

    def _template(self, file: File) -> str:
        is_own = self.survey is not None and file.path.name in self.survey.rules.local_names
        return self._words(
            "instructions.template_own" if file.is_global or is_own else "instructions.template"
        )

    def _edit(self, file: File, *, creating: bool = False) -> None:
        """At once, as what is typed next is meant for the file."""

        def show(original: Original) -> None:
            if self.survey is None or self._pages.last is not self:
                return
            self._drafts[file.path] = DraftPage(
                self._services,
                self._disk,
                self._file_editor,
                self._history,
                self._pages,
                self._dialogs,
                self._unsent,
                file,
                name_of(file, self.survey),
                original,
                self._template(file) if original.data is None else original.text,
                lambda: self._services.start(self._refresh_if_connected()),
                self.survey.rules.budget and self.survey.rules.budget - self.survey.used + file.share,
            )
            self._drafts[file.path].open()

        if self.has_draft(file):
            self._drafts[file.path].open()
        else:
            self._disk.ask_at_once(
                Open(file, self._template(file) if creating else None), show, self._not_opened
            )

    def _edit_outside(self, file: File) -> None:

        async def edit() -> None:
            if not await edit_file(self._services, self._outer, file.stored_at):
                self._say("instructions.editor_failed", Level.WARNING)
            await self.refresh()

        if file.flaw is Flaw.NOT_A_FILE:
            self._say("flaw.not_a_file", Level.WARNING)
        else:
            self._services.start(edit())

    async def _refresh_if_connected(self) -> None:
        with contextlib.suppress(ConnectionError):
            await self.refresh()

    def _rename(self, renames: list[Rename]) -> None:
        async def run() -> None:
            try:
                await self._disk.ask(RenameAll(renames))
            except OSError as error:
                self._say(
                    "instructions.not_renamed",
                    Level.ERROR,
                    name=home_relative(error.filename),
                    cause=error.strerror,
                )
            await self._refresh_if_connected()

        self.note = Note()
        self._services.start(run())

    def _pick_workspace(self) -> None:
        async def load(api: Api) -> list[Option]:
            used = dict.fromkeys(
                [str(self._current.agents_directory), *(row.cwd for row in await api.sessions())]
            )
            folders = await asyncio.to_thread(
                list, filter(bool if self._disk.is_far else os.path.isdir, used)
            )
            return [Option(home_relative(folder), partial(self.open, Path(folder))) for folder in folders]

        open_loading(
            Chooser(self._pages, "workspace.title", filtered=True),
            load,
            self._services,
            self._connection,
            self._pages,
        )

    def _pick_scope(self) -> None:
        words = self._words

        def confirm(scope: Scope) -> None:
            if self.survey is None or not (renames := renames_for(self.survey, scope)):
                self._say("instructions.nothing_to_rename", Level.INFO)
            elif any(self.has_draft(one) for one in self.survey.files if switch_of(one) in renames):
                self._say("instructions.draft_first", Level.WARNING)
            else:
                listed = "\n".join(f"{home_relative(one.old)} → {one.new.name}" for one in renames)
                self._dialogs.confirm(
                    "confirm.rename", "confirm.rename_yes", partial(self._rename, renames), listed
                )

        options = [
            Option(words(f"scope.{one}"), partial(confirm, one), current=one is self.scope) for one in Scope
        ]
        self._pages.push(Chooser(self._pages, "instructions.scope_title", lambda: options))
