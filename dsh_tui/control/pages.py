"""Pages that take the transcript's place for a while: lists and things to read."""

from collections.abc import Callable

from dsh_tui.control.ports import Field


class Page:
    """The defaults do nothing."""

    placeholder = ""
    """The message key of the filter's hint. A page that has one takes the typing."""
    query = ""
    is_for_terminal = False
    """The terminal stays in view."""

    @property
    def can_choose(self) -> bool:
        return False

    @property
    def can_step(self) -> bool:
        return False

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

    def closed(self) -> None:
        """Stop any work."""


class Pages:
    """A stack, so that closing a detail returns to its list."""

    def __init__(self, query: Field, on_change: Callable[[], None]) -> None:
        self._query, self._on_change = query, on_change
        self._stack: list[Page] = []

    @property
    def top(self) -> Page | None:
        return self._stack[-1] if self._stack else None

    @property
    def takes_typing(self) -> bool:
        return self.top is not None and bool(self.top.placeholder)

    def open(self, page: Page) -> None:
        """In place of whatever is open."""
        self.close_all()
        self.push(page)

    def push(self, page: Page) -> None:
        self._stack.append(page)
        self._shown()

    def close(self) -> None:
        if self._stack:
            self._stack.pop().closed()
            if self.top is not None:
                self.top.shown()
            self._shown()

    def close_all(self) -> None:
        while self._stack:
            self.close()

    def _shown(self) -> None:
        self._query.set_value(self.top.query if self.top else "")
        self._on_change()
