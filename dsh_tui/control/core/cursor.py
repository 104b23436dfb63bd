"""The one list cursor: which item of a list is highlighted."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

T = TypeVar("T")


class ListCursor(Generic[T]):
    """The index is always that of an item, or zero in an empty list."""

    def __init__(
        self, items: Sequence[T] = (), *, key: Callable[[T], object] = lambda item: item, wraps: bool = False
    ) -> None:
        """`key` finds an item again in a changed list. If it `wraps`, a step past an end is the other end."""
        self.items = items
        self.index = 0
        self.page_rows = 10
        """How many items a page's worth is."""
        self._key = key
        self._wraps = wraps

    def __len__(self) -> int:
        return len(self.items)

    @property
    def item(self) -> T | None:
        return self.items[self.index] if self.items else None

    @property
    def position(self) -> str:
        """Such as "3/17"."""
        return f"{self.index + 1}/{len(self.items)}" if self.items else ""

    def move(self, rows: int) -> None:
        if self._wraps and abs(rows) == 1 and self.items:
            self.index = (self.index + rows) % len(self.items)
        else:
            self.go_to(self.index + rows)

    def go_to(self, index: int) -> None:
        self.index = max(0, min(index, len(self.items) - 1))

    def select(self, key: object) -> bool:
        """False, and no move, if no item has that key."""
        for index, item in enumerate(self.items):
            if self._key(item) == key:
                self.index = index
                return True
        return False

    def show(self, items: Sequence[T], index: int = 0) -> None:
        self.items = items
        self.go_to(index)

    def follow(self, items: Sequence[T]) -> None:
        """Take the changed list, and stay on the same item. If that is gone, stay in its place."""
        before = self.item
        self.show(items, self.index)
        if before is not None:
            self.select(self._key(before))
