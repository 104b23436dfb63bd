"""What taking some changes back would do to each file, given what the file is now."""

import hashlib
from collections.abc import Callable, Collection, Mapping, Sequence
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
    """A file that is as it should be has no move. Of two moves for one file, the second goes further."""
    by_path: dict[str, list[Change]] = {}
    for change in changes:
        by_path.setdefault(change.path, []).append(change)
    moves = [
        move for path, own in sorted(by_path.items()) for move in _moves(path, present(path), own, merge)
    ]
    moves = [move for move in moves if not move.now.matches(move.target)]
    safe = {move.path for move in moves if move.hold is None}
    moves = [replace(move, hold=Hold.BLOCKED) if _is_blocked(move, safe, present) else move for move in moves]
    return _keeping_last_copies(moves, by_path)


def _moves(path: str, now: Version, changes: Sequence[Change], merge: Merge) -> list[Move]:
    """One for the changes that are surely the agent's, and one that takes the doubtful ones back too."""
    whole = _taking_back(path, now, changes, merge)
    sure = [change for change in changes if change.doubt is None]
    if len(sure) == len(changes):
        return [whole]
    can_be_chosen = whole.hold in (None, Hold.MERGE)
    if can_be_chosen:
        whole = replace(whole, hold=next(change.doubt for change in changes if change.doubt))
    if not sure:
        return [whole]
    part = _taking_back(path, now, sure, merge)
    if not can_be_chosen or part.target.matches(whole.target):
        return [part]
    return [whole] if part.hold is Hold.CHANGED else [part, whole]


def _keeping_last_copies(moves: Sequence[Move], by_path: Mapping[str, Sequence[Change]]) -> list[Move]:
    """If a step has removed a file that cannot come back, what it made may be that file, moved or packed."""
    lost = (
        move
        for move in moves
        if move.target.blob and move.hold in (Hold.CHANGED, Hold.NOT_KEPT, Hold.BLOCKED)
    )
    steps = {one.step for move in lost for one in by_path[move.path] if one.new == ABSENT and one.step}

    def is_last_copy(move: Move) -> bool:
        is_deleted = move.hold is None and move.target == ABSENT and bool(move.now.blob)
        return is_deleted and any(change.step in steps for change in by_path[move.path])

    return [replace(move, hold=Hold.MOVED_IN) if is_last_copy(move) else move for move in moves]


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


def _is_blocked(move: Move, safe: Collection[str], present: Callable[[str], Version]) -> bool:
    """A file or a link stands where one of its folders was, and is going to stay."""

    def stays(folder: str) -> bool:
        return bool(present(folder).blob) and folder not in safe

    return move.target != ABSENT and any(map(stays, folders_above(move.path)))
