"""Scrolling through bodies without knowing their heights.

The position is a place in the content, not a count of rows from its start. So nothing out of
sight is ever measured, and no change out of sight can move the reader.
"""

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

from dsh_tui.view.kit.text.body import Body
from dsh_tui.view.kit.text.rows import Row


class Place(NamedTuple):
    item: int
    block: int = 0
    row: int = 0


Line: TypeAlias = tuple[Place, Row]
START = Place(0)


class Viewport:
    def __init__(
        self, count: Callable[[], int], body: Callable[[int], Body], top: Place | None = None
    ) -> None:
        self._count = count
        self._body = body
        self.top = top
        """None follows the end."""
        self.first = 0
        """The items before this one are hidden."""
        self.width = self.height = 0

    def down_from(self, start: Place) -> Iterator[Line]:
        """The rows from `start` on. A place that no longer exists stands for the nearest that does."""
        for item in range(max(start.item, self.first), self._count()):
            body = self._body(item)
            for block in range(start.block if item == start.item else 0, len(body)):
                rows = body.rows(block, self.width)
                first = max(0, min(start.row, len(rows) - 1)) if (item, block) == start[:2] else 0
                for row in range(first, len(rows)):
                    yield Place(item, block, row), rows[row]

    def up_from(self, end: Place | None) -> Iterator[Line]:
        """The rows above `end`, nearest first."""
        end = end or Place(self._count())
        for item in range(min(end.item, self._count() - 1), self.first - 1, -1):
            body = self._body(item)
            for block in range(min(end.block, len(body) - 1) if item == end.item else len(body) - 1, -1, -1):
                rows = body.rows(block, self.width)
                stop = min(end.row, len(rows)) if (item, block) == end[:2] else len(rows)
                for row in range(stop - 1, -1, -1):
                    yield Place(item, block, row), rows[row]

    def lines(self) -> list[Line]:
        """What is in view. If the end has come into it, the view follows the end again."""
        if self.top is not None:
            below = list(itertools.islice(self.down_from(self.top), self.height + 1))
            if len(below) > self.height:
                return below[:-1]
            self.top = None
        return list(itertools.islice(self.up_from(None), self.height))[::-1]

    def scroll(self, rows: int) -> None:
        if not (lines := self.lines()) or (rows > 0 and self.top is None):
            return
        if rows < 0:
            self.hold(lines[0][0], -rows)
        else:
            self.top = next(
                (place for place, _ in itertools.islice(self.down_from(lines[0][0]), rows, None)), None
            )

    def hold(self, place: Place, y: int) -> None:
        """Scroll so that `place` is `y` rows from the top, or as near as the start allows."""
        above = list(itertools.islice(self.up_from(place), y))
        self.top = above[-1][0] if above else place

    def has_more_above(self, lines: list[Line]) -> bool:
        return bool(lines) and next(self.up_from(lines[0][0]), None) is not None
