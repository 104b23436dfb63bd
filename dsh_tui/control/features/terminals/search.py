"""Searching one terminal's scrollback and screen."""

from collections.abc import Iterator

from dsh_tui.config.catalog import Catalog
from dsh_tui.control.core.cursor import ListCursor
from dsh_tui.control.pages.page import Page
from dsh_tui.signals import Signal
from dsh_tui.terminal.lines import whole_lines
from dsh_tui.terminal.terminal import Terminal


class TerminalSearch(Page):
    kind = "terminal_search"
    placeholder = "tabs.search"
    is_for_terminal = True

    def __init__(self, words: Catalog, terminal: Terminal) -> None:
        super().__init__()
        self._words = words
        self.terminal = terminal
        self.hits = ListCursor[int](wraps=True)
        """The lines that have one, counted from the first that the terminal ever had."""
        self.moved = Signal[[]]()

    @property
    def can_choose(self) -> bool:
        return bool(self.hits)

    @property
    def status(self) -> str:
        if self.query and not self.hits:
            return self._words("search.none")
        return self.hits.position

    def filter(self, query: str) -> None:
        self.query = query
        needle = query.lower()
        self.hits.show([number for number, text in self._lines() if needle in text.lower()] if query else [])
        self.move(-1)

    def choose(self) -> None:
        self.move(-1)

    def move(self, rows: int) -> None:
        if self.hits:
            self.hits.move(1 if rows > 0 else -1)
            self.moved.emit()

    def move_pages(self, pages: int) -> None:
        self.move(pages)

    def _lines(self) -> Iterator[tuple[int, str]]:
        """A full-screen program has no scrollback."""
        screen = self.terminal.screen
        kept = screen.scrollback
        earlier = () if screen.is_alternate else kept.lines
        first = kept.dropped + len(kept.lines) - len(earlier)
        return ((first + at, text) for at, text in whole_lines((*earlier, *screen.rows)))
