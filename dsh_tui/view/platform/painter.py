"""Writing only what differs between one frame and the next."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from dsh_tui.view.platform.cells import Cells, Pen, change, for_a_space, is_of_sure_width

_LONGEST_GAP = 4
"""Cells that are the same are written again if there are so few, as a jump is no shorter."""
_SHORTEST_ERASED = 9
_WORTH_A_SCROLL = 40
"""Characters that it saves."""


@dataclass(slots=True)
class Line:
    glyphs: list[str]
    pens: list[Pen]
    is_sure: bool = True
    texts: list[tuple[int, str]] = field(default_factory=list)
    """Each part with its column. A line is known by them when it has moved."""

    def put(self, column: int, cells: Cells) -> None:
        end = min(column + len(cells.glyphs), len(self.glyphs))
        self.glyphs[column:end] = cells.glyphs[: end - column]
        self.pens[column:end] = cells.pens[: end - column]
        self.is_sure = self.is_sure and cells.is_sure
        if cells.text:
            self.texts.append((column, cells.text))


class Painter:
    """It knows what the terminal shows, until it is told to forget that. Line wrapping must be off."""

    def __init__(self, *, erases_in_colour: bool = True) -> None:
        self._erases_in_colour = erases_in_colour
        self._shown: list[Line | None] = []
        self._width = 0
        self._parts: list[str] = []
        self._pen = Pen()
        self._cursor: tuple[int, int] | None = None

    def forget(self) -> None:
        self._shown = []

    def paint(self, lines: Sequence[Line]) -> str:
        """What to write. It leaves the cursor anywhere, and the colours plain."""
        self._parts = []
        self._cursor = None
        if len(self._shown) != len(lines) or self._width != len(lines[0].glyphs):
            self._shown = [None] * len(lines)
            self._width = len(lines[0].glyphs)
            self._parts.append("\x1b[m")
        self._scroll(lines)
        for row, line in enumerate(lines):
            self._update(row, line)
        self._use(Pen())
        return "".join(self._parts)

    def _update(self, row: int, new: Line) -> None:
        old = self._shown[row]
        if old is None or old.glyphs != new.glyphs or old.pens != new.pens:
            self._paint_line(row, old if old and old.is_sure and new.is_sure else None, new)
        self._shown[row] = new

    def _scroll(self, lines: Sequence[Line]) -> None:
        if (found := _best_scroll(self._shown, lines)) is None:
            return
        top, bottom, rows = found
        # Deleting lines at its top moves the rest up, and inserting moves it down.
        self._parts.append(
            f"\x1b[{top + 1};{bottom}r\x1b[{top + 1}H\x1b[{abs(rows)}{'M' if rows > 0 else 'L'}\x1b[r"
        )
        blank: list[Line | None] = [None] * abs(rows)
        region = self._shown[top:bottom]
        self._shown[top:bottom] = region[rows:] + blank if rows > 0 else blank + region[:rows]

    def _paint_line(self, row: int, old: Line | None, new: Line) -> None:
        glyphs = new.glyphs
        pens = new.pens
        if old is None:
            differing: Sequence[int] = range(self._width)
            if not new.is_sure or "" in glyphs:
                # Tmux loses a glyph beside an old wide one of which only half was erased.
                self._move(row, 0)
                self._parts.append("\x1b[K")
        else:
            pairs = enumerate(zip(glyphs, old.glyphs, pens, old.pens, strict=True))
            differing = [at for at, (one, was, pen, had) in pairs if one != was or pen != had]
        done = 0
        for at in differing:
            if at < done:
                continue
            start = at if glyphs[at] else at - 1
            is_near = self._cursor == (row, done) and start - done <= _LONGEST_GAP
            if is_near and all(self._suits(glyphs[one], pens[one]) for one in range(done, start)):
                self._parts.append("".join(glyphs[done:start]))
            else:
                self._move(row, start)
            done = self._write(row, start, old, new, differing[-1])

    def _write(self, row: int, at: int, old: Line | None, line: Line, last: int) -> int:
        """One glyph, or a run of spaces. Returns the column behind it."""
        glyphs = line.glyphs
        glyph = glyphs[at]
        pen = line.pens[at]
        if not self._suits(glyph, pen):
            # A space keeps the ink, which the next word is likely to have too.
            self._use(
                self._pen._replace(paper=pen.paper, attributes=(), link="") if _is_blank(glyph, pen) else pen
            )
        end = at + 1
        if _is_blank(glyph, pen) and (self._erases_in_colour or pen == Pen()):
            # Tmux leaves an erased end of a line out of a capture, colour and all.
            limit = self._width if pen == Pen() else self._width - 1
            while end < limit and glyphs[end] == " " and line.pens[end] == pen:
                end += 1
            if old and end < self._width and not old.glyphs[end]:
                end -= 1
            if min(end, last + 1) - at >= (_SHORTEST_ERASED if end < self._width else 3):
                self._parts.append(f"\x1b[{end - at}X" if end < self._width else "\x1b[K")
                self._cursor = (row, at)
                return end
            end = at + 1
        while end < self._width and not glyphs[end]:
            end += 1
        if line.is_sure or is_of_sure_width(glyph):
            self._parts.append(glyph)
            self._cursor = (row, end) if end < self._width else None
        else:
            # Whatever width the terminal gives it, nothing old stays, and what follows is in its place.
            self._parts.append(f"\x1b[{end - at}X{glyph}")
            self._cursor = None
        return end

    def _suits(self, glyph: str, pen: Pen) -> bool:
        return pen == self._pen or (glyph == " " and pen == for_a_space(self._pen))

    def _use(self, pen: Pen) -> None:
        self._parts.append(change(self._pen, pen))
        self._pen = pen

    def _move(self, row: int, column: int) -> None:
        if self._cursor == (row, column):
            return
        if self._cursor and self._cursor[0] == row:
            self._parts.append(f"\x1b[{column + 1}G")
        else:
            self._parts.append(f"\x1b[{row + 1};{column + 1}H" if column else f"\x1b[{row + 1}H")
        self._cursor = (row, column)


def _is_blank(glyph: str, pen: Pen) -> bool:
    return glyph == " " and not pen.attributes and not pen.link


def _best_scroll(shown: Sequence[Line | None], lines: Sequence[Line]) -> tuple[int, int, int] | None:
    """The first row, the row behind the last, and by how many to move them up."""
    places: dict[tuple[int, str], list[int]] = {}
    for row, line in enumerate(shown):
        for text in line.texts if line else ():
            places.setdefault(text, []).append(row)
    savings = Counter[int]()
    moved: dict[int, list[int]] = {}
    unmoved = [0] * len(lines)
    for row, line in enumerate(lines):
        for text in line.texts:
            size = len(text[1].lstrip())
            if row in (earlier := places.get(text, ())):
                unmoved[row] += size
                continue
            for source in earlier:
                savings[source - row] += size
                moved.setdefault(source - row, []).append(row)
    if not savings:
        return None
    rows, saved = savings.most_common(1)[0]
    top = moved[rows][0] + min(rows, 0)
    bottom = moved[rows][-1] + max(rows, 0) + 1
    return (top, bottom, rows) if saved - sum(unmoved[top:bottom]) >= _WORTH_A_SCROLL else None
