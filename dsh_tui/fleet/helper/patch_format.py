"""Reading a patch in the `*** Begin Patch` format."""

from __future__ import annotations

import re
from typing import NamedTuple

from dsh_tui.fleet.helper.base import Failure

_BEGIN = "*** Begin Patch"
_END = "*** End Patch"
_END_OF_FILE = "*** End of File"
_MOVE = "*** Move to:"
_HEADING = re.compile(r"\*\*\* (Add|Delete|Update) File:(.*)")
_NUMBERS = re.compile(r"^ *-\d+(,\d+)? \+\d+(,\d+)?( @@)?")


class Hunk:
    def __init__(self) -> None:
        self.anchors: list[str] = []
        self.lines: list[str] = []
        """Each starts with a space, `-` or `+`."""
        self.is_at_end = False

    @property
    def old(self) -> list[str]:
        return [line[1:] for line in self.lines if line[0] != "+"]


class Section(NamedTuple):
    action: str
    """add, delete or update."""
    path: str
    move_to: str
    hunks: list[Hunk]


def _wrong(number: int, why: str) -> Failure:
    return Failure(f"Line {number} of the patch: {why}")


def parse(patch: str) -> list[Section]:
    lines = patch.replace("\r\n", "\n").strip().split("\n")
    if lines[0].strip() != _BEGIN or lines[-1].strip() != _END:
        raise Failure(f"A patch starts with the line `{_BEGIN}` and ends with `{_END}`.")
    parts: list[tuple[int, str, str, list[str]]] = []
    for number, line in enumerate(lines[1:-1], 2):
        if heading := _HEADING.fullmatch(line):
            parts.append((number, heading[1].lower(), heading[2].strip(), []))
        elif parts:
            parts[-1][3].append(line)
        elif line.strip():
            raise _wrong(number, "expected `*** Add File:`, `*** Delete File:` or `*** Update File:`.")
    if not parts:
        raise Failure("The patch has no section.")
    return [_section(*part) for part in parts]


def _section(number: int, action: str, path: str, body: list[str]) -> Section:
    move_to = ""
    if action == "update" and body and body[0].startswith(_MOVE):
        number = number + 1
        move_to = body.pop(0)[len(_MOVE) :].strip() or "\0"
    if not path or "\0" in path + move_to:
        raise _wrong(number, "a path is missing.")
    if action == "update":
        hunks = _hunks(number, body)
        if not (move_to or any(line[0] != " " for hunk in hunks for line in hunk.lines)):
            raise _wrong(number, "this update has no line that starts with `+` or `-`.")
        return Section(action, path, move_to, hunks)
    while body and body[-1].strip() in ("", _END_OF_FILE):
        body.pop()
    for at, line in enumerate(body, number + 1):
        if action == "delete":
            raise _wrong(at, "a deletion has no lines.")
        if line and line[0] != "+":
            raise _wrong(at, "each line of a new file starts with `+`.")
    whole = Hunk()
    whole.lines = [line or "+" for line in body]
    return Section(action, path, "", [whole])


def _hunks(number: int, body: list[str]) -> list[Hunk]:
    hunks = [Hunk()]
    blanks = 0
    for at, line in enumerate(body, number + 1):
        if not line:
            # Models drop the space from a blank line of context, and leave blank lines between hunks.
            blanks += 1
            continue
        if line.startswith("@@"):
            if hunks[-1].lines:
                hunks.append(Hunk())
            if (anchor := _NUMBERS.sub("", line[2:], 1)).strip() not in ("", "@@"):
                hunks[-1].anchors.append(anchor[anchor.startswith(" ") :])
        elif line.rstrip() == _END_OF_FILE and hunks[-1].lines:
            hunks[-1].lines += [" "] * blanks
            hunks[-1].is_at_end = True
        elif line[0] in " +-" and not hunks[-1].is_at_end:
            hunks[-1].lines += [" "] * blanks + [line]
        elif not line.startswith("\\ No newline"):
            raise _wrong(at, "a hunk starts with `@@`, and each of its lines with a space, `-` or `+`.")
        blanks = 0
    return [hunk for hunk in hunks if hunk.lines]
