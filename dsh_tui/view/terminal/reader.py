"""A terminal as someone reads it: scrollback and screen in one viewport."""

from typing import TYPE_CHECKING

from dsh_tui.terminal.lines import Kept, Line, rows_of, text_of
from dsh_tui.view.kit.text.body import Body, single
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.viewport import Viewport
from dsh_tui.view.terminal.cells import row_of, with_addresses

if TYPE_CHECKING:
    from dsh_tui.terminal.emulator import Emulator

_MOST_WRAPS = 8


class TerminalReader:
    """An item is a line of the scrollback, or after those a row of the screen."""

    def __init__(self, emulator: "Emulator") -> None:
        self._screen = screen = emulator.screen
        self._links = emulator.links
        self.viewport = Viewport(lambda: self._screen_start + screen.lines, self.body)

    @property
    def _screen_start(self) -> int:
        return self._screen.scrollback.dropped + len(self._screen.scrollback.lines)

    def catch_up(self) -> None:
        """A full-screen program has no scrollback."""
        self.viewport.first = (
            self._screen_start if self._screen.is_alternate else self._screen.scrollback.dropped
        )

    def body(self, item: int) -> Body:
        line = self._line(item)
        joint = "" if item > self.viewport.first and self._line(item - 1).wrapped else "\n"

        def rows(width: int) -> list[Row]:
            text, start = self._text_around(item)
            drawn: list[Row] = []
            for part in rows_of(line, width):
                drawn.append(with_addresses(row_of(part, "" if drawn else joint, self._links), text, start))
                start += len(text_of(part.cells)) if text else 0
            return drawn

        return single(rows)

    def _text_around(self, item: int) -> tuple[str, int]:
        """With the rows that it wraps from and into, and where it starts in that."""
        first = last = item
        while first > max(self.viewport.first, item - _MOST_WRAPS) and self._line(first - 1).wrapped:
            first -= 1
        end = min(self._screen_start + self._screen.lines - 1, item + _MOST_WRAPS)
        while last < end and self._line(last).wrapped:
            last += 1
        texts = [text_of(self._line(at).cells) for at in range(first, last + 1)]
        return "".join(texts), sum(map(len, texts[: item - first]))

    def _line(self, item: int) -> Line | Kept:
        kept = self._screen.scrollback
        return (
            self._screen.rows[min(item - self._screen_start, self._screen.lines - 1)]
            if item >= self._screen_start
            else kept.lines[max(0, item - kept.dropped)]
        )
