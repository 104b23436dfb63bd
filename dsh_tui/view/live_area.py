"""The rows at the bottom of the normal screen that are drawn again and again, under what is printed for good.

Between writes the cursor rests at the caret, where an input method puts its window, or else at the area's
top. That is the safer place: a terminal keeps track of it when it wraps the rows anew, and when it gets
shorter it drops what is below the cursor rather than push it into the history.
"""

import math
from collections.abc import Sequence

from rich.cells import cell_len

from dsh_tui.sanitize import clean

_CLEAR_ROW = "\r\x1b[2K"
# From the second column: tmux takes clearing from the screen's first cell as a wish to keep all of it.
_CLEAR_ON = f"{_CLEAR_ROW}\x1b[2G\x1b[J\r"


class LiveArea:
    def __init__(self) -> None:
        self._rows: Sequence[str] = ()
        self._caret = (0, 0)
        """The cursor's column and row."""

    def erase(self, width: int) -> str:
        back = self._to_top(width)
        self._rows = ()
        return back + _CLEAR_ON

    def move_to(self, column: int, row: int) -> str:
        """Within the rows that were last drawn."""
        before = self._caret
        self._caret = (column, row)
        return "" if before == self._caret else f"{_vertical(row - before[1])}\x1b[{column + 1}G"

    def _to_top(self, width: int) -> str:
        """A terminal that has become narrower has wrapped the rows above the cursor anew."""
        column, row = self._caret
        self._caret = (0, 0)
        above = sum(max(1, math.ceil(cell_len(clean(line)) / width)) for line in self._rows[:row])
        return _vertical(-(above + column // width))

    def draw(self, printed: Sequence[str], rows: Sequence[str]) -> str:
        """What to write. `rows` must be fewer than the screen has."""
        if not printed and rows == self._rows:
            return ""
        parts = [self.move_to(0, 0)]
        if printed:
            self._rows = ()
            # Wrapping is on for these, in case the terminal has just become narrower than we know.
            parts += [_CLEAR_ON, "\x1b[?7h", *(f"{line}\r\n" for line in printed), "\x1b[?7l"]
        before = self._rows
        self._rows = rows
        padded = [*rows, *[""] * (len(before) - len(rows))]
        lines = [
            "" if at < len(before) and before[at] == row else _CLEAR_ROW + row
            for at, row in enumerate(padded)
        ]
        return "".join([*parts, "\r\n".join(lines), "\r", _vertical(1 - len(lines)) if lines else ""])


def _vertical(rows: int) -> str:
    return f"\x1b[{abs(rows)}{'B' if rows > 0 else 'A'}" if rows else ""
