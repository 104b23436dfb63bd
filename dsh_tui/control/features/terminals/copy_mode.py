"""Selecting a terminal's text with vi's keys. It works on a copy, which new output does not move."""

from collections.abc import Callable
from typing import NamedTuple

from dsh_tui.config.catalog import Catalog
from dsh_tui.control.pages.page import Page, Pages
from dsh_tui.signals import Signal
from dsh_tui.terminal.lines import text_of, unwrapped
from dsh_tui.terminal.terminal import Terminal
from dsh_tui.vim import motions, objects
from dsh_tui.vim.grammar import is_unfinished, parse
from dsh_tui.vim.lines import line_start, on_a_character

_AROUND = 100
"""Lines to either side that a motion sees, beyond its count."""
_SAME_AS = {
    "left": "h",
    "down": "j",
    "up": "k",
    "right": "l",
    "home": "0",
    "end": "$",
    "space": "v",
    "enter": "y",
}
_SCREENS = {"ctrl+u": -0.5, "ctrl+d": 0.5, "ctrl+b": -1, "ctrl+f": 1, "pageup": -1, "pagedown": 1}
_END_OF_LINE = 1 << 30


class Spot(NamedTuple):
    line: int
    column: int
    """In characters."""


class CopyMode(Page):
    kind = "terminal_copy"
    is_for_terminal = True
    needs_dsh = False

    def __init__(self, words: Catalog, pages: Pages, terminal: Terminal, copy: Callable[[str], None]) -> None:
        super().__init__()
        self._words = words
        self._pages = pages
        self._copy = copy
        screen = terminal.screen
        earlier = () if screen.is_alternate else screen.scrollback.lines
        self.lines = unwrapped([*earlier, *screen.rows])
        self._texts = [text_of(line.cells).rstrip() for line in self.lines]
        self._height = screen.lines
        self._keys = ""
        self._column = 0
        self._found = ""
        self._search = ""
        """Its direction, as / or ?, and its text."""
        self._typing = ""
        self._anchor: Spot | None = None
        self._takes_lines = False
        self.spot = Spot(len(unwrapped([*earlier, *screen.rows[: screen.cursor.y + 1]])) - 1, 0)
        self.moved = Signal[[]]()

    @property
    def status(self) -> str:
        if self._typing:
            return self._typing
        return self._words("tabs.copy_selecting" if self._anchor else "tabs.copy_moving")

    @property
    def selection(self) -> tuple[Spot, Spot] | None:
        """Its first character, and the place behind its last."""
        if self._anchor is None:
            return None
        first, last = sorted((self._anchor, self.spot))
        if self._takes_lines:
            return Spot(first.line, 0), Spot(last.line, len(self._texts[last.line]))
        return first, Spot(last.line, last.column + 1)

    def take_key(self, key: str, text: str | None) -> bool:
        if self._typing:
            self._type(key, text)
        elif key == "escape" and (self._anchor or self._keys):
            self._anchor = None
            self._keys = ""
        elif key in ("escape", "ctrl+c") or (text == "q" and not self._keys):
            self._pages.close()
        elif key in _SCREENS:
            self.move(round(_SCREENS[key] * self._height))
        elif typed := _SAME_AS.get(key) or text:
            self._command(typed)
        else:
            return False
        self.moved.emit()
        return True

    def move(self, rows: int) -> None:
        self._go(self.spot.line + rows, self._column)
        self.moved.emit()

    def _type(self, key: str, text: str | None) -> None:
        if key == "enter":
            self._search = self._typing if self._typing[1:] else self._typing + self._search[1:]
            self._typing = ""
            self._find(is_reversed=False)
        elif key in ("escape", "ctrl+c"):
            self._typing = ""
        else:
            self._typing = self._typing[:-1] if key == "backspace" else self._typing + (text or "")

    def _command(self, key: str) -> None:
        if key in "/?nN" and not self._keys:
            if key in "nN":
                self._find(is_reversed=key == "N")
            else:
                self._typing = key
            return
        keys = self._keys + key
        self._keys = keys if is_unfinished(keys, is_visual=True) else ""
        if (command := parse(keys, is_visual=True)) is None:
            return
        if command.verb in ("v", "V"):
            is_same = self._anchor is not None and self._takes_lines == (command.verb == "V")
            self._anchor = None if is_same else self._anchor or self.spot
            self._takes_lines = command.verb == "V"
        elif command.verb in ("y", "Y"):
            self._yank()
        elif command.verb == "o" and self._anchor:
            other = self._anchor
            self._anchor = self.spot
            self._go(*other)
        elif not command.verb:
            self._apply(command.motion, command.times)

    def _apply(self, motion: str, count: int) -> None:
        if motion in ("gg", "G"):
            self._column = 0
            self._go(len(self._texts) if motion == "G" and not count else count - 1, 0)
            return
        first = max(0, self.spot.line - _AROUND - count)
        text = "\n".join(self._texts[first : self.spot.line + _AROUND + count])
        at = sum(len(one) + 1 for one in self._texts[first : self.spot.line]) + self.spot.column

        def spot_of(offset: int) -> Spot:
            offset = on_a_character(text, offset)
            return Spot(first + text.count("\n", 0, offset), offset - line_start(text, offset))

        target = None
        if motion[0] in "ia":
            if span := objects.select(text, at, motion, count or 1):
                self._anchor = spot_of(span.start)
                target = motions.Target(max(span.start, span.end - 1))
        elif motion[0] in f"{motions.FINDING};,":
            self._found = self._found if motion in ";," else motion
            if self._found:
                key = self._found[0].swapcase() if motion == "," else self._found[0]
                target = motions.find(text, at, key, self._found[1], count or 1, is_repeated=motion in ";,")
        else:
            target = motions.move(text, at, motion, count, self._column, operates=False)
        if target:
            self.spot = spot_of(target.at)
            if motion not in ("j", "k"):
                self._column = _END_OF_LINE if motion == "$" else self.spot.column

    def _go(self, line: int, column: int) -> None:
        line = max(0, min(line, len(self._texts) - 1))
        self.spot = Spot(line, max(0, min(column, len(self._texts[line]) - 1)))

    def _find(self, *, is_reversed: bool) -> None:
        """In any case, and round the end."""
        wanted = self._search[1:].lower()
        step = 1 if self._search.startswith("/") != is_reversed else -1
        for distance in range(len(self._texts) + 1 if wanted else 0):
            line = (self.spot.line + step * distance) % len(self._texts)
            text = self._texts[line].lower()
            if step > 0:
                column = text.find(wanted, 0 if distance else self.spot.column + 1)
            else:
                column = text.rfind(wanted, 0, None if distance else self.spot.column + len(wanted) - 1)
            if column >= 0:
                self._column = column
                self._go(line, column)
                return

    def _yank(self) -> None:
        """Without a selection, the line."""
        line = self.spot.line
        first, last = self.selection or (Spot(line, 0), Spot(line, _END_OF_LINE))
        lines = self._texts[first.line : last.line + 1]
        lines[-1] = lines[-1][: last.column]
        lines[0] = lines[0][first.column :]
        self._pages.close()
        self._copy("\n".join(lines))
