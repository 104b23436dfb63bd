"""One instruction file, open for editing."""

import asyncio
from collections.abc import Callable, Mapping
from functools import partial

from dsh_tui.config.paths import home_relative
from dsh_tui.control.controller import Controller
from dsh_tui.control.deck import Choice
from dsh_tui.control.pages import Page, Verb
from dsh_tui.document.entries import Level
from dsh_tui.instructions.changing import ChangedOnDisk, NotPlain, Original
from dsh_tui.instructions.survey import File, State

_QUESTION = "instructions"
_PAGE_ROWS = 15


class DraftPage(Page):
    """If something else takes the screen, its text waits in `Leaving.unsaved`."""

    placeholder = "instructions.empty"
    needs_dsh = False
    is_a_document = True

    def __init__(
        self,
        control: Controller,
        file: File,
        name: str,
        original: Original,
        text: str,
        on_saved: Callable[[], object],
    ) -> None:
        self._control, self._words, self._field = control, control.words, control.fields.document
        self.file, self.name, self._original, self._on_saved = file, name, original, on_saved
        self._text = self._pristine = text
        self._is_saving = False
        self.note: tuple[str, Level] = "", Level.INFO

    def open(self) -> None:
        self._field.load(self._text)
        self._control.pages.push(self)

    @property
    def text(self) -> str:
        return self._field.value if self in self._control.pages else self._text

    @property
    def is_changed(self) -> bool:
        return self.text != self._pristine

    @property
    def is_new(self) -> bool:
        return self._original.data is None

    @property
    def can_choose(self) -> bool:
        return True

    @property
    def verbs(self) -> Mapping[str, Verb]:
        return {
            "save": Verb("verb.save", self._save),
            "switch": Verb("", partial(self._field.type, "  ")),
            "switch_back": Verb("", bool),
        }

    def choose(self) -> None:
        self._field.type("\n")

    def move(self, rows: int) -> None:
        self._field.move_rows(rows)

    def move_pages(self, pages: int) -> None:
        self.move(pages * _PAGE_ROWS)

    def dismissed(self) -> bool:
        if not self.is_changed:
            return False
        choices: dict[str, Callable[[], object]] = {
            "instructions.keep_editing": bool,
            "instructions.save_and_close": partial(self._save, closes=True),
        }
        self._ask("instructions.unsaved_title", self.name, choices | {"instructions.discard": self._discard})
        return True

    def closed(self) -> None:
        self._text = self._field.value
        self._keep_if_changed()

    async def follow_disk(self) -> None:
        """A draft that has not been touched goes along with the file."""
        original = self._original
        if (
            self._is_saving
            or await asyncio.to_thread(original.is_current)
            or self._is_saving
            or original is not self._original
        ):
            return
        if self.is_changed or not await self._reload():
            self.note = self._words("instructions.changed_on_disk"), Level.WARNING
        self._control.window.changed()

    def _keep_if_changed(self) -> None:
        self._control.leaving.unsaved.pop(key := home_relative(self.file.path), None)
        if self.is_changed:
            self._control.leaving.unsaved[key] = lambda: self.text

    async def _reload(self) -> bool:
        before = self.text
        try:
            fresh = await asyncio.to_thread(Original.of, self.file)
        except (NotPlain, OSError):
            return False
        # A link that leads elsewhere now has not been shown to the person.
        if (
            fresh.data is None
            or fresh.real != self._original.real
            or self.text != before
            or self not in self._control.pages
        ):
            return False
        self._original, self._pristine = fresh, fresh.text
        self._field.load(fresh.text)
        self.note = self._words("instructions.reloaded"), Level.INFO
        return True

    def _ask(self, title: str, text: str, choices: Mapping[str, Callable[[], object]]) -> None:
        def choose(then: Callable[[], object]) -> None:
            self._control.deck.remove(_QUESTION)
            then()

        listed = [Choice(self._words(label), partial(choose, then)) for label, then in choices.items()]
        self._control.ask.offer(_QUESTION, title, listed, text)

    def _discard(self) -> None:
        self._field.load(self._pristine)
        self._control.pages.close()

    def _take_theirs(self) -> None:
        async def take() -> None:
            mine = self.text
            if await self._reload():
                self._control.history.add(mine)
            else:
                self.note = self._words("instructions.theirs_unusable"), Level.ERROR
            self._control.window.changed()

        self._control.window.start(take())

    def _save(self, *, overwrite: bool = False, closes: bool = False) -> None:
        control, text = self._control, self.text

        async def save() -> None:
            try:
                self._original = await asyncio.to_thread(self._original.save, text, overwrite=overwrite)
            except ChangedOnDisk:
                if control.pages.last is self:
                    choices: dict[str, Callable[[], object]] = {
                        "instructions.keep_editing": bool,
                        "instructions.overwrite": partial(self._save, overwrite=True, closes=closes),
                        "instructions.take_theirs": self._take_theirs,
                    }
                    self._ask(
                        "instructions.conflict_title",
                        self._words("instructions.conflict", name=self.name),
                        choices,
                    )
            except OSError as error:
                self.note = self._words("instructions.not_saved", cause=error.strerror), Level.ERROR
            else:
                is_paused = self.file.state is State.PAUSED
                said = self._words("instructions.saved_paused" if is_paused else "instructions.saved")
                self._pristine, self.note = text, (said, Level.INFO)
                self._keep_if_changed()
                self._on_saved()
                if closes and control.pages.last is self:
                    control.pages.close()
            finally:
                self._is_saving = False
                control.window.changed()

        if not self._is_saving:
            self._is_saving = True
            control.window.start(save())
