"""Pages that take the transcript's place for a while: lists and things to read."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from dsh_tui.control.ports import Field

VERBS = ("switch", "switch_back", "save", "toggle", "add", "edit", "remove", "stop", "refresh", "more")
"""Each is the action `page.<verb>`, so that a key does the same kind of thing on every page."""


class Verb(NamedTuple):
    label: str
    """A message key. Without one it has no button."""
    run: Callable[[], object]


class Page:
    """The defaults do nothing."""

    placeholder = ""
    """The message key of the filter's hint. A page that has one takes the typing."""
    query = ""
    is_a_document = False
    """What is typed goes into a whole text, rather than a filter."""
    is_for_terminal = False
    """The terminal stays in view."""
    needs_dsh = True
    """It closes when the connection that it has loaded from is lost."""
    choose_hint = ""
    """The message key of what Enter does, if that is not to open."""
    step_hint = "hint.unfold"

    @property
    def can_choose(self) -> bool:
        return False

    @property
    def can_step(self) -> bool:
        return False

    @property
    def verbs(self) -> Mapping[str, Verb]:
        """Those that can be done now."""
        return {}

    def step(self, steps: int) -> None:
        """Left, for a negative number."""

    def shown(self) -> None:
        """It is on top again."""

    def filter(self, query: str) -> None:
        self.query = query

    def move(self, rows: int) -> None:
        """Up, for a negative number."""

    def move_pages(self, pages: int) -> None:
        self.move(10 * pages)

    def move_to(self, *, end: bool) -> None:
        self.move(1_000_000_000 if end else -1_000_000_000)

    def choose(self) -> None:
        """Act on what is highlighted."""

    def dismissed(self) -> bool:
        """By the person, and not to make way for something else. True keeps it open."""
        return False

    def closed(self) -> None:
        """Stop any work."""


class Pages:
    """A stack, so that closing a detail returns to its list."""

    def __init__(self, query: Field, on_change: Callable[[], None], is_covered: Callable[[], bool]) -> None:
        self._query, self._on_change, self._is_covered = query, on_change, is_covered
        self._stack: list[Page] = []

    def __contains__(self, page: Page) -> bool:
        return page in self._stack

    @property
    def top(self) -> Page | None:
        """The one that has the keys."""
        return None if self._is_covered() else self.last

    @property
    def last(self) -> Page | None:
        """It stays in view behind a question of its own."""
        return self._stack[-1] if self._stack else None

    @property
    def takes_typing(self) -> bool:
        return self.top is not None and bool(self.top.placeholder)

    def down_from_last(self) -> Iterator[Page]:
        return reversed(self._stack)

    def open(self, page: Page) -> None:
        """In place of whatever is open."""
        self.close_all()
        self.push(page)

    def push(self, page: Page) -> None:
        self._stack.append(page)
        self.show_query()

    def close(self) -> None:
        if self._stack:
            self._stack.pop().closed()
            if self.last is not None:
                self.last.shown()
            self.show_query()

    def dismiss(self) -> None:
        if self.last is not None and not self.last.dismissed():
            self.close()

    def close_all(self) -> None:
        while self._stack:
            self.close()

    def show_query(self) -> None:
        """Call when a page has changed its own."""
        self._query.set_value(self.last.query if self.last else "")
        self._on_change()
