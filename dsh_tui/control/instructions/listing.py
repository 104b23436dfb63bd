"""The list of instruction files, which follows the disk while it is open."""

import asyncio
import contextlib
import os
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from dsh_tui.config.files import Explained
from dsh_tui.config.paths import home_relative
from dsh_tui.control.chooser import Option
from dsh_tui.control.controller import Controller
from dsh_tui.control.external_editor import edit_file
from dsh_tui.control.features.choosing import chooser
from dsh_tui.control.instructions.draft import DraftPage
from dsh_tui.control.instructions.wording import name_of, rules_of
from dsh_tui.control.pages import Page, Verb
from dsh_tui.document.entries import Level
from dsh_tui.instructions.changing import (
    ChangedOnDisk,
    NotPlain,
    Original,
    Rename,
    Scope,
    rename_all,
    renames_for,
    scope_of,
    switch_of,
    target_outside,
)
from dsh_tui.instructions.rules import Rules
from dsh_tui.instructions.survey import File, Flaw, State, Survey, survey
from dsh_tui.projection.instructions import Given, given_after, starts_afresh
from dsh_tui.runtime.errors import Disconnected, DshError
from dsh_tui.runtime.values import Frame

LOOK_SECONDS = 1.0


class InstructionList(Page):
    needs_dsh = False

    def __init__(self, control: Controller) -> None:
        self._control, self._words = control, control.words
        self._rules: tuple[str, Rules] | None = None
        self._drafts: dict[Path, DraftPage] = {}
        self._watching: list[asyncio.Task[None]] = []
        self._turn = asyncio.Lock()
        self._read_log: tuple[str, int] = "", -1
        self.survey: Survey | None = None
        self.scope: Scope | None = None
        self.given = Given()
        self.note: tuple[str, Level] = "", Level.INFO
        self.highlighted = 0

    def open(self, *, creating: bool = False) -> None:
        self._control.pages.open(self)
        self._rules, self.survey, self.note = None, None, ("", Level.INFO)
        self._watching = [
            self._control.window.start(one) for one in (self._watch(creating), self._watch_log())
        ]

    def closed(self) -> None:
        for task in self._watching:
            task.cancel()

    @property
    def file(self) -> File | None:
        return self.survey.files[self.highlighted] if self.survey and self.survey.files else None

    @property
    def picked_up(self) -> list[str]:
        """From folders below, which DSH reads when the agent first touches a file there."""
        listed = [one.label for one in self.survey.files] if self.survey else []
        return [label for label in self.given.labels if label not in listed]

    def has_draft(self, file: File) -> bool:
        return file.path in self._drafts and self._drafts[file.path].is_changed

    @property
    def can_choose(self) -> bool:
        self.choose_hint = "verb.create" if self.file and self.file.state is State.MISSING else "verb.edit"
        return self.file is not None

    @property
    def verbs(self) -> Mapping[str, Verb]:
        if (file := self.file) is None:
            return {}
        verbs = {"more": Verb("verb.scope", self._pick_scope)}
        if file.state is not State.MISSING:
            verbs["toggle"] = Verb(
                "verb.resume" if file.state is State.PAUSED else "verb.pause", partial(self.switch, file)
            )
            verbs["edit"] = Verb("verb.own_editor", partial(self._once_shown, file, self._edit_outside))
        return verbs

    def move(self, rows: int) -> None:
        count = len(self.survey.files) if self.survey else 0
        self.highlighted = max(0, min(self.highlighted + rows, count - 1))

    def choose(self) -> None:
        if self.file:
            self._once_shown(self.file, self._edit)

    def switch(self, file: File) -> None:
        if self.has_draft(file):
            self._say("instructions.draft_first", Level.WARNING)
        elif file.state is not State.MISSING:
            self._rename([switch_of(file)])

    async def refresh(self) -> None:
        control = self._control
        async with self._turn:
            mode = control.document.session.mode
            if self._rules is None or self._rules[0] != mode:
                self._rules = mode, await rules_of(await control.link.connected(), mode)
            found = await asyncio.to_thread(
                survey, control.sessions.directory, control.setup.environment, self._rules[1]
            )
            if found != self.survey:
                paths, before = [one.path for one in found.files], self.file
                self.survey, self.scope = found, scope_of(found)
                self.highlighted = (
                    paths.index(before.path) if before and before.path in paths else self.highlighted
                )
                self.move(0)
                control.window.changed()

    async def _watch(self, creating: bool) -> None:
        pages = self._control.pages
        while True:
            try:
                with contextlib.suppress(Disconnected):
                    await self.refresh()
            except (Explained, DshError):
                pages.close_all()
                raise
            if creating and self.survey and (file := self.survey.project_file):
                creating, self.highlighted = False, self.survey.files.index(file)
                self._once_shown(file, partial(self._edit, creating=True))
            if isinstance(draft := pages.last, DraftPage):
                await draft.follow_disk()
            await asyncio.sleep(LOOK_SECONDS)

    async def _watch_log(self) -> None:
        control = self._control
        while True:
            session, api = control.sessions.current, control.link.api
            if (
                session
                and api
                and (last := session.document.window.last_seq) >= 0
                and (session.id, last) != self._read_log
            ):
                if session.id != self._read_log[0]:
                    self.given, self._read_log = Given(), (session.id, -1)
                frames: list[Frame] = []
                with contextlib.suppress(DshError):
                    page = await api.page(session.address, last + 1)
                    while (
                        page.has_more
                        and page.first_seq > self._read_log[1]
                        and not starts_afresh(page.records)
                    ):
                        frames[:0], page = page.records, await api.page(session.address, page.first_seq)
                    self.given, self._read_log = (
                        given_after(self.given, [*page.records, *frames]),
                        (session.id, last),
                    )
                    control.window.changed()
            await asyncio.sleep(LOOK_SECONDS)

    def _say(self, message: str, level: Level, **values: object) -> None:
        self.note = self._words(message, **values), level
        self._control.window.changed()

    def _once_shown(self, file: File, then: Callable[[File], None]) -> None:
        """A project can hold a link to any file of the person's."""
        self.note = "", Level.INFO
        if file.state is not State.MISSING and not os.access(file.stored_at, os.F_OK):
            # Saving would make a new file where the paused one is to come back.
            self._say("instructions.leads_nowhere", Level.WARNING)
        elif self.survey and (target := target_outside(file, self.survey)):
            text = f"{name_of(file, self.survey)} → {target}"
            self._control.ask.confirm(
                "confirm.edit_link", "confirm.edit_link_yes", partial(then, file), text, risky=True
            )
        else:
            then(file)

    def _template(self, file: File) -> str:
        is_own = self.survey is not None and file.path.name in self.survey.rules.local_names
        return self._words(
            "instructions.template_own" if file.is_global or is_own else "instructions.template"
        )

    def _edit(self, file: File, *, creating: bool = False) -> None:
        """At once, as what is typed next is meant for the file."""
        control = self._control
        if not self.has_draft(file) and self.survey:
            try:
                original = Original.of(file)
                if creating and original.data is None:
                    original = original.save(self._template(file))
            except NotPlain:
                self._say("instructions.not_plain", Level.WARNING)
                return
            except (OSError, ChangedOnDisk) as error:
                self._say(
                    "instructions.not_opened",
                    Level.ERROR,
                    cause=error.strerror if isinstance(error, OSError) else "",
                )
                return
            text = self._template(file) if original.data is None else original.text
            refresh = partial(self._then_refresh, bool)
            self._drafts[file.path] = DraftPage(
                control, file, name_of(file, self.survey), original, text, refresh
            )
        self._drafts[file.path].open()

    def _edit_outside(self, file: File) -> None:
        control = self._control

        async def edit() -> None:
            if not await edit_file(control.window, control.desk, control.setup.environment, file.stored_at):
                self._say("instructions.editor_failed", Level.WARNING)
            await self.refresh()

        if file.flaw is Flaw.NOT_A_FILE:
            self._say("flaw.not_a_file", Level.WARNING)
        else:
            control.window.start(edit())

    def _then_refresh(self, work: Callable[[], object]) -> None:
        async def run() -> None:
            try:
                await asyncio.to_thread(work)
            except OSError as error:
                self._say(
                    "instructions.not_renamed",
                    Level.ERROR,
                    name=home_relative(error.filename),
                    cause=error.strerror,
                )
            await self.refresh()

        self._control.window.start(run())

    def _rename(self, renames: list[Rename]) -> None:
        self.note = "", Level.INFO
        self._then_refresh(partial(rename_all, renames))

    def _pick_scope(self) -> None:
        control, words = self._control, self._words

        def confirm(scope: Scope) -> None:
            if self.survey is None or not (renames := renames_for(self.survey, scope)):
                self._say("instructions.nothing_to_rename", Level.INFO)
            elif any(self.has_draft(one) for one in self.survey.files if switch_of(one) in renames):
                self._say("instructions.draft_first", Level.WARNING)
            else:
                listed = "\n".join(f"{home_relative(one.old)} → {one.new.name}" for one in renames)
                control.ask.confirm(
                    "confirm.rename", "confirm.rename_yes", partial(self._rename, renames), listed
                )

        options = [
            Option(words(f"scope.{one}"), partial(confirm, one), current=one is self.scope) for one in Scope
        ]
        control.pages.push(chooser(control, "instructions.scope_title", lambda: options))
