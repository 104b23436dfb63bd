"""The difference between two texts, as lines."""

import difflib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import takewhile
from typing import TypeAlias

CONTEXT = 3
# Matching is quadratic at worst. Past this many pairs of lines, a change shows as all out and all in.
_MOST_PAIRS = 1_000_000
_LONGEST_MARKED = 500
_WORD = re.compile(r"\w+|\s+|.")

Marks: TypeAlias = tuple[tuple[int, int], ...]


class Change(StrEnum):
    SAME = " "
    REMOVED = "-"
    ADDED = "+"
    GAP = "⋮"


@dataclass(frozen=True, slots=True)
class DiffLine:
    change: Change
    text: str = ""
    old_number: int = 0
    new_number: int = 0
    """Zero where the line is not on that side, or its place in the file is unknown."""
    partner: str | None = None
    """The line that this one replaces, or is replaced by."""


@dataclass(frozen=True, slots=True)
class Diff:
    path: str
    lines: tuple[DiffLine, ...]

    def count(self, change: Change) -> int:
        return sum(line.change is change for line in self.lines)


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _shared(old: Sequence[str], new: Sequence[str]) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False)))


def _steps(old: list[str], new: list[str]) -> Iterator[tuple[str, int, int, int, int]]:
    start = _shared(old, new)
    end = _shared(old[start:][::-1], new[start:][::-1])
    before, after = old[start : len(old) - end], new[start : len(new) - end]
    yield "equal", 0, start, 0, start
    if len(before) * len(after) > _MOST_PAIRS:
        yield "replace", start, start + len(before), start, start + len(after)
    else:
        for tag, a, b, c, d in difflib.SequenceMatcher(None, before, after).get_opcodes():
            yield tag, a + start, b + start, c + start, d + start
    yield "equal", len(old) - end, len(old), len(new) - end, len(new)


def diff_lines(old_text: str, new_text: str, first_number: int = 0) -> tuple[DiffLine, ...]:
    """Changes with a few lines around each. Lines are numbered when `first_number` is given."""
    old, new = _lines(old_text), _lines(new_text)

    def number(index: int) -> int:
        return first_number and first_number + index

    lines: list[DiffLine] = []
    steps = list(_steps(old, new))
    for place, (tag, a, b, c, d) in enumerate(steps):
        if tag != "equal":
            paired = b - a == d - c
            lines += [
                DiffLine(Change.REMOVED, old[i], number(i), 0, new[c + i - a] if paired else None)
                for i in range(a, b)
            ]
            lines += [
                DiffLine(Change.ADDED, new[i], 0, number(i), old[a + i - c] if paired else None)
                for i in range(c, d)
            ]
            continue
        lead = range(a, min(a + CONTEXT, b)) if place > 0 else range(a, a)
        trail = range(max(b - CONTEXT, lead.stop), b) if place < len(steps) - 1 else range(0)
        same = [DiffLine(Change.SAME, old[i], number(i), number(c + i - a)) for i in (*lead, *trail)]
        if lead and trail and trail.start > lead.stop:
            same.insert(len(lead), DiffLine(Change.GAP))
        lines += same
    return tuple(lines)


def changed_words(text: str, partner: str) -> Marks:
    """The stretches of a line that its partner lacks. None, if the two have little in common."""
    if max(len(text), len(partner)) > _LONGEST_MARKED:
        return ()
    words = _WORD.findall(text)
    matcher = difflib.SequenceMatcher(None, words, _WORD.findall(partner), autojunk=False)
    if matcher.ratio() < 0.5:
        return ()
    return tuple(
        (sum(map(len, words[:a])), sum(map(len, words[:b])))
        for tag, a, b, _, _ in matcher.get_opcodes()
        if tag != "equal" and b > a
    )
