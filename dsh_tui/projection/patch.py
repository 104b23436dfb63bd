"""Reading unified diffs."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from dsh_tui.projection.card_model import ChangedFile
from dsh_tui.projection.diff import Change, Diff, DiffLine
from dsh_tui.projection.wire import Node

_MARKS = {"add": "A", "delete": "D"}
_FILE = re.compile(r"^diff --git ", re.MULTILINE)
_HUNK = re.compile(r"@@ -(\d{1,12})(?:,\d+)? \+(\d{1,12})(?:,\d+)? @@")


def parse_patch(patch: str) -> list[Diff]:
    """For a patch made with `--no-prefix --no-renames`. A binary file or a change of mode has no lines."""
    diffs = []
    for section in _FILE.split(patch)[1:]:
        names, *lines = section.split("\n")
        diffs.append(Diff(names[: len(names) // 2].strip('"'), tuple(_paired(list(_lines(lines))[1:]))))
    return diffs


def changed_file(file: Node) -> ChangedFile:
    """As the fleet's tools describe one."""
    path, target = file["path"].text, file["move_to"].text
    lines = tuple(_paired(list(_lines(file["diff"].text.split("\n")))[1:]))
    title = f"{_MARKS.get(file['action'].text, 'M')} {path}" + f" → {target}" * bool(target)
    return ChangedFile(title, file["added"].number, file["removed"].number, Diff(target or path, lines))


def _lines(lines: list[str]) -> Iterator[DiffLine]:
    old = new = -1
    for line in lines:
        if hunk := _HUNK.match(line):
            old, new = int(hunk[1]), int(hunk[2])
            yield DiffLine(Change.GAP)
        elif old >= 0 and line[:1] in (" ", "-", "+"):
            change = Change(line[0])
            was, stays = change is not Change.ADDED, change is not Change.REMOVED
            yield DiffLine(change, line[1:], old * was, new * stays)
            old, new = old + was, new + stays


def _paired(lines: list[DiffLine]) -> Iterator[DiffLine]:
    for changed, group in groupby(lines, lambda line: line.change in (Change.REMOVED, Change.ADDED)):
        run = list(group)
        half = len(run) // 2
        if changed and [line.change for line in run] == [Change.REMOVED] * half + [Change.ADDED] * half:
            run = [replace(line, partner=run[(at + half) % len(run)].text) for at, line in enumerate(run)]
        yield from run
