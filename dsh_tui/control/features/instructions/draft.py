"""One instruction file, open for editing."""

from collections.abc import Callable, Mapping
from functools import partial

from dsh_tui.config.paths import home_relative
from dsh_tui.control.cards.card import Choice
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.core.history import History
from dsh_tui.control.core.interfaces import FileEditor
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.instructions.disk import Disk
from dsh_tui.control.pages.page import Note, Page, Pages, Verb
from dsh_tui.control.window.unsent import UnsentWords
from dsh_tui.document.entries import Level
from dsh_tui.instructions.changing import ChangedOnDisk, NotPlain, Original
from dsh_tui.instructions.requests import IsCurrent, Open, Save
from dsh_tui.instructions.survey import File, State

_QUESTION = "instructions"
_PAGE_ROWS = 15


class DraftPage(Page):
    """If something else takes the screen, its text waits in `UnsentWords.unsaved_files`."""

    kind = "instruction_file"
    placeholder = "instructions.empty"
    needs_dsh = False
    is_a_document = True

    def __init__(
        self,
        services: Services,
        disk: Disk,
        file_editor: FileEditor,
        history: History,
        pages: Pages,
        dialogs: Dialogs,
        unsent: UnsentWords,
        file: File,
        name: str,
        original: Original,
        text: str,
        on_saved: Callable[[], object],
        room: int,
    ) -> None:
        """`room` is the bytes of the budget that the other files leave. Zero if there is no budget."""
        super().__init__()
        self.room = room
        self._services = services
        self._disk = disk
        self._file_editor = file_editor
        self._history = history
        self._pages = pages
        self._dialogs = dialogs
        self._unsent = unsent
        self._words = services.words
        self.file = file
        self.name = name
        self._original = original
        self._on_saved = on_saved
        self._text = self._pristine = text
        self._is_saving = False
        self.note = Note()

    def open(self) -> None:
        self._file_editor.load(self._text)
        self._pages.push(self)

    @property
    def text(self) -> str:
        return self._file_editor.value if self in self._pages else self._text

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
    def choose_hint(self) -> str:
        return ""

    @property
    def verbs(self) -> Mapping[str, Verb]:
        return {
            "save": Verb("verb.save", self._save),
            "switch": Verb("", partial(self._file_editor.type, "  ")),
            "switch_back": Verb("", bool),
        }

    def choose(self) -> None:
        self._file_editor.type("\n")

    def move(self, rows: int) -> None:
        self._file_editor.move_rows(rows)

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
        super().closed()
        self._text = self._file_editor.value
        self._keep_if_changed()

    async def follow_disk(self) -> None:
        """A draft that has not been touched goes along with the file."""
        original = self._original
        if (
            self._is_saving
            or await self._disk.ask(IsCurrent(original))
            or self._is_saving
            or original is not self._original
        ):
            return
        if self.is_changed or not await self._reload():
            self.note = Note(self._words("instructions.changed_on_disk"), Level.WARNING)
        self._services.changed()

    def _keep_if_changed(self) -> None:
        self._unsent.unsaved_files.pop(key := home_relative(self.file.path), None)
        if self.is_changed:
            self._unsent.unsaved_files[key] = lambda: self.text

    async def _reload(self) -> bool:
        before = self.text
        try:
            fresh = await self._disk.ask(Open(self.file))
        except (NotPlain, OSError):
            return False
        # A link that leads elsewhere now has not been shown to the person.
        if (
            fresh.data is None
            or fresh.real != self._original.real
            or self.text != before
            or self not in self._pages
        ):
            return False
        self._original = fresh
        self._pristine = fresh.text
        self._file_editor.load(fresh.text)
        self.note = Note(self._words("instructions.reloaded"), Level.INFO)
        return True

    def _ask(self, title: str, text: str, choices: Mapping[str, Callable[[], object]]) -> None:
        def choose(then: Callable[[], object]) -> None:
            self._dialogs.remove(_QUESTION)
            then()

        listed = [Choice(self._words(label), partial(choose, then)) for label, then in choices.items()]
        self._dialogs.offer(_QUESTION, title, listed, text)

    def _discard(self) -> None:
        self._file_editor.load(self._pristine)
        self._pages.close()

    def _take_theirs(self) -> None:
        async def take() -> None:
            mine = self.text
            if await self._reload():
                self._history.add(mine)
            else:
                self.note = Note(self._words("instructions.theirs_unusable"), Level.ERROR)
            self._services.changed()

        self._services.start(take())

    def _save(self, *, overwrite: bool = False, closes: bool = False) -> None:
        text = self.text

        async def save() -> None:
            try:
                self._original = await self._disk.ask(Save(self._original, text, overwrite))
            except ChangedOnDisk:
                if self._pages.last is self:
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
                self.note = Note(self._words("instructions.not_saved", cause=error.strerror), Level.ERROR)
            else:
                is_paused = self.file.state is State.PAUSED
                said = self._words("instructions.saved_paused" if is_paused else "instructions.saved")
                self._pristine = text
                self.note = Note(said)
                self._keep_if_changed()
                self._on_saved()
                if closes and self._pages.last is self:
                    self._pages.close()
            finally:
                self._is_saving = False
                self._services.changed()

        if not self._is_saving:
            self._is_saving = True
            self._services.start(save())
