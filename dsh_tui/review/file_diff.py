"""Both sides of one file, whole, and the hunks in them."""

import bisect
import re
from array import array
from collections.abc import Callable, Iterator
from typing import NamedTuple

from dsh_tui.review.requests import Hunk, Lines

CONTEXT = 3
_CHANGED = re.compile(r"[-+]+")
_LOOK_BACK = 2000
_DEFINITION = re.compile(
    r"\s*(?:(?:export|default|async|pub(?:\(\w+\))?|static|public|private|protected|abstract|final)\s+)*"
    r"(?:def|class|function|fn|func|impl|struct|enum|trait|interface|module|sub)\b"
    r"|\s*(?!(?:if|else|for|while|switch|catch|return|do)\b)[A-Za-z_][^=;(]*\(.*\)[^;]*\{\s*$"
)


class Run(NamedTuple):
    """Changed lines with no unchanged one between them, by their indexes."""

    start: int
    stop: int


class FileDiff:
    """A line is known by its index. One with the sign "+" is only on the new side, and "-" on the old."""

    def __init__(self, patch: str) -> None:
        self.lines: list[str] = []
        self.lacks_newline: set[int] = set()
        self.old_numbers = array("I")
        self.new_numbers = array("I")
        """Where a line is not on that side, the number of the next line that is."""
        signs: list[str] = []
        old = new = 1
        for line in patch.split("\n"):
            if (sign := line[:1]) == "\\":
                self.lacks_newline.add(len(signs) - 1)
            elif sign:
                signs.append(sign)
                self.lines.append(line[1:])
                self.old_numbers.append(old)
                self.new_numbers.append(new)
                old += 0 if sign == "+" else 1
                new += 0 if sign == "-" else 1
        self.signs = "".join(signs)
        self.runs = [Run(*found.span()) for found in _CHANGED.finditer(self.signs)]
        self.hunks: list[Run] = []
        """Runs that would share their context are one hunk."""
        for run in self.runs:
            if self.hunks and run.start - self.hunks[-1].stop <= 2 * CONTEXT:
                self.hunks[-1] = Run(self.hunks[-1].start, run.stop)
            else:
                self.hunks.append(run)

    def __len__(self) -> int:
        return len(self.lines)

    def side(self, *, is_old: bool) -> list[int]:
        other = "+" if is_old else "-"
        return [index for index, sign in enumerate(self.signs) if sign != other]

    def index_of_old(self, number: int) -> int:
        return bisect.bisect_left(self.old_numbers, number)

    def hunk_at(self, index: int) -> Run | None:
        """With its usual context."""
        at = bisect.bisect_left(self.hunks, index - CONTEXT + 1, key=lambda hunk: hunk.stop)
        return self.hunks[at] if at < len(self.hunks) and self.hunks[at].start - CONTEXT <= index else None

    def numbers_of(self, run: Run) -> Hunk:
        last = run.stop - 1
        return Hunk(
            (self.old_numbers[run.start], self.old_numbers[last]),
            (self.new_numbers[run.start], self.new_numbers[last]),
        )

    def pairs(self) -> Iterator[tuple[int, int]]:
        """Each removed line with the added one that takes its place."""
        for run in self.runs:
            if (added := self.signs.find("+", *run)) >= 0:
                yield from zip(range(run.start, added), range(added, run.stop), strict=False)

    def partner_of(self, index: int) -> int | None:
        """Only where as many lines are added as are removed."""
        if self.signs[index] == " ":
            return None
        start, stop = self.runs[bisect.bisect_right(self.runs, index, key=lambda run: run.start) - 1]
        half = (stop - start) // 2
        if (stop - start) % 2 or self.signs[start + half - 1 : start + half + 1] != "-+":
            return None
        return index + half if index < start + half else index - half

    def text(self, applies: Callable[[Hunk], bool]) -> str:
        """The old side, with some of the runs applied to it."""
        taken = [True] * len(self)
        for run in self.runs:
            left_out = "-" if applies(self.numbers_of(run)) else "+"
            taken[run.start : run.stop] = [sign != left_out for sign in self.signs[run.start : run.stop]]
        indexes = [index for index, is_taken in enumerate(taken) if is_taken]
        end = "" if not indexes or indexes[-1] in self.lacks_newline else "\n"
        return "\n".join(self.lines[index] for index in indexes) + end

    def heading_of(self, index: int) -> str:
        """The definition that the line is in. Or, as in git, the last line that starts with a letter."""
        indent = next((_indent(line) for line in self.lines[index : index + 20] if line.strip()), 0)
        outermost = ""
        for line in reversed(self.lines[max(0, index - _LOOK_BACK) : index]):
            line = line[:200]
            if line.strip(" \t\r)]}{:") and _indent(line) < indent:
                if _DEFINITION.match(line):
                    return line.strip()
                indent = _indent(line) if line.strip()[0] not in ")]}" else indent
            if line[:1].isalpha() and not outermost:
                outermost = line.strip()
            if outermost and not indent:
                break
        return outermost


def are_near(one: Lines, other: Lines) -> bool:
    """Two diffs of a file can place a change a little apart. Two hunks are further apart than this."""
    return one[0] <= other[1] + CONTEXT and other[0] <= one[1] + CONTEXT


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
