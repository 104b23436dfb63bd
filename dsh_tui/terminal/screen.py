"""The grid. pyte keeps the cursor, margins, tab stops, modes and character sets; the cells are ours,
as its own have no alternate screen, scrollback, wrap marks or room for a character of several parts."""

import copy
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import pyte
from pyte import charsets, modes
from pyte.screens import Cursor, Margins
from wcwidth import wcswidth, wcwidth

from dsh_tui.terminal.lines import TAIL, Line, Scrollback, reflow, text_of
from dsh_tui.terminal.pens import BACKGROUND

_JOINER = "\u200d"
_SKIN_TONES = "".join(map(chr, range(0x1F3FB, 0x1F400)))
_LONGEST_CLUSTER = 16
_MOST_SPILLED_ROWS = 2000
_width_of: Callable[[str], int] = lru_cache(maxsize=8192)(wcwidth)


def _is_flag(char: str) -> bool:
    return "\U0001f1e6" <= char <= "\U0001f1ff"


class Screen(pyte.Screen):
    def __init__(self, columns: int, lines: int, on_line: Callable[[str], None]) -> None:
        """`on_line` hears each line of the normal screen as a line feed ends it."""
        self.scrollback = Scrollback()
        self._on_line = on_line
        super().__init__(columns, lines)

    def reset(self) -> None:
        super().reset()
        self.rows = [Line() for _ in range(self.lines)]
        self.pen = 0
        self._normal: tuple[list[Line], Cursor] | None = None
        """While the alternate screen shows."""
        self._saved: dict[bool, tuple[Cursor, int, tuple[str, str, int], bool]] = {}
        self._spilled: list[str] = []
        """The start of the line that the top row continues."""
        self._last = ""

    @property
    def is_alternate(self) -> bool:
        return self._normal is not None

    @property
    def display(self) -> list[str]:
        return [text_of(row.cells).rstrip() for row in self.rows]

    def current_line(self, *, to_cursor: bool = False) -> str:
        """The cursor's row, after the rows that wrapped into it."""
        rows = self.rows
        first = self.cursor.y
        while first and rows[first - 1].wrapped:
            first -= 1
        parts = [text_of(row.cells) for row in rows[first : self.cursor.y]]
        parts.append(text_of(rows[self.cursor.y].cells[: self.cursor.x if to_cursor else None]))
        return "".join(parts if first else self._spilled + parts)

    def draw(self, data: str) -> None:
        if (charset := self.g1_charset if self.charset else self.g0_charset) is not charsets.LAT1_MAP:
            data = data.translate(charset)
        self._last = data[-1]
        cursor = self.cursor
        if not data.isascii():
            self._draw_cells(self._cells_of(data))
        elif cursor.x + len(data) <= self.columns and modes.IRM not in self.mode:
            self.rows[cursor.y].put(cursor.x, data, self.pen)
            cursor.x += len(data)
        else:
            self._draw_cells(data)

    def repeat(self, count: int = 0) -> None:
        if self._last and _width_of(self._last) > 0:
            self.draw(self._last * min(count or 1, self.columns))

    def _cells_of(self, text: str) -> list[str]:
        """A mark, or whatever follows a joiner, goes into the cell before it, also one already drawn."""
        cells: list[str] = []
        for char in text:
            width = _width_of(char)
            row = self.rows[self.cursor.y].cells
            before = cells or row[max(0, self.cursor.x - 2) : self.cursor.x]
            head = -2 if len(before) > 1 and before[-1] == TAIL else -1
            last = before[head] if before else ""
            joins = ((last.endswith(_JOINER) or char in _SKIN_TONES) and head == -2 and width == 2) or (
                len(last) == 1 and _is_flag(last) and _is_flag(char)
            )
            if width > 0 and not joins:
                cells += (char, TAIL) if width == 2 else char
            elif (
                width >= 0
                and last not in ("", TAIL)
                and len(last) < _LONGEST_CLUSTER
                and (cells or self.cursor.x <= len(row))
            ):
                if not cells:
                    self.cursor.x += head
                    cells = before[head:]
                cells[head] += char
                if head == -1 and wcswidth(cells[-1]) == 2:
                    cells.append(TAIL)
        return cells

    def _draw_cells(self, cells: str | list[str]) -> None:
        cursor = self.cursor
        start = 0
        while start < len(cells):
            end = min(len(cells), start + self.columns - cursor.x)
            end -= end > start and end < len(cells) and cells[end] == TAIL
            if end > start:
                if modes.IRM in self.mode:
                    self.insert_characters(end - start)
                self.rows[cursor.y].put(cursor.x, cells[start:end], self.pen)
                cursor.x = cursor.x + end - start
                start = end
            elif modes.DECAWM in self.mode:
                self.rows[cursor.y].cut(cursor.x)
                self.rows[cursor.y].wrapped = True
                cursor.x = 0
                self.index()
            else:
                # Each overwrites the last column, so only the last one stays.
                start = len(cells) - (2 if cells[-1] == TAIL else 1)
                cursor.x = self.columns - (len(cells) - start)

    def linefeed(self) -> None:
        if self._normal is None and not self.rows[self.cursor.y].wrapped:
            self._on_line(self.current_line())
            if self._spilled and all(row.wrapped for row in self.rows[: self.cursor.y]):
                self._spilled = []
        self.index()
        if modes.LNM in self.mode:
            self.cursor.x = 0

    def _region(self) -> tuple[int, int]:
        return self.margins or (0, self.lines - 1)

    def _blank(self) -> Line:
        line = Line()
        if self.pen & BACKGROUND:
            line.put(0, " " * self.columns, self.pen & BACKGROUND)
        return line

    def _scroll(self, top: int, bottom: int, count: int, *, keep: bool = False) -> None:
        """Up, or down for a negative count."""
        for _ in range(min(abs(count), bottom - top + 1)):
            gone = self.rows.pop(top if count > 0 else bottom)
            self.rows.insert(bottom if count > 0 else top, self._blank())
            if keep and top == 0 and self._normal is None:
                self.scrollback.add(gone)
                self._spilled = (
                    [*self._spilled[-_MOST_SPILLED_ROWS:], text_of(gone.cells)] if gone.wrapped else []
                )

    def index(self) -> None:
        top, bottom = self._region()
        if self.cursor.y == bottom:
            self._scroll(top, bottom, 1, keep=True)
        elif self.cursor.y < self.lines - 1:
            self.cursor.y += 1

    def reverse_index(self) -> None:
        if self.cursor.y == self._region()[0]:
            self.scroll_down()
        elif self.cursor.y:
            self.cursor.y -= 1

    def scroll_up(self, count: int = 0) -> None:
        self._scroll(*self._region(), count or 1, keep=True)

    def scroll_down(self, count: int = 0) -> None:
        self._scroll(*self._region(), -(count or 1))

    def insert_lines(self, count: int | None = None) -> None:
        self.delete_lines(-(count or 1))

    def delete_lines(self, count: int | None = None) -> None:
        top, bottom = self._region()
        if top <= self.cursor.y <= bottom:
            self._scroll(self.cursor.y, bottom, count or 1)
            self.cursor.x = 0

    def cursor_up(self, count: int | None = None) -> None:
        top = self._region()[0]
        self.cursor.y = max(self.cursor.y - (count or 1), top if self.cursor.y >= top else 0)
        self.ensure_hbounds()

    def cursor_down(self, count: int | None = None) -> None:
        bottom = self._region()[1]
        self.cursor.y = min(
            self.cursor.y + (count or 1), bottom if self.cursor.y <= bottom else self.lines - 1
        )
        self.ensure_hbounds()

    def cursor_to_line(self, line: int | None = None) -> None:
        self.cursor_position(line, self.cursor.x + 1)

    def tab(self) -> None:
        if self.cursor.x < self.columns:
            self.cursor.x = min(
                stop
                for stop in (*self.tabstops, self.columns - 1)
                if stop > self.cursor.x or stop == self.columns - 1
            )

    def tabs(self, count: int) -> None:
        """Backwards for a negative count."""
        for _ in range(min(abs(count), self.columns)):
            if count > 0:
                self.tab()
            else:
                self.cursor.x = max((stop for stop in self.tabstops if stop < self.cursor.x), default=0)

    def set_margins(self, top: int | None = None, bottom: int | None = None) -> None:
        first = (top or 1) - 1
        last = min(bottom or self.lines, self.lines) - 1
        if first < last:
            self.margins = Margins(first, last)
            self.cursor_position()

    def insert_characters(self, count: int | None = None) -> None:
        row = self.rows[self.cursor.y]
        row.open_up(self.cursor.x, min(count or 1, self.columns), self.pen & BACKGROUND)
        row.cut(self.columns)

    def delete_characters(self, count: int | None = None) -> None:
        count = min(count or 1, self.columns - self.cursor.x)
        self.rows[self.cursor.y].cut(self.cursor.x, self.cursor.x + count)
        self._erase(self.cursor.y, self.columns - count, self.columns)

    def erase_characters(self, count: int | None = None) -> None:
        self._erase(self.cursor.y, self.cursor.x, self.cursor.x + (count or 1))

    def erase_in_line(self, how: int = 0, private: bool = False) -> None:
        if how <= 2:
            self._erase(
                self.cursor.y, 0 if how else self.cursor.x, self.cursor.x + 1 if how == 1 else self.columns
            )

    def erase_in_display(self, how: int = 0, *args: Any, **kwargs: Any) -> None:
        if how == 2 and self._normal is None:
            # As in tmux, clearing the screen loses nothing.
            used = max((y + 1 for y, text in enumerate(self.display) if text), default=0)
            self._scroll(0, self.lines - 1, used, keep=True)
        if how == 3:
            self.scrollback.clear()
        elif how <= 2:
            self.erase_in_line(how)
            for y in range(0 if how else self.cursor.y + 1, self.cursor.y if how == 1 else self.lines):
                self.rows[y] = self._blank()

    def _erase(self, y: int, start: int, end: int) -> None:
        row = self.rows[y]
        end = min(end, self.columns)
        if start >= end:
            return
        if not self.pen & BACKGROUND and end >= len(row.cells):
            row.cut(start)
        else:
            row.put(start, " " * (end - start), self.pen & BACKGROUND)
        row.wrapped &= end < self.columns
        if y and (start, end) == (0, self.columns) and self.rows[y - 1].cells[-2:] == [" ", " "]:
            # That is how a shell gets to a fresh row: it wraps blanks into it, and clears it.
            self.rows[y - 1].wrapped = False

    def alignment_display(self) -> None:
        self.rows = [Line("E" * self.columns) for _ in self.rows]

    def save_cursor(self) -> None:
        sets = self.g0_charset, self.g1_charset, self.charset
        self._saved[self.is_alternate] = copy.copy(self.cursor), self.pen, sets, modes.DECOM in self.mode

    def restore_cursor(self) -> None:
        nothing = Cursor(0, 0), 0, (charsets.LAT1_MAP, charsets.VT100_MAP, 0), False
        cursor, self.pen, sets, origin = self._saved.get(self.is_alternate, nothing)
        self.g0_charset, self.g1_charset, self.charset = sets
        (self.mode.add if origin else self.mode.discard)(modes.DECOM)
        self.cursor.x = min(cursor.x, self.columns)
        self.cursor.y = min(cursor.y, self.lines - 1)

    def use_alternate(self, wanted: bool, *, with_cursor: bool) -> None:
        if wanted and self._normal is None:
            if with_cursor:
                self.save_cursor()
            self._normal = (self.rows, copy.copy(self.cursor))
            self.rows = [Line() for _ in self.rows]
        elif not wanted and self._normal is not None:
            (self.rows, cursor) = self._normal
            self._normal = None
            if with_cursor:
                self.restore_cursor()
                # This one has been kept up through any resize.
                self.cursor.x = cursor.x
                self.cursor.y = cursor.y

    def unwrap_prompt(self, columns: int) -> None:
        """Before a resize. A shell then draws its line again, from as many rows up as it took before."""
        rows = self.rows
        first = self.cursor.y
        last = self.cursor.y
        while first and rows[first - 1].wrapped:
            first -= 1
        while last < self.lines - 1 and rows[last].wrapped:
            last += 1
        for row in rows[first : last + 1]:
            row.cut(columns)
            row.wrapped = False
        self.cursor.x = min(self.cursor.x, columns)

    def resize(self, lines: int | None = None, columns: int | None = None) -> None:
        size = columns or self.columns, lines or self.lines
        rows, cursor = self._normal or (self.rows, self.cursor)
        rows[:], cursor.x, cursor.y = reflow(rows, (cursor.x, cursor.y), size, self.scrollback)
        last = self.scrollback.lines[-1] if self.scrollback.lines else None
        self._spilled = [text_of(last.cells)] if last and last.wrapped else []
        self.tabstops |= set(range(-(-self.columns // 8) * 8, size[0], 8))
        (self.columns, self.lines) = size
        self.margins = None
        if self._normal is not None:
            # A full-screen program draws itself again.
            self.rows = [*self.rows, *(Line() for _ in range(self.lines))][: self.lines]
            for row in self.rows:
                row.cut(self.columns)
            self.ensure_hbounds()
            self.ensure_vbounds()
