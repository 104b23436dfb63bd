"""A comment on some lines, finding those lines again, and the message that takes comments to the agent."""

import time
import uuid
from collections.abc import Sequence
from enum import StrEnum, auto
from typing import NamedTuple

import msgspec

from dsh_tui.review.file_diff import FileDiff
from dsh_tui.sanitize import clean, fenced, one_line, with_controls_shown

_AROUND = 3
_MOST_QUOTED = 40
_LONGEST_QUOTED = 400
_SHORTEST_TELLING = 8
"""A shorter line, such as a lone bracket, says nothing by itself of where it is."""


class Side(StrEnum):
    NEW = auto()
    OLD = auto()
    FILE = auto()


class Standing(StrEnum):
    OPEN = auto()
    SENT = auto()
    FINDING = auto()
    """The agent's, which the person has not kept yet."""


class Comment(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str
    path: str
    text: str
    side: Side = Side.FILE
    first: int = 0
    """The number that its first line had on that side."""
    lines: tuple[str, ...] = ()
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    was_unique: bool = False
    quote: tuple[str, ...] = ()
    """The lines of both sides, each behind its sign."""
    standing: Standing = Standing.OPEN
    time: float = 0
    drafted_as: str = ""
    """Its heading in the composer. A message that has this has taken it to the agent."""


class Spot(NamedTuple):
    """Where a comment belongs in a diff."""

    indexes: Sequence[int] = ()
    is_gone: bool = False
    """Its lines are no longer on its side. It stands where they were, if that can be told."""


def on_file(path: str, text: str, standing: Standing = Standing.OPEN) -> Comment:
    return Comment(uuid.uuid4().hex, path, text, standing=standing, time=time.time())


def on_lines(comment: Comment, diff: FileDiff, indexes: Sequence[int]) -> Comment:
    is_old = all(diff.signs[index] == "-" for index in indexes)
    side = diff.side(is_old=is_old)
    chosen = set(indexes)
    places = [at for at, index in enumerate(side) if index in chosen]
    texts = [diff.lines[index] for index in side]
    start = places[0]
    stop = places[-1] + 1
    return msgspec.structs.replace(
        comment,
        side=Side.OLD if is_old else Side.NEW,
        first=start + 1,
        lines=tuple(texts[start:stop]),
        before=tuple(texts[max(0, start - _AROUND) : start]),
        after=tuple(texts[stop : stop + _AROUND]),
        was_unique=len(_starts(_bare(texts), _bare(texts[start:stop]))) == 1,
        quote=tuple(diff.signs[index] + diff.lines[index][:_LONGEST_QUOTED] for index in sorted(chosen)),
    )


class Locator:
    """It finds lines by their text and their neighbours', as their numbers drift."""

    def __init__(self, diff: FileDiff) -> None:
        self._sides = {is_old: diff.side(is_old=is_old) for is_old in (True, False)}
        self._texts = {is_old: _bare([diff.lines[at] for at in side]) for is_old, side in self._sides.items()}

    def find(self, comment: Comment) -> Spot:
        if comment.side is Side.FILE:
            return Spot()
        is_old = comment.side is Side.OLD
        score, own = self._best(comment, is_old=is_old)
        other_score, other = self._best(comment, is_old=not is_old)
        # The other side has them where they were, and this side only their like elsewhere.
        if other and not set(other) & set(own) and (not own or other_score > score + 1):
            return Spot(other, is_gone=True)
        return Spot(own) if own else Spot(self._by_neighbours(comment, is_old=is_old), is_gone=True)

    def _best(self, comment: Comment, *, is_old: bool) -> tuple[int, Sequence[int]]:
        texts = self._texts[is_old]
        lines = _bare(comment.lines)
        starts = _starts(texts, lines)
        if not starts:
            return 0, ()

        def score(start: int) -> int:
            stop = start + len(lines)
            before = zip(
                texts[max(0, start - _AROUND) : start][::-1], _bare(comment.before)[::-1], strict=False
            )
            after = zip(texts[stop : stop + _AROUND], _bare(comment.after), strict=False)
            return sum(1 for one, other in (*before, *after) if one == other and one)

        start = max(starts, key=lambda start: (score(start), -abs(start + 1 - comment.first)))
        is_telling = comment.was_unique and len(starts) == 1 and sum(map(len, lines)) >= _SHORTEST_TELLING
        is_alone = not any(_bare([*comment.before, *comment.after]))
        if not (score(start) or is_telling or is_alone):
            return 0, ()
        return score(start), self._sides[is_old][start : start + len(lines)]

    def _by_neighbours(self, comment: Comment, *, is_old: bool) -> Sequence[int]:
        side = self._sides[is_old]
        for lines, offset in ((comment.before, len(comment.before)), (comment.after, -1)):
            if lines and len(starts := _starts(self._texts[is_old], _bare(lines))) == 1:
                return [side[max(0, min(starts[0] + offset, len(side) - 1))]]
        return ()


def _bare(lines: Sequence[str]) -> list[str]:
    """Indenting a line leaves its comment on it."""
    return [line.strip() for line in lines]


def _starts(texts: Sequence[str], lines: Sequence[str]) -> list[int]:
    return [at for at, text in enumerate(texts) if text == lines[0] and texts[at : at + len(lines)] == lines]


def heading_of(comment: Comment, *, is_gone: bool) -> str:
    """For the model, so in one language."""
    path = one_line(comment.path, 4096)
    if comment.side is Side.FILE:
        return f"{path} (the whole file)"
    last = comment.first + len(comment.lines) - 1
    numbers = f"{comment.first}-{last}" if last > comment.first else str(comment.first)
    side = "old side: removed" if comment.side is Side.OLD else "new side"
    return f"{path}:{numbers} ({side}{'; these lines have changed since' if is_gone else ''})"


def message_of(comments: Sequence[Comment]) -> str:
    """Each has its heading in `drafted_as`."""
    parts = ["Please address these review comments."]
    for number, comment in enumerate(comments, 1):
        quote = [clean(with_controls_shown(line.removesuffix("\r"))) for line in comment.quote[:_MOST_QUOTED]]
        if more := len(comment.quote[_MOST_QUOTED:]):
            quote.append(f"… and {more} more lines")
        block = [fenced("\n".join(quote)).replace("\n", "diff\n", 1)] if quote else []
        parts.append("\n".join([f"{number}. {comment.drafted_as}", *block, comment.text]))
    return "\n\n".join(parts)
