"""The rows at the bottom of the normal screen that are drawn again and again, under what is printed for good.

Between writes the cursor rests at the area's top. That is the one place that a terminal keeps track of
when it wraps the rows anew, and when it gets shorter it drops what is below the cursor rather than push
it into the history.
"""

from collections.abc import Sequence

_CLEAR_ROW = "\r\x1b[2K"
# From the second column: tmux takes clearing from the screen's first cell as a wish to keep all of it.
_CLEAR_ON = f"{_CLEAR_ROW}\x1b[2G\x1b[J\r"


class LiveArea:
    def __init__(self) -> None:
        self._rows: Sequence[str] = ()

    def erase(self) -> str:
        self._rows = ()
        return _CLEAR_ON

    def draw(self, printed: Sequence[str], rows: Sequence[str]) -> str:
        """What to write. `rows` must be fewer than the screen has."""
        if not printed and rows == self._rows:
            return ""
        # Wrapping is on for these, in case the terminal has just become narrower than we know.
        parts = (
            [self.erase(), "\x1b[?7h", *(f"{line}\r\n" for line in printed), "\x1b[?7l"] if printed else []
        )
        before = self._rows
        self._rows = rows
        padded = [*rows, *[""] * (len(before) - len(rows))]
        lines = [
            "" if at < len(before) and before[at] == row else _CLEAR_ROW + row
            for at, row in enumerate(padded)
        ]
        return "".join(
            [*parts, "\r\n".join(lines), "\r", f"\x1b[{len(lines) - 1}A" if len(lines) > 1 else ""]
        )
