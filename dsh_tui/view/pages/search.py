"""Searching the whole session. The transcript stays in view, with the hits marked."""

from collections.abc import Callable

from dsh_tui.control.pages import Page
from dsh_tui.document.entry_list import EntryList
from dsh_tui.projection.search import Index
from dsh_tui.view.look import Look
from dsh_tui.view.reader import Reader


class Search(Page):
    placeholder = "search.placeholder"

    def __init__(self, look: Look, reader: Reader, load_older: Callable[[], None]) -> None:
        self._words, self._reader, self._load_older = look.words, reader, load_older
        self._index = Index()
        self._counted: tuple[EntryList, str] | None = None
        self._counts: dict[str, int] = {}
        self._current: tuple[str, int] | None = None
        self._number = self._total = 0

    @property
    def can_choose(self) -> bool:
        return self._total > 0

    @property
    def position(self) -> str:
        """Such as "3/17"."""
        if not self.query:
            return ""
        text = f"{self._number}/{self._total}" if self._total else self._words("search.none")
        return f"{text} · {self._words('search.loading')}" if self._reader.document.window.has_older else text

    def filter(self, query: str) -> None:
        self.query = self._reader.query = query
        self._current = None

    def follow(self, reader: Reader) -> None:
        """The session may have opened, or changed, since the search began."""
        if reader is not self._reader:
            self._reader = reader
            self.filter(self.query)
        self.refresh()

    def refresh(self) -> None:
        """Count again if the query or the entries have changed. A new query starts at the newest hit."""
        document, counted = self._reader.document, self._counted
        if document.window.has_older:
            self._load_older()
        if (
            counted
            and counted[0] is document.entries
            and counted[1] == self.query
            and (self._current or not self._total)
        ):
            return
        changed = document.entries.changed_since(counted[0]) if counted and counted[1] == self.query else None
        entries = [entry for key in changed or () if (entry := document.entries.get(key))]
        # Most changes, such as a reply that streams, leave the counts as they are.
        if changed is None or self._index.count(entries, self.query) != {
            key: self._counts[key] for key in changed if key in self._counts
        }:
            self._counts = self._index.count(document.entries, self.query)
        self._counted, self._total = (document.entries, self.query), sum(self._counts.values())
        if self._current is None or self._current[1] >= self._counts.get(self._current[0], 0):
            self._go(self._total)
        else:
            keys = list(self._counts)
            self._number = (
                sum(self._counts[key] for key in keys[: keys.index(self._current[0])]) + self._current[1] + 1
            )

    def choose(self) -> None:
        self.move(-1)

    def move(self, rows: int) -> None:
        self.refresh()
        if self._total:
            self._go((self._number - 1 + rows) % self._total + 1)

    def move_pages(self, pages: int) -> None:
        self._reader.page(pages)

    def move_to(self, *, end: bool) -> None:
        self.refresh()
        self._go(self._total if end else 1)

    def closed(self) -> None:
        self._reader.end_search()

    def _go(self, number: int) -> None:
        self._number, self._current = number, None
        for key, count in self._counts.items():
            if number <= count:
                self._current = key, number - 1
                self._reader.go_to_hit(*self._current)
                return
            number -= count
