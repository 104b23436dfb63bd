"""A terminal as someone reads it: scrollback and screen in one viewport, and a search through them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from dsh_tui.control.pages import Page
from dsh_tui.terminal.lines import Kept, Line, rows_of, whole_lines
from dsh_tui.view.look import Look
from dsh_tui.view.terminal.cells import row_of
from dsh_tui.view.text.body import Body, single
from dsh_tui.view.text.patterns import hits_in
from dsh_tui.view.text.rows import Row
from dsh_tui.view.text.spans import marked
from dsh_tui.view.text.viewport import Place, Viewport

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

    def texts(self) -> Iterator[tuple[int, str]]:
        """Each whole line, with its first item."""
        self.catch_up()
        kept = () if self._screen.is_alternate else self._screen.scrollback.lines
        return ((self.viewport.first + at, text) for at, text in whole_lines((*kept, *self._screen.rows)))

    def _line(self, item: int) -> Line | Kept:
        kept = self._screen.scrollback
        return (
            self._screen.rows[min(item - self._screen_start, self._screen.lines - 1)]
            if item >= self._screen_start
            else kept.lines[max(0, item - kept.dropped)]
        )


class TerminalSearch(Page):
    placeholder = "tabs.search"
    is_for_terminal = True

    def __init__(self, reader: TerminalReader, look: Look) -> None:
        self._reader, self._look = reader, look
        self._hits: list[int] = []
        """The lines that have one."""
        self._at = 0

    @property
    def can_choose(self) -> bool:
        return bool(self._hits)

    @property
    def position(self) -> str:
        return (
            f"{self._at + 1}/{len(self._hits)}"
            if self._hits
            else self._look.words("search.none") * bool(self.query)
        )

    def filter(self, query: str) -> None:
        self.query, needle = query, query.lower()
        self._hits = [item for item, text in self._reader.texts() if needle in text.lower()] if query else []
        self._at = 0
        self.move(-1)

    def choose(self) -> None:
        self.move(-1)

    def move(self, rows: int) -> None:
        viewport = self._reader.viewport
        if self._hits:
            self._at = (self._at + (1 if rows > 0 else -1)) % len(self._hits)
            item = max(self._hits[self._at], viewport.first)
            hits = hits_in(self._reader.body(item).rows(0, viewport.width), self.query)
            if (place := Place(item, 0, hits[0][0][0] if hits and hits[0] else 0)) not in dict(
                viewport.lines()
            ):
                viewport.hold(place, viewport.height // 2)

    def decorated(self, place: Place, row: Row) -> Row:
        palette, body = self._look.palette, row.body
        style = palette.current_hit if self._hits and place.item == self._hits[self._at] else palette.hit
        for hit in hits_in([row], self.query) if self.query else ():
            for _, start, end in hit:
                body = marked(body, start, end, style)
        return row if body is row.body else replace(row, body=body)
