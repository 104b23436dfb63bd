"""Reading unified diffs."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from dsh_tui.projection.card_model import ChangedFile
from dsh_tui.projection.diff import Change, Diff, DiffLine
from dsh_tui.projection.wire import Node

_MARKS = {"add": "A", "delete": "D"}
_HUNK = re.compile(r"@@ -(\d{1,12})(?:,\d+)? \+(\d{1,12})(?:,\d+)? @@")


def changed_file(file: Node) -> ChangedFile:
    """As the fleet's tools describe one."""
    path = file["path"].text
    target = file["move_to"].text
    lines = tuple(_paired(_lines(file["diff"].text.split("\n"))[1:]))
    title = f"{_MARKS.get(file['action'].text, 'M')} {path}" + (f" → {target}" if target else "")
    return ChangedFile(title, file["added"].number, file["removed"].number, Diff(target or path, lines))


def _lines(lines: list[str]) -> list[DiffLine]:
    found: list[DiffLine] = []
    lacking: list[int] = []
    old = new = -1
    for line in lines:
        if hunk := _HUNK.match(line):
            old = int(hunk[1])
            new = int(hunk[2])
            found.append(DiffLine(Change.GAP))
        elif old >= 0 and line[:1] in (" ", "-", "+"):
            change = Change(line[0])
            was = change is not Change.ADDED
            stays = change is not Change.REMOVED
            found.append(DiffLine(change, line[1:], old if was else 0, new if stays else 0))
            if was:
                old += 1
            if stays:
                new += 1
        elif line.startswith("\\") and found and found[-1].change is not Change.SAME:
            lacking.append(len(found) - 1)
    # It is no news where both sides lack it, or where the file is new or gone.
    if len(lacking) == 1 and old > 0 and new > 0:
        found[lacking[0]] = replace(found[lacking[0]], lacks_newline=True)
    return found


def _paired(lines: list[DiffLine]) -> Iterator[DiffLine]:
    for changed, group in groupby(lines, lambda line: line.change in (Change.REMOVED, Change.ADDED)):
        run = list(group)
        half = len(run) // 2
        if changed and [line.change for line in run] == [Change.REMOVED] * half + [Change.ADDED] * half:
            run = [replace(line, partner=run[(at + half) % len(run)].text) for at, line in enumerate(run)]
        yield from run
