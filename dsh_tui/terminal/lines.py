"""Rows of cells, and the scrollback that keeps them once they have left the screen."""

import sys
from array import array
from collections import deque
from collections.abc import Iterable, Iterator, Sequence

TAIL = "\0"
"""The second cell of a wide character."""
KEPT_LINES = 10_000
# Only lines that average over 200 cells reach this first. It holds a tab under 30 MB.
_KEPT_CELLS = 2_000_000
_LONGEST_KEPT_LINE = 4000


def pens_of(pen: int, count: int) -> "array[int]":
    return array("Q", (pen,)) * count


def text_of(cells: Sequence[str]) -> str:
    return "".join(cells).replace(TAIL, "")


class Line:
    """A row of the screen. It is only as long as what was written."""

    __slots__ = ("cells", "pens", "wrapped")

    def __init__(
        self, cells: Sequence[str] = (), pens: "array[int] | None" = None, wrapped: bool = False
    ) -> None:
        self.cells = list(cells)
        self.pens = pens_of(0, len(cells)) if pens is None else pens
        self.wrapped = wrapped
        """Its text goes on in the next row."""

    def put(self, x: int, cells: Sequence[str], pen: int) -> None:
        end = x + len(cells)
        if x != len(self.cells):
            self.part_at(x)
            if end < len(self.cells):
                self.part_at(end)
        self.cells[x:end] = cells
        self.pens[x:end] = pens_of(pen, len(cells))

    def part_at(self, x: int) -> None:
        """Make `x` a place between two characters: pad up to it, or blank a wide one that lies across."""
        if (missing := x - len(self.cells)) > 0:
            self.cells += " " * missing
            self.pens += pens_of(0, missing)
        elif missing and self.cells[x] == TAIL:
            self.cells[x - 1 : x + 1] = "  "

    def cut(self, start: int, end: int | None = None) -> None:
        """Take cells out. Those to the right move up."""
        if start < len(self.cells):
            self.part_at(start)
            if end is not None and end < len(self.cells):
                self.part_at(end)
            del self.cells[start:end], self.pens[start:end]

    def open_up(self, x: int, count: int, pen: int) -> None:
        self.part_at(x)
        self.cells[x:x] = " " * count
        self.pens[x:x] = pens_of(pen, count)


class Kept:
    """A line in the scrollback, whole however many rows it took, so that any width can show it."""

    __slots__ = ("cells", "pens", "wrapped")

    def __init__(self, cells: Sequence[str], pens: "array[int]", wrapped: bool) -> None:
        joined = "".join(cells)
        self.cells: Sequence[str] = joined if len(joined) == len(cells) else tuple(map(sys.intern, cells))
        self.pens = pens[:]
        self.wrapped = wrapped


def whole_lines(lines: Iterable[Line | Kept]) -> Iterator[tuple[int, str]]:
    """Each text as it was before wrapping, with the index at which it starts."""
    first = 0
    parts = list[str]()
    for index, line in enumerate(lines):
        parts.append(text_of(line.cells))
        if not line.wrapped:
            yield first, "".join(parts).rstrip()
            first = index + 1
            parts = []
    if parts:
        yield first, "".join(parts).rstrip()


def unwrapped(lines: Iterable[Line | Kept]) -> list[Kept]:
    """Copies that later output leaves as they are, each as it was before wrapping."""
    whole: list[Kept] = []
    for line in lines:
        if whole and whole[-1].wrapped and len(whole[-1].pens) < _LONGEST_KEPT_LINE:
            whole[-1] = Kept([*whole[-1].cells, *line.cells], whole[-1].pens + line.pens, line.wrapped)
        else:
            whole.append(line if isinstance(line, Kept) else Kept(line.cells, line.pens, line.wrapped))
    return whole


def rows_of(line: Line | Kept, width: int) -> list[Line]:
    rows = []
    start = 0
    cells = line.cells
    while len(cells) - start > width:
        end = start + width
        if cells[end] == TAIL and width > 1:
            # A wide character stays whole.
            end -= 1
        rows.append(Line(cells[start:end], line.pens[start:end], wrapped=True))
        start = end
    return [*rows, Line(cells[start:], line.pens[start:], line.wrapped)]


class Scrollback:
    def __init__(self) -> None:
        self.lines: deque[Kept] = deque()
        self.dropped = 0
        """Lines are numbered from the very first, so that a reader's place holds as old ones go."""
        self._cells = 0

    def add(self, row: Line) -> None:
        lines = self.lines
        self._cells += len(row.cells)
        if lines and lines[-1].wrapped and len(lines[-1].pens) < _LONGEST_KEPT_LINE:
            lines[-1] = Kept([*lines[-1].cells, *row.cells], lines[-1].pens + row.pens, row.wrapped)
        else:
            lines.append(Kept(row.cells, row.pens, row.wrapped))
        while len(lines) > KEPT_LINES or self._cells > _KEPT_CELLS:
            self._cells -= len(lines.popleft().pens)
            self.dropped += 1

    def take_last(self) -> Kept:
        self._cells -= len(self.lines[-1].pens)
        return self.lines.pop()

    def clear(self) -> None:
        self.dropped += len(self.lines)
        self.lines.clear()
        self._cells = 0


def reflow(
    rows: list[Line], cursor: tuple[int, int], size: tuple[int, int], above: Scrollback
) -> tuple[list[Line], int, int]:
    """The rows, and the cursor's column and row, for a new size. What no longer fits goes `above`."""
    (x, y) = cursor
    (width, height) = size
    at_bottom = y == len(rows) - 1
    used = max(y, max((at for at, row in enumerate(rows) if text_of(row.cells).strip()), default=0))
    flowed: list[Line] = []
    whole = Line()
    if above.lines and above.lines[-1].wrapped:
        whole = Line((start := above.take_last()).cells, start.pens)
    offset = None
    new_x = 0
    new_y = 0
    for at, row in enumerate(rows[: used + 1]):
        if at == y:
            offset = len(whole.cells) + x
        whole.cells += row.cells
        whole.pens += row.pens
        if row.wrapped and at < used:
            continue
        whole.cut(max(len("".join(cell[0] for cell in whole.cells).rstrip(" ")), width, offset or 0))
        parts = rows_of(whole, width)
        if offset is not None:
            new_y = len(flowed)
            for part in parts[:-1]:
                if offset < len(part.cells):
                    break
                offset = offset - len(part.cells)
                new_y = new_y + 1
            new_x = min(offset, width)
            offset = None
        flowed = flowed + parts
        whole = Line()
    while at_bottom and above.lines and len(flowed) < height:
        earlier = rows_of(above.take_last(), width)
        flowed = earlier + flowed
        new_y = new_y + len(earlier)
    excess = max(0, len(flowed) - height)
    for row in flowed[:excess]:
        above.add(row)
    return flowed[excess:] + [Line() for _ in range(height - len(flowed))], new_x, max(0, new_y - excess)
