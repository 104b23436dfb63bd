"""A terminal as someone reads it: scrollback and screen in one viewport."""

from typing import TYPE_CHECKING

from dsh_tui.terminal.lines import Kept, Line, rows_of
from dsh_tui.view.kit.text.body import Body, single
from dsh_tui.view.kit.text.viewport import Viewport
from dsh_tui.view.terminal.cells import row_of

if TYPE_CHECKING:
    from dsh_tui.terminal.screen import Screen


class TerminalReader:
    """An item is a line of the scrollback, or after those a row of the screen."""

    def __init__(self, screen: "Screen") -> None:
        self._screen = screen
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
        return single(
            lambda width: [row_of(row, "" if at else joint) for at, row in enumerate(rows_of(line, width))]
        )

    def _line(self, item: int) -> Line | Kept:
        kept = self._screen.scrollback
        return (
            self._screen.rows[min(item - self._screen_start, self._screen.lines - 1)]
            if item >= self._screen_start
            else kept.lines[max(0, item - kept.dropped)]
        )
