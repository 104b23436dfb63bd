"""What taking some changes back would do to each file, given what the file is now."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from dsh_tui.checkpoints.counting import joined
from dsh_tui.checkpoints.disk import ABSENT, Version, folders_above
from dsh_tui.checkpoints.records import Change
from dsh_tui.checkpoints.requests import Effect, Hold

Merge: TypeAlias = Callable[[str, str, str], str | None]
"""From the ids of a base and of two blobs that come from it, that of their merge if they have one."""


@dataclass(frozen=True, slots=True)
class Move:
    path: str
    now: Version
    target: Version
    hold: Hold | None = None
    undoes: tuple[int, ...] = ()
    """The ids of the changes."""

    @property
    def key(self) -> str:
        return hashlib.sha256(ascii((self.path, self.now, self.target)).encode()).hexdigest()[:16]

    @property
    def is_about_a_folder(self) -> bool:
        return not (self.now.blob or self.target.blob)


def effect_of(now: Version, target: Version) -> Effect:
    if target == ABSENT:
        return Effect.DELETE
    return Effect.RECREATE if now == ABSENT else Effect.RESTORE


def plan(changes: Sequence[Change], present: Callable[[str], Version], merge: Merge) -> list[Move]:
    """A file that is as it should be has no move."""
    by_path: dict[str, list[Change]] = {}
    for change in changes:
        by_path.setdefault(change.path, []).append(change)
    moves = {path: _move(path, present(path), own, merge) for path, own in sorted(by_path.items())}
    moves = {path: move for path, move in moves.items() if not move.now.matches(move.target)}
    return [
        replace(move, hold=Hold.BLOCKED) if _is_blocked(move, moves, present) else move
        for move in moves.values()
    ]


def _move(path: str, now: Version, changes: Sequence[Change], merge: Merge) -> Move:
    """A change that may be someone else's is taken back only if nothing can be done without it."""
    sure = [change for change in changes if change.doubt is None]
    move = _taking_back(path, now, sure or changes, merge)
    if sure and move.hold is not Hold.CHANGED:
        return move
    if sure and len(sure) < len(changes):
        move = _taking_back(path, now, changes, merge)
    if move.hold in (None, Hold.MERGE):
        return replace(move, hold=next(change.doubt for change in changes if change.doubt))
    return move


def _taking_back(path: str, now: Version, changes: Sequence[Change], merge: Merge) -> Move:
    version = now
    hold = None
    for change in reversed(joined(changes)[path]):
        if version.matches(change.new):
            version = change.old
        elif version.matches(change.old):
            continue
        elif merged := _without(change, version, merge):
            version = merged
            hold = Hold.MERGE
        else:
            return Move(path, now, change.old, Hold.CHANGED)
    if not (now.is_kept and version.is_kept):
        hold = Hold.NOT_KEPT
    return Move(path, now, version, hold, tuple(change.id for change in changes))


def _without(change: Change, version: Version, merge: Merge) -> Version | None:
    """The version, less one earlier change to it."""
    if not all(one.is_plain_file and one.is_kept for one in (change.old, change.new, version)):
        return None
    mode = change.old.mode if version.mode == change.new.mode else version.mode
    if version.blob == change.new.blob:
        return Version(mode, change.old.blob)
    if change.old.blob in (change.new.blob, version.blob):
        return Version(mode, version.blob)
    blob = merge(change.new.blob, version.blob, change.old.blob)
    return Version(mode, blob) if blob else None


def _is_blocked(move: Move, moves: Mapping[str, Move], present: Callable[[str], Version]) -> bool:
    """A file or a link stands where one of its folders was, and is going to stay."""

    def stays(folder: str) -> bool:
        return bool(present(folder).blob) and (folder not in moves or moves[folder].hold is not None)

    return move.target != ABSENT and any(map(stays, folders_above(move.path)))
