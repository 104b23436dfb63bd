"""A page of named values to fill in. The highlighted one is edited in the field."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from dsh_tui.control.pages import Page, Pages, Verb
from dsh_tui.document.entries import Level


@dataclass(frozen=True, slots=True)
class Blank:
    name: str
    label: str
    hint: str
    """Both are message keys."""
    default: str = ""
    """What leaving it empty means."""
    choices: tuple[str, ...] = ()
    is_advanced: bool = False


class Form(Page):
    needs_dsh = False

    def __init__(self, pages: Pages, title: str, blanks: Sequence[Blank], values: dict[str, str]) -> None:
        self._pages, self.title, self._blanks, self.values = pages, title, blanks, values
        self.buttons: dict[str, Verb] = {}
        self.on_close: Callable[[], object] = lambda: None
        self.shows_advanced = any(values.get(one.name) for one in blanks if one.is_advanced)
        self.note: tuple[str, Level] = "", Level.INFO
        self.highlighted = 0
        self.move(0)

    @property
    def rows(self) -> list[Blank | None]:
        """None is the row that unfolds the advanced ones."""
        advanced = [one for one in self._blanks if one.is_advanced]
        usual = [one for one in self._blanks if not one.is_advanced]
        return [*usual, *[None] * bool(advanced), *advanced * self.shows_advanced]

    @property
    def blank(self) -> Blank | None:
        return self.rows[self.highlighted]

    @property
    def can_choose(self) -> bool:
        return True

    @property
    def can_step(self) -> bool:
        return self.blank is None or bool(self.blank.choices)

    @property
    def verbs(self) -> Mapping[str, Verb]:
        moves = {"switch": Verb("", lambda: self.move(1)), "switch_back": Verb("", lambda: self.move(-1))}
        return moves | self.buttons

    def value_of(self, blank: Blank) -> str:
        return self.values.get(blank.name) or "".join(blank.choices[:1])

    def filter(self, query: str) -> None:
        if self.blank and not self.blank.choices:
            self.query = self.values[self.blank.name] = query
            self.note = ("", Level.INFO) if self.note[1] is Level.ERROR else self.note
            return
        if query == " ":
            self.step(1)
        self.move(0)

    def move(self, rows: int) -> None:
        wanted, count = self.highlighted + rows, len(self.rows)
        self.highlighted = wanted % count if abs(rows) == 1 else max(0, min(wanted, count - 1))
        blank = self.blank
        self.query = self.values.get(blank.name, "") if blank and not blank.choices else ""
        self.placeholder = "form.choice" if blank is None or blank.choices else "form.text"
        self.choose_hint = "hint.form.save" if blank else "hint.entry.toggle"
        self.step_hint = "hint.change" if blank else "hint.unfold"
        self._pages.show_query()

    def step(self, steps: int) -> None:
        if (blank := self.blank) is None:
            self.shows_advanced = not self.shows_advanced
        else:
            at = blank.choices.index(self.value_of(blank))
            self.values[blank.name] = blank.choices[(at + steps) % len(blank.choices)]

    def choose(self) -> None:
        if self.blank is None:
            self.step(1)
        else:
            self.buttons["save"].run()

    def object_to(self, name: str, text: str) -> None:
        blank = next(one for one in self._blanks if one.name == name)
        self.shows_advanced |= blank.is_advanced
        self.highlighted, self.note = self.rows.index(blank), (text, Level.ERROR)
        self.move(0)

    def closed(self) -> None:
        self.on_close()
