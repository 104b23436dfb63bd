"""A page of named values to fill in. The highlighted one is edited in the field."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from dsh_tui.control.core.cursor import ListCursor
from dsh_tui.control.pages.page import Note, Page, Pages, Verb
from dsh_tui.document.entries import Level


@dataclass(frozen=True, slots=True)
class FormField:
    name: str
    label: str
    hint: str
    """Both are message keys."""
    default: str = ""
    """What leaving it empty means."""
    choices: tuple[str, ...] = ()
    is_advanced: bool = False
    has_names: bool = False
    """Its choices are shown as they are, rather than as the messages `choice.<value>`."""
    number: int = 0
    """It follows the label, for one of several of a kind."""


class Form(Page):
    kind = "form"
    needs_dsh = False

    def __init__(
        self,
        pages: Pages,
        title: str,
        fields: Sequence[FormField],
        values: dict[str, str],
        *,
        choose_hint: str = "hint.form.save",
    ) -> None:
        super().__init__()
        self._pages = pages
        self._fields = fields
        self._choose_hint = choose_hint
        self._cursor = ListCursor[FormField | None](wraps=True)
        self.title = title
        self.values = values
        self.buttons: dict[str, Verb] = {}
        self.note = Note()
        self.shows_advanced = False
        self._unfold(any(values.get(one.name) for one in fields if one.is_advanced))
        self.move(0)

    @property
    def cursor(self) -> ListCursor[FormField | None]:
        """None is the row that unfolds the advanced ones."""
        return self._cursor

    @property
    def field(self) -> FormField | None:
        return self.cursor.item

    @property
    def can_step(self) -> bool:
        return self.field is None or bool(self.field.choices)

    @property
    def choose_hint(self) -> str:
        return self._choose_hint if self.field else "hint.entry.toggle"

    @property
    def step_hint(self) -> str:
        return "hint.change" if self.field else "hint.unfold"

    @property
    def verbs(self) -> Mapping[str, Verb]:
        moves = {"switch": Verb("", lambda: self.move(1)), "switch_back": Verb("", lambda: self.move(-1))}
        return moves | self.buttons

    def value_of(self, field: FormField) -> str:
        return self.values.get(field.name) or "".join(field.choices[:1])

    def filter(self, query: str) -> None:
        if self.field and not self.field.choices:
            self.query = self.values[self.field.name] = query
            if self.note.level is Level.ERROR:
                self.note = Note()
            return
        if query == " ":
            self.step(1)
        self.move(0)

    def move(self, rows: int) -> None:
        super().move(rows)
        field = self.field
        if field is None or field.choices:
            self.query = ""
            self.placeholder = "form.choice"
        else:
            self.query = self.values.get(field.name, "")
            self.placeholder = "form.text"
        self._pages.show_query()

    def step(self, steps: int) -> None:
        if (field := self.field) is None:
            self._unfold(not self.shows_advanced)
        else:
            at = field.choices.index(self.value_of(field))
            self.values[field.name] = field.choices[(at + steps) % len(field.choices)]

    def choose(self) -> None:
        if self.field is None:
            self.step(1)
        else:
            self.buttons["save"].run()

    def click(self, index: int) -> None:
        again = index == self.cursor.index
        self.cursor.go_to(index)
        self.move(0)
        if self.field is None or (again and self.can_step):
            self.step(1)

    def object_to(self, name: str, text: str) -> None:
        field = next(one for one in self._fields if one.name == name)
        self._unfold(self.shows_advanced or field.is_advanced)
        self.cursor.select(field)
        self.note = Note(text, Level.ERROR)
        self.move(0)

    def _unfold(self, shows_advanced: bool) -> None:
        self.shows_advanced = shows_advanced
        advanced = [one for one in self._fields if one.is_advanced]
        rows: list[FormField | None] = [one for one in self._fields if not one.is_advanced]
        if advanced:
            rows.append(None)
        if shows_advanced:
            rows.extend(advanced)
        self.cursor.show(rows, self.cursor.index)
