"""The files of one scope, and the reader's place among them."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from dsh_tui.control.features.review.file import Gap, Head, Item, Line, Remark, ReviewedFile
from dsh_tui.control.features.review.notes import Notebook
from dsh_tui.review.comments import Comment
from dsh_tui.review.file_diff import CONTEXT, FileDiff, Run
from dsh_tui.review.requests import Entry, FileText, Status

WHOLE_FILE = sys.maxsize // 2
_CONTEXTS = (CONTEXT, 10, 30, WHOLE_FILE)


class Position(NamedTuple):
    file: int = 0
    item: int = 0


class ChangeSet:
    """The cursor is always on an item, if there is a file. Whatever changes, it stays on the same line."""

    def __init__(self, notebook: Notebook) -> None:
        self._notebook = notebook
        self._entries: Sequence[Entry] = ()
        self._wants_hunk = 0
        """The way in which the reader has entered a file whose lines are still on their way."""
        self.files: list[ReviewedFile] = []
        self.cursor = Position()
        self.anchor: int | None = None
        """The item at which a range began, in the cursor's file."""
        self.has_stepped = False
        """The cursor has got where it is line by line, and not by a jump."""
        self.context = CONTEXT
        self.is_split = False

    @property
    def file(self) -> ReviewedFile | None:
        return self.files[self.cursor.file] if self.files else None

    @property
    def item(self) -> Item | None:
        return self.file.items[self.cursor.item] if self.file else None

    @property
    def comment(self) -> Comment | None:
        return self.item.comment if isinstance(self.item, Remark) else None

    @property
    def is_on_a_fold(self) -> bool:
        return isinstance(self.item, Head | Gap)

    @property
    def selection(self) -> range:
        ends = (self.cursor.item, self.cursor.item if self.anchor is None else self.anchor)
        return range(min(ends), max(ends) + 1)

    @property
    def selected_lines(self) -> list[int]:
        items = [self.file.items[at] for at in self.selection] if self.file else []
        return sorted(index for item in items if isinstance(item, Line) for index in item.indexes)

    @property
    def hunk(self) -> Run | None:
        if not (self.file and (diff := self.file.diff)):
            return None
        match self.item:
            case Line(at):
                return diff.hunk_at(at)
            case Gap(_, stop):
                return diff.hunk_at(stop) if stop < len(diff) else None
            case Remark(_, spot) if spot.indexes:
                return diff.hunk_at(spot.indexes[-1])
        return None

    def show(self, entries: Sequence[Entry]) -> None:
        """A file that has comments is listed even if it has no change."""
        self._entries = entries
        notebook = self._notebook
        renamed = {entry.old_path: entry.path for entry in entries if entry.old_path}
        comments: dict[str, list[Comment]] = {}
        for comment in notebook.notes.comments:
            comments.setdefault(renamed.get(comment.path, comment.path), []).append(comment)
        listed = {entry.path for entry in entries}
        others = [Entry(path, Status.UNCHANGED) for path in sorted(comments.keys() - listed)]
        known = {file.entry.path: file for file in self.files}
        files = []
        with self.keeping_place():
            for entry in (*entries, *others):
                file = known.get(entry.path) or ReviewedFile(entry)
                facts = (entry, comments.get(entry.path, ()), notebook.is_viewed(entry.path, entry.version))
                if entry.path not in known or facts != (file.entry, file.comments, file.is_viewed):
                    file.is_stale |= entry != file.entry
                    file.unfolded = file.unfolded if file.is_viewed == facts[2] else None
                    file.entry, file.comments, file.is_viewed = facts
                    if not entry.has_lines:
                        file.forget()
                    self._lay_out(file)
                files.append(file)
            if files != self.files:
                self.files = files

    def follow_notes(self) -> None:
        self.show(self._entries)

    def fill(self, file: ReviewedFile, text: FileText, diff: FileDiff | None) -> None:
        with self.changing(file):
            file.text = text
            file.diff = diff
            file.is_stale = False
        if file is self.file and self._wants_hunk:
            self._enter_hunk(self._wants_hunk)

    def forget(self, file: ReviewedFile) -> None:
        file.forget()
        self._lay_out(file)

    def set_split(self, is_split: bool) -> None:
        if is_split != self.is_split:
            with self.changing(*self._read_files()):
                self.is_split = is_split

    def widen(self, steps: int) -> None:
        with self.changing(*(files := self._read_files())):
            self.context = _CONTEXTS[max(0, min(_CONTEXTS.index(self.context) + steps, len(_CONTEXTS) - 1))]
            for file in files if steps < 0 else ():
                file.opened = []

    @contextmanager
    def changing(self, *files: ReviewedFile) -> Iterator[None]:
        with self.keeping_place():
            yield
            for file in files:
                self._lay_out(file)

    @contextmanager
    def keeping_place(self) -> Iterator[None]:
        if (file := self.file) is None:
            yield
            return
        items = file.items
        marks = [file.landmark(at) for at in (self.cursor.item, self.anchor) if at is not None]
        yield
        if file not in self.files:
            successors = (at for at, one in enumerate(self.files) if one.entry.old_path == file.entry.path)
            self.go_to(Position(next(successors, max(0, min(self.cursor.file, len(self.files) - 1)))))
            return
        self.cursor = Position(self.files.index(file), self.cursor.item)
        if file.items is not items:
            self.cursor = Position(self.cursor.file, file.find(marks[0]))
            self.anchor = file.find(marks[1]) if marks[1:] else None

    def go_to(self, position: Position, *, extends: bool = False) -> None:
        if not extends or position.file != self.cursor.file:
            self.anchor = None
        elif self.anchor is None:
            self.anchor = self.cursor.item
        self.cursor = position
        self.has_stepped = False
        self._wants_hunk = 0

    def move(self, items: int, *, extends: bool = False) -> None:
        if not self.files:
            return
        file, item = self.cursor
        item += items
        while not extends and item < 0 < file:
            file -= 1
            item += len(self.files[file].items)
        while not extends and item >= len(self.files[file].items) and file < len(self.files) - 1:
            item -= len(self.files[file].items)
            file += 1
        self.go_to(Position(file, max(0, min(item, len(self.files[file].items) - 1))), extends=extends)
        self.has_stepped = True

    def step_file(self, steps: int) -> None:
        """Backwards, the first step is to the top of this one."""
        file = self.cursor.file + (0 if steps < 0 and self.cursor.item else steps)
        if 0 <= file < len(self.files):
            self.go_to(Position(file))

    def step_hunk(self, steps: int) -> bool:
        """False at the last one that way."""
        if (file := self.file) is None:
            return False
        if file.needs_reading and file.diff is None and steps > 0 and not self._wants_hunk:
            self._wants_hunk = steps
            return True
        if start := _next_hunk(file, self.cursor.item, steps):
            self.go_to(Position(self.cursor.file, start))
            return True
        for at in range(self.cursor.file + steps, len(self.files) if steps > 0 else -1, steps):
            if not self.files[at].is_folded:
                self.go_to(Position(at))
                self._enter_hunk(steps)
                return True
        return False

    def _enter_hunk(self, steps: int) -> None:
        if file := self.file:
            start = _next_hunk(file, 0 if steps > 0 else len(file.items), steps)
            self.go_to(Position(self.cursor.file, start))
            self._wants_hunk = steps if file.text is None and file.needs_reading else 0

    def _read_files(self) -> list[ReviewedFile]:
        return [file for file in self.files if file.diff]

    def _lay_out(self, file: ReviewedFile) -> None:
        # With nothing to compare, a second column would only be in the way.
        has_two_sides = file.diff is not None and "-" in file.diff.signs and bool(file.entry.new_mode)
        file.is_split = self.is_split and has_two_sides
        file.lay_out(self.context)


def _next_hunk(file: ReviewedFile, after: int, steps: int) -> int:
    """The item at which it starts, or zero if there is none that way."""
    for at in range(after + 1, len(file.items)) if steps > 0 else range(after - 1, 0, -1):
        if isinstance(item := file.items[at], Line) and file.diff:
            hunk = file.diff.hunk_at(item.indexes[0])
            if hunk and hunk.start == item.indexes[0]:
                return at
    return 0
