"""Content as a sequence of small blocks, each turned into rows only when it is looked at."""

import bisect
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.spans import Spans, width_of

LONGEST_BLOCK = 4000
_MOST_CACHED = 500


class Body(Protocol):
    def __len__(self) -> int:
        """The number of blocks."""

    def rows(self, block: int, width: int) -> Sequence[Row]: ...

    def sources(self) -> Sequence[str | None]:
        """For each block, the text that it is drawn from, if that is known without drawing it."""


class Lazy:
    """`count` blocks that a function draws."""

    def __init__(
        self,
        count: int,
        draw: Callable[[int, int], Sequence[Row]],
        sources: Callable[[], Sequence[str | None]] | None = None,
    ) -> None:
        self._count = count
        self._draw = draw
        self._sources = sources
        self._drawn: dict[tuple[int, int], Sequence[Row]] = {}

    def __len__(self) -> int:
        return self._count

    def rows(self, block: int, width: int) -> Sequence[Row]:
        if (rows := self._drawn.get((block, width))) is None:
            if len(self._drawn) >= _MOST_CACHED:
                self._drawn.clear()
            rows = self._drawn[block, width] = self._draw(block, width)
        return rows

    def sources(self) -> Sequence[str | None]:
        return self._sources() if self._sources else [None] * self._count


class Stack:
    """Bodies, one under the other. Their lengths must not change afterwards."""

    def __init__(self, *parts: Body) -> None:
        self._parts = parts
        self._starts = [0, *itertools.accumulate(map(len, parts))]

    def __len__(self) -> int:
        return self._starts[-1]

    def rows(self, block: int, width: int) -> Sequence[Row]:
        part = bisect.bisect_right(self._starts, block) - 1
        return self._parts[part].rows(block - self._starts[part], width)

    def sources(self) -> Sequence[str | None]:
        return list(itertools.chain.from_iterable(part.sources() for part in self._parts))


def single(draw: Callable[[int], Sequence[Row]]) -> Body:
    return Lazy(1, lambda _, width: draw(width))


def fixed(*rows: Row) -> Body:
    return single(lambda _: rows)


def indented(body: Body, gutter: Spans) -> Body:
    inset = width_of(gutter)
    return Lazy(
        len(body),
        lambda block, width: [row.indented(gutter) for row in body.rows(block, width - inset)],
        body.sources,
    )


def glimpse(body: Body, height: int, more: Callable[[int], Row], *, tail: bool = False) -> Body:
    """The first or last rows of a body, and a row that says how many lines are left out."""

    def draw(width: int) -> list[Row]:
        rows: list[Row] = []
        whole = 0
        for block in reversed(range(len(body))) if tail else range(len(body)):
            if len(rows) >= height:
                break
            rows += body.rows(block, width)[:: -1 if tail else 1]
            if len(rows) <= height:
                whole += 1
        rows = rows[:height] + ([more(len(body) - whole)] if whole < len(body) else [])
        return rows[::-1] if tail else rows

    return single(draw)


def pieces(line: str) -> Iterator[str]:
    """A line in stretches short enough to draw at once, cut after a space where there is one."""
    start = 0
    while len(line) - start > LONGEST_BLOCK:
        end = line.rfind(" ", start + LONGEST_BLOCK // 2, start + LONGEST_BLOCK) + 1 or start + LONGEST_BLOCK
        yield line[start:end]
        start = end
    yield line[start:]


def by_line(lines: Sequence[str], draw: Callable[[str, int, int], list[Row]]) -> Body:
    """A block for each line, and several for a very long one. `draw` gets text, line number and width."""
    if max(map(len, lines), default=0) <= LONGEST_BLOCK:
        return Lazy(len(lines), lambda number, width: draw(lines[number], number, width), lambda: lines)
    parts = [
        (piece, number, place)
        for number, line in enumerate(lines)
        for place, piece in enumerate(pieces(line))
    ]

    def draw_part(block: int, width: int) -> list[Row]:
        piece, number, place = parts[block]
        rows = draw(piece, number, width)
        if place and rows:
            rows[0].joint = ""
        return rows

    return Lazy(len(parts), draw_part, lambda: [part[0] for part in parts])
