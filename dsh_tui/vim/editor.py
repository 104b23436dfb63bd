"""The modes, and what they remember from one key to the next."""

import re
import sys
from enum import StrEnum, auto
from typing import NamedTuple

from dsh_tui.vim import edits, motions, objects
from dsh_tui.vim.edits import Buffer, Register, spliced, whole_lines
from dsh_tui.vim.grammar import Command, is_unfinished, parse
from dsh_tui.vim.lines import after_blanks, is_in_indent, line_below, line_end, line_start, on_a_character
from dsh_tui.vim.motions import Reach, Target
from dsh_tui.vim.objects import Span

ESCAPE = "\x1b"
REDO = "\x12"
LONGEST_TEXT = 2_000_000
_MOST_UNDONE = 200
_END_OF_LINE = sys.maxsize // 2
_IN_VISUAL = {
    "x": "d",
    "s": "c",
    "X": "d",
    "D": "d",
    "S": "c",
    "C": "c",
    "Y": "y",
    "~": "g~",
    "u": "gu",
    "U": "gU",
}


class Mode(StrEnum):
    INSERT = auto()
    NORMAL = auto()
    VISUAL = auto()
    LINES = auto()


class _Change(NamedTuple):
    """For `.`."""

    command: Command
    selected: tuple[int, int, bool] | None = None
    """The rows and columns of a selection, and whether it was of whole lines."""
    inserted: str = ""


