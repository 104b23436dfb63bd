"""Finding where hunks belong in a text, and applying them so that every other byte stays."""

from __future__ import annotations

import bisect
import difflib
import itertools
import re
from collections import Counter
from typing import Callable, NamedTuple

from dsh_tui.fleet.helper.base import Failure
from dsh_tui.fleet.helper.patch_format import Hunk

_BOM = "\ufeff"
_PLAIN = str.maketrans(
    {
        **dict.fromkeys("‐‑‒–—―−", "-"),
        **dict.fromkeys("‘’‚‛", "'"),
        **dict.fromkeys("“”„‟", '"'),
        **dict.fromkeys([0xA0, *range(0x2002, 0x200B), 0x202F, 0x3000], " "),
    }
)
_LOOSENESS: dict[str, Callable[[str], str]] = {
    "": str,
    "ignoring trailing space": str.rstrip,
    "ignoring surrounding space": str.strip,
    "ignoring typographic dashes and quotes": lambda line: line.translate(_PLAIN).strip(),
}
_MOST_QUOTED = 30
_LONGEST_QUOTED = 300
_MOST_COMPARED = 20_000


class Conflict(Failure):
    """The patch is well formed, but not for the files as they are."""


class Patched(NamedTuple):
    data: bytes
    diff: list[str]
    notes: list[str]
    """On each match that was inexact or ambiguous."""


class _Text:
    def __init__(self, data: bytes) -> None:
        text = data.decode(errors="surrogateescape")
        self.bom = _BOM if text.startswith(_BOM) else ""
        pieces = re.split(r"(\r?\n)" if "\n" in text else r"(\r)", text[len(self.bom) :])
        self.lines = pieces[::2]
        self.ends = pieces[1::2]
        self.is_unended = bool(self.lines[-1])
        self.usual_end = Counter(self.ends or ["\n"]).most_common(1)[0][0]
        if self.is_unended:
            self.ends.append(self.usual_end)
        else:
            self.lines.pop()
        self._views: dict[str, tuple[str, list[int]]] = {}

    def find(self, wanted: list[str], start: int, *, loosest: bool = False) -> tuple[list[int], str]:
        """The first two places from that line on, by the strictest comparison that finds any."""
        for how, loosen in list(_LOOSENESS.items())[-1 if loosest else 0 :]:
            if how not in self._views:
                lines = [f"{loosen(line)}\n" for line in self.lines]
                self._views[how] = "\n" + "".join(lines), [0, *itertools.accumulate(map(len, lines))]
            (text, offsets) = self._views[how]
            needle = "\n" + "".join(f"{loosen(line)}\n" for line in wanted)
            if (first := text.find(needle, offsets[start])) >= 0:
                places = [first, text.find(needle, first + 1)]
                return [bisect.bisect_left(offsets, at) for at in places if at >= 0], how
        return [], ""

    def closest(self, wanted: list[str]) -> str:
        """Where most of the lines are, or else one that is much like the longest."""
        places = {line.strip(): at for at, line in enumerate(wanted) if line.strip()}
        bare = [line.strip() for line in self.lines]
        votes = Counter(at - places[line] for at, line in enumerate(bare) if line in places)
        if not votes and places:
            longest = max(places, key=len)
            near = [line[:_LONGEST_QUOTED] for line in bare[:_MOST_COMPARED]]
            alike = difflib.get_close_matches(longest[:_LONGEST_QUOTED], set(near), 1, 0.5)
            votes = Counter(near.index(line) - places[longest] for line in alike)
        if not votes:
            return "Nothing in the file is like it."
        first = max(0, votes.most_common(1)[0][0])
        quoted = enumerate(self.lines[first : first + min(len(wanted), _MOST_QUOTED)], first + 1)
        return "The closest passage is:\n" + "\n".join(
            f"{at}\t{line[:_LONGEST_QUOTED]}" for at, line in quoted
        )


