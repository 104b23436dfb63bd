"""Searching the whole session. The transcript stays in view, with the hits marked."""

from collections.abc import Collection

from dsh_tui.config.catalog import Catalog
from dsh_tui.control.chat.navigator import SubagentNavigator
from dsh_tui.control.pages.page import Page
from dsh_tui.document.entry_list import EntryList
from dsh_tui.projection.search import Index
from dsh_tui.signals import Signal


class SearchPage(Page):
    kind = "search"
    placeholder = "search.placeholder"

    def __init__(self, words: Catalog, navigator: SubagentNavigator) -> None:
        super().__init__()
        self._words = words
        self._navigator = navigator
        self.moved = Signal[[str, int]]()
        """To an entry, by its id, and to one of its hits."""
        self.counted = Signal[[]]()
        """The query has changed, or the entries that have it."""
        self._index = Index()
        self._counted: tuple[EntryList, str] | None = None
        self._counts: dict[str, int] = {}
        self._current: tuple[str, int] | None = None
        self._number = self._total = 0

    @property
    def hit_entries(self) -> Collection[str]:
        """Their ids. It is the same object for as long as they stay the same."""
        return self._counts

    @property
    def can_choose(self) -> bool:
        return self._total > 0

    @property
    def choose_hint(self) -> str:
        return "hint.search.move"

    @property
    def choose_keys(self) -> str:
        return "↑↓"

    @property
    def status(self) -> str:
        """Such as "3/17"."""
        if not self.query:
            return ""
        text = f"{self._number}/{self._total}" if self._total else self._words("search.none")
        return (
            f"{text} · {self._words('search.loading')}" if self._navigator.document.window.has_older else text
        )

    def filter(self, query: str) -> None:
        self.query = query
        self._current = None
        self.counted.emit()

    def update(self) -> None:
        """Count again if the query or the entries have changed. A new query starts at the newest hit."""
        document = self._navigator.document
        counted = self._counted
        if document.window.has_older:
            self._navigator.load_older()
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
            self.counted.emit()
        self._counted = (document.entries, self.query)
        self._total = sum(self._counts.values())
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
        self.update()
        if self._total:
            self._go((self._number - 1 + rows) % self._total + 1)

    def move_to(self, *, end: bool) -> None:
        self.update()
        self._go(self._total if end else 1)

    def _go(self, number: int) -> None:
        self._number = number
        self._current = None
        for key, count in self._counts.items():
            if number <= count:
                self._current = key, number - 1
                self.moved.emit(*self._current)
                return
            number -= count
