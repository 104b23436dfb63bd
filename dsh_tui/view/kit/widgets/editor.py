"""The text editor behind the composer and every other field. It has no keys of its own."""

import os
import re
from collections.abc import Callable, Iterator, Sized

from rich.text import Text
from textual.content import Content
from textual.widgets.text_area import Edit, EditResult, Location, Selection

from dsh_tui.config.catalog import Catalog
from dsh_tui.control.core.interfaces import Marked
from dsh_tui.sanitize import clean
from dsh_tui.signals import Signal
from dsh_tui.view.platform.text_area import ThriftyTextArea

CHIP_LINES = 10
CHIP_CHARACTERS = 10_000
"""A paste larger than either collapses."""
RESTORED_LINES = 300
RESTORED_CHARACTERS = 30_000
"""Text that comes back may have been typed, so it stays editable for longer."""
_FIRST_MARK = 0x100000
"""Of a private plane."""
_CHIP = re.compile(r"⟦[^⟦⟧\n]{1,80}⟧")


class Editor(ThriftyTextArea, inherit_bindings=False):
    def __init__(
        self,
        words: Catalog,
        id: str,
        *,
        one_line: bool = False,
        has_chips: bool = True,
        is_secret: Callable[[], bool] = lambda: False,
    ) -> None:
        super().__init__(id=id, compact=True, highlight_cursor_line=False, max_checkpoints=200)
        self.cursor_blink = self.match_cursor_bracket = False
        self.is_secret = is_secret
        self.clicked = Signal[[]]()
        self.chip_clicked = Signal[[]]()
        self._words = words
        self._one_line = one_line
        self._has_chips = has_chips
        self._chips: dict[str, str] = {}
        self._cut = ""
        self._marked_range: tuple[Location, Location, Selection] | None = None
        """Vim's selection can reach past the caret on both sides, which Textual's cannot."""

    @property
    def value(self) -> str:
        return self.expanded(self.text)

    @property
    def is_empty(self) -> bool:
        return self.document.end == (0, 0)

    @property
    def command_prefix(self) -> str:
        return self.document[0] if self.document.line_count == 1 else ""

    @property
    def before_caret(self) -> str:
        row, column = self.cursor_location
        return self.document[row][:column]

    @property
    def on_first_row(self) -> bool:
        return self.navigator.is_first_wrapped_line(self.cursor_location)

    @property
    def on_last_row(self) -> bool:
        return self.navigator.is_last_wrapped_line(self.cursor_location)

    def watch_has_focus(self, _has_focus: bool) -> None:
        """It looks the same either way, and styling it again is a tenth of a change of tabs."""

    @property
    def marked(self) -> Marked:
        marks = {chip: chr(_FIRST_MARK + at) for at, chip in enumerate(self._chips)}

        def shortened(text: str) -> str:
            return _CHIP.sub(lambda chip: marks.get(chip[0], chip[0]), text) if marks else text

        return Marked(shortened(self.text), len(shortened(self.get_text_range((0, 0), self.cursor_location))))

    def show_marked(self, marked: Marked) -> None:
        chips = {_FIRST_MARK + at: chip for at, chip in enumerate(self._chips)}

        def place(text: str, offset: int) -> Location:
            before = text[:offset].translate(chips)
            return before.count("\n"), len(before) - before.rfind("\n") - 1

        old = self.marked.text
        if (new := marked.text) != old:
            start = len(os.path.commonprefix([old, new]))  # noqa: RUF071
            same = len(os.path.commonprefix([old[start:][::-1], new[start:][::-1]]))  # noqa: RUF071
            self._put(
                new[start : len(new) - same].translate(chips), place(old, start), place(old, len(old) - same)
            )
        cursor = place(new, marked.cursor)
        other = cursor
        if marked.selection:
            first, last = marked.selection
            other = place(new, last if marked.cursor == first else first)
        self.selection = Selection(other, cursor)
        self._marked_range = marked.selection and (
            place(new, marked.selection[0]),
            place(new, marked.selection[1]),
            self.selection,
        )

    def expanded(self, text: str) -> str:
        return _CHIP.sub(lambda chip: self._chips.get(chip[0], chip[0]), text)

    def hint(self, text: str) -> None:
        # A string would be read as markup.
        if str(self.placeholder) != text:
            self.placeholder = Content(text)

    def set_value(self, text: str) -> None:
        secret = self.is_secret()
        self._put(self._shown(text, RESTORED_LINES, RESTORED_CHARACTERS), (0, 0), self.document.end)
        if secret:
            self.history.clear()
            self._cut = ""

    def load(self, text: str) -> None:
        """With nothing to undo. The caret stays if the text is the same."""
        if text != self.text:
            self.load_text(text)

    def move_rows(self, rows: int) -> None:
        if abs(rows) > self.wrapped_document.height:
            self.move_cursor(self.document.end if rows > 0 else (0, 0))
            return
        for _ in range(abs(rows)):
            self.action_cursor_down() if rows > 0 else self.action_cursor_up()

    def type(self, text: str) -> None:
        self.replace(clean(text), *self.selection, maintain_selection_offset=False)

    def paste(self, text: str) -> None:
        self._put(self._shown(text, CHIP_LINES, CHIP_CHARACTERS), *self.selection)

    def replace_before_caret(self, count: int, text: str) -> None:
        row, column = self.cursor_location
        self._put(text, (row, column - count), (row, column))

    def add_chip(self, chip: str) -> None:
        self._chips[chip] = chip
        self._put(f"{chip} ", *self.selection)

    def put_in_front(self, text: str) -> None:
        shown = self._shown(text, RESTORED_LINES, RESTORED_CHARACTERS)
        if self.is_empty:
            self._put(shown, (0, 0), (0, 0))
        else:
            self.history.checkpoint()
            self.insert(f"{shown}\n\n", (0, 0))

    def newline(self) -> None:
        if not (self._one_line or self.is_secret()):
            self.type("\n")

    def continue_line(self) -> bool:
        row, column = self.cursor_location
        if not self.document[row][:column].endswith("\\"):
            return False
        self._put("\n", (row, column - 1), (row, column))
        return True

    def undo(self) -> None:
        self._retrace(super().undo, self.history.undo_stack)

    def redo(self) -> None:
        self._retrace(super().redo, self.history.redo_stack)

    def _retrace(self, step: Callable[[], None], steps: Sized) -> None:
        # Textual lays the text out again before it restores the caret, and raises if that row is gone.
        if len(steps):
            self.move_cursor((0, 0))
            step()

    def on_mouse_down(self) -> None:
        self.clicked.emit()

    def on_click(self) -> None:
        row, column = self.cursor_location
        if any(start < column < end for start, end in self._chips_in(row)):
            self.chip_clicked.emit()

    def nearest_paste(self) -> str:
        """The chip of a paste: that at the caret or the last before it, or else the first."""
        if not self._chips:
            return ""
        caret = len(self.get_text_range((0, 0), self.cursor_location))
        chips = [
            found for found in _CHIP.finditer(self.text) if self._chips.get(found[0], found[0]) != found[0]
        ]
        before = [found for found in chips if found.start() <= caret]
        return next((found[0] for found in (*before[-1:], *chips)), "")

    def open_paste(self, chip: str) -> bool:
        """Put its text in its place. False if that is too long to edit here."""
        text = self._chips[chip]
        if text.count("\n") >= RESTORED_LINES or len(text) > RESTORED_CHARACTERS:
            return False
        row = next(row for row, line in enumerate(self.document.lines) if chip in line)
        column = self.document[row].index(chip)
        self._put(clean(text), (row, column), (row, column + len(chip)))
        return True

    def go(self, move: Callable[[], object]) -> None:
        """Move the caret, and on out of a chip if it lands in one."""
        before = self.cursor_location
        move()
        start, end = self._widened(self.cursor_location, self.cursor_location)
        if start != end:
            self.move_cursor(
                end if self.cursor_location > before else start, select=not self.selection.is_empty
            )

    def cut_to(self, target: Location) -> None:
        """Delete from the caret, or the selection, and keep it for `yank`."""
        start, end = self.selection if not self.selection.is_empty else (self.cursor_location, target)
        self._cut = self.delete(start, end, maintain_selection_offset=False).replaced_text or self._cut

    def yank(self) -> None:
        self._put(self._cut, *self.selection)

    def line_start(self) -> Location:
        """Or the end of the line before, from the start of this one."""
        row, column = self.cursor_location
        return (row, 0) if column else self.get_cursor_left_location()

    def line_end(self) -> Location:
        row, column = self.cursor_location
        return (
            (row, len(self.document[row]))
            if column < len(self.document[row])
            else self.get_cursor_right_location()
        )

    def edit(self, edit: Edit) -> EditResult:
        """A chip is edited whole or not at all, so that its text cannot be lost by a slip."""
        start, end = self._widened(edit.top, edit.bottom)
        edit.from_location = end if edit.top == edit.bottom else start
        edit.to_location = end
        return super().edit(edit)

    def plain_line(self, row: int) -> str:
        return "•" * len(self.document[row]) if self.is_secret() else self.document[row]

    def get_line(self, line_index: int) -> Text:
        line = super().get_line(line_index)
        if self.is_secret():
            return Text("•" * len(line), end="", no_wrap=True)
        if self._marked_range and self._marked_range[2] == self.selection:
            (top, left), (bottom, right), _ = self._marked_range
            if top <= line_index <= bottom:
                line.stylize(
                    "underline", left if line_index == top else 0, right if line_index == bottom else None
                )
        for start, end in self._chips_in(line_index):
            line.stylize("reverse", start, end)
        return line

    def _put(self, text: str, start: Location, end: Location) -> None:
        """As one step of undo."""
        self.history.checkpoint()
        self.replace(text, start, end, maintain_selection_offset=False)
        self.history.checkpoint()

    def _shown(self, text: str, most_lines: int, most_characters: int) -> str:
        lines = text.removesuffix("\n").count("\n") + 1
        if self._has_chips and (lines > most_lines or len(text) > most_characters):
            number = len(self._chips) + 1
            label = self._words("composer.chip", number=number, count=lines, size=len(text))
            self._chips[f"⟦{label}⟧"] = text
            return f"⟦{label}⟧"
        if self.is_secret():
            return clean(text).replace("\n", "")
        return " ".join(clean(text).split()) if self._one_line else clean(text)

    def _chips_in(self, row: int) -> Iterator[tuple[int, int]]:
        found = _CHIP.finditer(self.document[row]) if self._chips else ()
        return (chip.span() for chip in found if chip[0] in self._chips)

    def _widened(self, start: Location, end: Location) -> tuple[Location, Location]:
        first = next((a for a, b in self._chips_in(start[0]) if a < start[1] < b), start[1])
        last = next((b for a, b in self._chips_in(end[0]) if a < end[1] < b), end[1])
        return (start[0], first), (end[0], last)
