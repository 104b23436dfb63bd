"""The difference between two texts, as lines."""

import difflib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import groupby, takewhile
from typing import TypeAlias

CONTEXT = 3
# Matching is quadratic at worst. Past this many pairs of lines, a change shows as all out and all in.
_MOST_PAIRS = 1_000_000
_LONGEST_MARKED = 500
_WORD = re.compile(r"\w+|\s+|.")
_ODD_SPACE = re.compile(r"[^\S ]")

Marks: TypeAlias = tuple[tuple[int, int], ...]


class Change(StrEnum):
    SAME = " "
    REMOVED = "-"
    ADDED = "+"
    GAP = "⋮"


_CHANGES = (Change.REMOVED, Change.ADDED)


@dataclass(frozen=True, slots=True)
class DiffLine:
    change: Change
    text: str = ""
    old_number: int = 0
    new_number: int = 0
    """Zero where the line is not on that side, or its place in the file is unknown."""
    partner: str | None = None
    """The line that this one replaces, or is replaced by."""
    lacks_newline: bool = False
    """It ends the file without one, unlike the other side's last line."""


@dataclass(frozen=True, slots=True)
class Diff:
    path: str
    lines: tuple[DiffLine, ...]

    def count(self, change: Change) -> int:
        return sum(line.change is change for line in self.lines)


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _with_final_newline(old_text: str, new_text: str) -> tuple[list[str], list[str]]:
    """If only one side lacks it, that side's last line is marked with one, and so equals no other line."""
    old = _lines(old_text)
    new = _lines(new_text)
    if old and new and old_text.endswith("\n") != new_text.endswith("\n"):
        lacking = new if old_text.endswith("\n") else old
        lacking[-1] += "\n"
    return old, new


def _unmarked(line: DiffLine) -> DiffLine:
    if "\n" not in line.text and "\n" not in (line.partner or ""):
        return line
    partner = line.partner and line.partner.removesuffix("\n")
    return replace(line, text=line.text.removesuffix("\n"), partner=partner, lacks_newline="\n" in line.text)


def _shared(old: Sequence[str], new: Sequence[str]) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False)))


def _steps(old: list[str], new: list[str]) -> Iterator[tuple[str, int, int, int, int]]:
    start = _shared(old, new)
    end = _shared(old[start:][::-1], new[start:][::-1])
    before = old[start : len(old) - end]
    after = new[start : len(new) - end]
    yield "equal", 0, start, 0, start
    if len(before) * len(after) > _MOST_PAIRS:
        yield "replace", start, start + len(before), start, start + len(after)
    else:
        for tag, a, b, c, d in difflib.SequenceMatcher(None, before, after).get_opcodes():
            yield tag, a + start, b + start, c + start, d + start
    yield "equal", len(old) - end, len(old), len(new) - end, len(new)


def diff_lines(
    old_text: str, new_text: str, first_number: int = 0, new_first_number: int = 0
) -> tuple[DiffLine, ...]:
    """Changes with a few lines around each. Lines are numbered when `first_number` is given, the new ones
    from `new_first_number` if that differs."""
    old, new = _with_final_newline(old_text, new_text)

    def number(index: int) -> int:
        return first_number and first_number + index

    def new_number(index: int) -> int:
        return first_number and (new_first_number or first_number) + index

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
                DiffLine(Change.ADDED, new[i], 0, new_number(i), old[a + i - c] if paired else None)
                for i in range(c, d)
            ]
            continue
        lead = range(a, min(a + CONTEXT, b)) if place > 0 else range(a, a)
        trail = range(max(b - CONTEXT, lead.stop), b) if place < len(steps) - 1 else range(0)
        same = [DiffLine(Change.SAME, old[i], number(i), new_number(c + i - a)) for i in (*lead, *trail)]
        if lead and trail and trail.start > lead.stop:
            same.insert(len(lead), DiffLine(Change.GAP))
        lines += same
    return tuple(map(_unmarked, lines))


def with_less_context(diff: Diff, context: int) -> Diff:
    near = {
        index + step
        for index, line in enumerate(diff.lines)
        if line.change in _CHANGES
        for step in range(-context, context + 1)
        # An empty line is no help in finding the place.
        if not step or any(one.text.strip() for one in diff.lines[max(0, index + step) : index + step + 1])
    }
    lines: list[DiffLine] = []
    for is_near, run in groupby(enumerate(diff.lines), lambda pair: pair[0] in near):
        if is_near:
            lines += [DiffLine(Change.GAP), *(line for _, line in run)]
    return Diff(diff.path, tuple(lines[1:]))


def abridged(diff: Diff, rows: int) -> Diff:
    """If it is longer than `rows`, what it removes may not take all of them from what it adds."""
    if len(diff.lines) <= rows or not diff.count(Change.ADDED):
        return diff
    lines: list[DiffLine] = []
    for change, group in groupby(diff.lines, lambda line: line.change):
        run = list(group)
        is_too_long = change is Change.REMOVED and len(run) > rows // 2
        lines += [*run[: rows // 3], DiffLine(Change.GAP)] if is_too_long else run
    return Diff(diff.path, tuple(lines))


def with_unseen_changes(lines: Sequence[DiffLine]) -> set[int]:
    """The changed lines that would look like a line of the other side, unless their spaces are shown."""
    unseen: set[int] = set()
    for is_changed, group in groupby(enumerate(lines), lambda pair: pair[1].change in _CHANGES):
        alike: dict[str, list[int]] = {}
        for index, line in group if is_changed else ():
            alike.setdefault("".join(line.text.split()), []).append(index)
        for indexes in alike.values():
            is_on_both_sides = len({lines[index].change for index in indexes}) > 1
            if is_on_both_sides and len({_hidden_spaces(lines[index].text) for index in indexes}) > 1:
                unseen.update(indexes)
    return unseen


def _hidden_spaces(text: str) -> tuple[str, str]:
    """Those at the end, and those that are not plain spaces. A change in the others moves the text."""
    return text[len(text.rstrip()) :], "".join(_ODD_SPACE.findall(text))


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