class Vim:
    """In insert mode its owner edits the text, and passes on only Esc."""

    def __init__(self) -> None:
        self.mode = Mode.INSERT
        self.keys = ""
        """Of a command that is not finished."""
        self._now = Buffer("", 0)
        self._anchor = 0
        self._column = 0
        self._register = Register()
        self._found = ""
        self._last: _Change | None = None
        self._inserting: _Change | None = None
        self._before_insert = self._now
        self._undone: list[Buffer] = []
        self._done: list[Buffer] = []

    @property
    def selection(self) -> Span | None:
        text, cursor = self._now
        first, last = sorted((self._anchor, cursor))
        if self.mode is Mode.LINES:
            return whole_lines(text, first, last)
        return Span(first, min(last + 1, len(text))) if self.mode is Mode.VISUAL else None

    def start_inserting(self, buffer: Buffer) -> None:
        self.mode = Mode.INSERT
        self.keys = ""
        self._inserting = None
        self._now = self._before_insert = buffer

    def press(self, key: str, buffer: Buffer) -> Buffer:
        if self.mode is Mode.INSERT:
            self._end_insert(buffer)
            return self._now
        self._catch_up(buffer)
        is_visual = self.mode is not Mode.NORMAL
        keys = self.keys + key
        self.keys = ""
        if key == ESCAPE:
            self.mode = Mode.NORMAL if keys == ESCAPE else self.mode
        elif command := parse(keys, is_visual=is_visual):
            self._run(command)
        elif is_unfinished(keys, is_visual=is_visual):
            self.keys = keys
        if self.mode is Mode.NORMAL and self._now.cursor != (cursor := on_a_character(*self._now)):
            self._go(Buffer(self._now.text, cursor))
        return self._now

    def _catch_up(self, buffer: Buffer) -> None:
        """With what the mouse or another key has done."""
        if buffer.text != self._now.text:
            self._note(self._now)
            self.mode = Mode.NORMAL
        if buffer != self._now and self.mode is Mode.NORMAL:
            self._go(Buffer(buffer.text, on_a_character(*buffer)))

    def _go(self, buffer: Buffer) -> None:
        self._now = buffer
        self._column = buffer.cursor - line_start(*buffer)

    def _note(self, before: Buffer) -> None:
        self._done = [*self._done[-_MOST_UNDONE:], before]
        self._undone = []

    def _run(self, command: Command) -> None:
        before = self._now
        verb = command.verb
        if verb in ("u", REDO) and self.mode is Mode.NORMAL:
            source, sink = (self._done, self._undone) if verb == "u" else (self._undone, self._done)
            for _ in range(min(command.times or 1, len(source))):
                sink.append(self._now)
                self._go(source.pop())
            return
        if not verb:
            self._move(command)
        elif verb in ("v", "V"):
            wanted = Mode.VISUAL if verb == "v" else Mode.LINES
            self._anchor = before.cursor if self.mode is Mode.NORMAL else self._anchor
            self.mode = Mode.NORMAL if self.mode is wanted else wanted
        elif verb == "o" and self.selection:
            self._go(Buffer(before.text, self._anchor))
            self._anchor = before.cursor
        elif verb == ".":
            self._repeat(command.times)
        else:
            self._change(_Change(command, self._shape()))
        self._settle(before, is_inserting=self.mode is Mode.INSERT)

    def _settle(self, before: Buffer, *, is_inserting: bool) -> None:
        if len(self._now.text) > max(LONGEST_TEXT, len(before.text)):
            self._now = before
        if is_inserting:
            self._before_insert = before
        elif self._now.text != before.text:
            self._note(before)

    def _target(self, motion: str, given: int, *, operates: bool) -> Target | None:
        text, at = self._now
        is_repeated = motion in ";,"
        if motion[0] in motions.FINDING:
            self._found = motion
        elif not is_repeated:
            return motions.move(text, at, motion, given, self._column, operates=operates)
        if not self._found:
            return None
        key = self._found[0].swapcase() if motion == "," else self._found[0]
        return motions.find(text, at, key, self._found[1], given or 1, is_repeated=is_repeated)

    def _move(self, command: Command) -> None:
        text, at = self._now
        if command.motion[0] in "ia":
            if span := objects.select(text, at, command.motion, command.times or 1):
                self.mode = Mode.LINES if span.is_lines and command.motion[1] == "p" else Mode.VISUAL
                self._anchor = span.start
                if command.motion in ("aw", "aW") and text[span.end - 1 : span.end] == "\n":
                    span = Span(span.start, span.end + 1)
                self._go(
                    Buffer(
                        text,
                        line_start(text, span.end)
                        if self.mode is Mode.LINES
                        else max(span.start, span.end - 1),
                    )
                )
        elif target := self._target(command.motion, command.times, operates=False):
            column = self._column
            cursor = on_a_character(text, target.at) if self.mode is Mode.NORMAL else target.at
            self._go(Buffer(text, cursor))
            kept = {"j": column, "k": column, "$": _END_OF_LINE, "|": (command.times or 1) - 1}
            is_stuck = command.motion in ("h", "l") and cursor == at
            self._column = column if is_stuck else kept.get(command.motion, self._column)

    def _span(self, command: Command) -> tuple[Span, int] | None:
        """What an operator acts on, and where that begins for the cursor."""
        text, at = self._now
        verb, motion, count = command
        if motion[0] in "ia":
            span = objects.select(text, at, motion, count or 1)
            return span and (_for_deletion(text, span) if verb == "d" else span, span.start)
        if verb == "c" and motion in "wW" and text[at : at + 1].strip():
            target: Target | None = motions.to_word_end(text, at - 1, motion, count or 1)
        else:
            target = self._target(motion, count, operates=True)
        if target is None:
            return None
        first, last = sorted((at, target.at))
        if target.reach is Reach.LINES:
            return whole_lines(text, first, last), at if motion == "_" and verb == "y" else first
        if target.reach is Reach.INCLUSIVE:
            last = min(last + 1, line_end(text, last))
        elif last == line_start(text, last) > first and motion != "$":
            # What ends at the start of a line ends with the line before.
            last -= 1
            if is_in_indent(text, first):
                return whole_lines(text, first, last), first
        return _for_deletion(text, Span(first, last)) if verb == "d" else Span(first, last), first

    def _shape(self) -> tuple[int, int, bool] | None:
        if (span := self.selection) is None:
            return None
        text = self._now.text
        first, last = sorted((self._anchor, self._now.cursor))
        rows = text.count("\n", first, last)
        columns = last - (line_start(text, last) if rows else first)
        return rows, _END_OF_LINE if self._column == _END_OF_LINE else columns, span.is_lines

    def _repeat(self, count: int) -> None:
        if (change := self._last) is None:
            return
        text, at = self._now
        if change.selected:
            rows, columns, is_lines = change.selected
            start = (line_below(text, at, rows) or line_start(text, at)) if rows else at
            self.mode = Mode.LINES if is_lines else Mode.VISUAL
            self._anchor = at
            self._now = Buffer(text, min(start + columns, line_end(text, start)))
        elif count:
            change = change._replace(command=change.command._replace(times=count))
        self._change(change)
        if self.mode is Mode.INSERT:
            text, at = self._now
            typed = spliced(text, Span(at, at), change.inserted)
            self._leave_insert(Buffer(typed, at + len(change.inserted)))

    def _change(self, change: _Change) -> None:
        text, at = self._now
        verb, motion, given = command = change.command
        count = given or 1
        found = self._span(command) if motion else None
        if span := self.selection:
            self.mode = Mode.NORMAL
            first, last = sorted((self._anchor, at))
            begins = at if at < line_start(text, self._anchor) else span.start
            found = whole_lines(text, first, last) if verb in "XDSCY" else span, begins
            verb = _IN_VISUAL.get(verb, verb)
        if found:
            self._operate(verb, *found, steps=count if change.selected else 1)
        elif motion or not self._do(verb, count):
            return
        if self.mode is Mode.INSERT:
            self._inserting = change
        elif verb != "y":
            self._last = change

    def _operate(self, verb: str, span: Span, begins: int, *, steps: int) -> None:
        text = self._now.text
        taken = Register(text[span.start : span.end], span.is_lines)
        held = self._register
        if verb in ("d", "c", "y", "p") and (taken.text or span.is_lines or verb == "y"):
            self._register = taken
        if verb == "d":
            self._go(edits.delete(text, span))
        elif verb == "c":
            self._go(Buffer(spliced(text, span, ""), span.start))
            self.mode = Mode.INSERT
        elif verb in "<>":
            self._go(edits.shift(text, span, steps if verb == ">" else -steps))
        elif verb == "J":
            self._go(
                edits.join(text, span.start, max(1, taken.text.count("\n", 0, None if span.is_lines else -1)))
            )
        elif verb in "pP":
            new = f"\n{held.text}\n" if held.is_lines and not span.is_lines else held.text
            is_one_line = not (held.is_lines or span.is_lines or "\n" in new)
            self._go(
                Buffer(spliced(text, span, new), span.start + (max(0, len(new) - 1) if is_one_line else 0))
            )
        elif verb[0] == "r":
            self._go(Buffer(spliced(text, span, re.sub(".", lambda _: verb[1], taken.text)), span.start))
        else:
            self._go(Buffer(spliced(text, span, edits.CASES.get(verb, str)(taken.text)), begins))

    def _do(self, verb: str, count: int) -> bool:
        """A change without a motion. False if it cannot be made."""
        text, at = self._now
        end = line_end(text, at)
        span = Span(at, min(at + count, end))
        if verb in "iaIAoO":
            self._go(edits.open_for_insert(text, at, verb))
            self.mode = Mode.INSERT
        elif verb in "pP":
            if self._register != Register() and len(self._register.text) * count <= LONGEST_TEXT:
                self._go(edits.put(text, at, self._register, count, is_after=verb == "p"))
        elif verb == "J" and end < len(text):
            self._go(edits.join(text, at, max(1, count - 1)))
        elif verb == "~" and at < end:
            self._go(Buffer(spliced(text, span, text[at : span.end].swapcase()), span.end))
        elif verb[0] == "r" and at + count <= end:
            self._go(Buffer(spliced(text, span, verb[1] * count), span.end - 1))
        else:
            return False
        return True

    def _end_insert(self, buffer: Buffer) -> None:
        before = self._before_insert
        self._leave_insert(buffer)
        self._settle(before, is_inserting=False)

    def _leave_insert(self, buffer: Buffer) -> None:
        text, at = buffer
        opened, start = self._now
        inserted = text[start : len(text) - len(opened) + start]
        if change := self._inserting:
            is_simple = spliced(opened, Span(start, start), inserted) == text
            self._last = change._replace(inserted=inserted if is_simple else "")
            verb, _, count = change.command
            if is_simple and verb in "iaIAoO" and len(inserted) * count <= LONGEST_TEXT:
                more = (f"\n{inserted}" if verb in "oO" else inserted) * max(0, count - 1)
                text = spliced(text, Span(at, at), more)
                at += len(more)
        self.mode = Mode.NORMAL
        self._inserting = None
        self._go(Buffer(text, max(line_start(text, at), at - 1)))


def _for_deletion(text: str, span: Span) -> Span:
    """One over several lines takes them whole if only blanks would be left."""
    leaves_blanks = is_in_indent(text, span.start) and after_blanks(text, span.end) == line_end(
        text, span.end
    )
    return (
        whole_lines(text, span.start, span.end)
        if leaves_blanks and "\n" in text[span.start : span.end]
        else span
    )