def _past_anchors(text: _Text, hunk: Hunk, start: int, notes: list[str]) -> int:
    for anchor in hunk.anchors:
        places, how = text.find([anchor], start)
        if not places:
            holding = (at for at in range(start, len(text.lines)) if anchor.strip() in text.lines[at])
            places = list(itertools.islice(holding, 2))
            how = "as part of a line"
        if not places:
            raise Conflict(f"its anchor `{anchor.strip()}` was not found. {text.closest([anchor])}")
        # An anchor's indentation is hardly ever written out.
        if how and text.lines[places[0]].strip() != anchor.strip():
            notes.append(f"its anchor matched at line {places[0] + 1} only {how}")
        # The hunk may begin with the anchor's own line.
        is_repeated = [line.strip() for line in hunk.old[:1]] == [text.lines[places[0]].strip()]
        start = places[0] if is_repeated else places[0] + 1
    if len(places) > 1 and (not hunk.old or text.find(hunk.old, places[1])[0]):
        notes.append(f"its anchor is at lines {places[0] + 1} and {places[1] + 1}, and the first was used")
    return start


def _leaves_block(lines: list[str]) -> bool:
    """By their indentation. The first is the anchor's."""
    first, *rest = (len(line) - len(line.lstrip()) for line in lines if line.strip() or line is lines[0])
    return any(depth <= first for depth in rest)


def _locate(text: _Text, hunk: Hunk, start: int, notes: list[str]) -> int:
    old = hunk.old
    count = len(text.lines)
    start = _past_anchors(text, hunk, start, notes) if hunk.anchors else start
    if not old:
        if count and not (hunk.anchors or hunk.is_at_end):
            notes.append("it has no context or anchor, so it was added at the end")
        return start if hunk.anchors and not hunk.is_at_end else count
    places, how = text.find(old, max(start, count - len(old)) if hunk.is_at_end else start)
    if not places:
        where = f"after line {start}" if start else "in the file"
        if hunk.is_at_end:
            where = "at the end of the file"
        raise Conflict(f"its lines were not found {where}. {text.closest(old)}")
    if how:
        notes.append(f"matched at line {places[0] + 1} only {how}")
    elif (
        hunk.anchors
        and not hunk.is_at_end
        and (nearer := text.find(old, start, loosest=True)[0][0]) < places[0]
    ):
        notes.append(
            f"it matches exactly at line {places[0] + 1}, which was used, but loosely at {nearer + 1}"
        )
    if places[1:] and not (hunk.anchors and _leaves_block(text.lines[max(0, start - 1) : places[1]])):
        notes.append(f"it matches at lines {places[0] + 1} and {places[1] + 1}, and the first was used")
    return places[0]


def apply_hunks(data: bytes, hunks: list[Hunk]) -> Patched:
    if b"\0" in data and hunks:
        raise Conflict("it is binary, or UTF-16.")
    text = _Text(data)
    at = 0
    result: list[tuple[str, str]] = []
    diff: list[str] = []
    notes: list[str] = []
    for number, hunk in enumerate(hunks, 1):
        own: list[str] = []
        try:
            start = _locate(text, hunk, at, own)
        except Conflict as error:
            raise Conflict(f"hunk {number}: {error}") from None
        notes += [f"hunk {number}: {note}" for note in own]
        result += zip(text.lines[at:start], text.ends[at:start])
        diff.append(f"@@ -{start + 1} +{len(result) + 1} @@")
        at = start
        end = text.ends[min(at, len(text.ends) - 1)] if text.ends else text.usual_end
        for line in hunk.lines:
            sign = line[0]
            content = line[1:]
            if sign != "+":
                content = text.lines[at]
                end = text.ends[at]
                at = at + 1
            if sign != "-":
                result.append((content, end))
            diff.append(sign + content)
    result += zip(text.lines[at:], text.ends[at:])
    if result and text.is_unended:
        result[-1] = result[-1][0], ""
    return Patched((text.bom + "".join(map("".join, result))).encode(errors="surrogateescape"), diff, notes)
