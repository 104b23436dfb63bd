"""Taking changes back. Every method blocks, and raises NotCovered before it touches a file."""

import contextlib
import os
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import TypeAlias

from dsh_tui.checkpoints import disk, limits
from dsh_tui.checkpoints.counting import line_counts, shown_path
from dsh_tui.checkpoints.disk import ABSENT, Reader, Version, folders_above, folders_of
from dsh_tui.checkpoints.limits import NotCovered
from dsh_tui.checkpoints.planning import Move, effect_of, plan
from dsh_tui.checkpoints.recorder import Recorder
from dsh_tui.checkpoints.records import Change, Records
from dsh_tui.checkpoints.requests import Hold, Plan, PlannedFile, Restored, Subject
from dsh_tui.checkpoints.scanning import Scanner

Content: TypeAlias = tuple[int, bytes]
"""A mode, which is zero for no file, and the bytes."""
Rewrite: TypeAlias = Callable[[Sequence[Content]], Sequence[Content]]


class Restorer:
    """A restore is saved, with every file as it is now, before the first file changes."""

    def __init__(self, recorder: Recorder, directory: str) -> None:
        self._recorder = recorder
        self._store = recorder.store
        self._directory = directory

    def preview(self, subject: Subject) -> Plan:
        with self._recorder.locked() as (records, scanner):
            moves = _listed(self._plan(records, scanner, subject))
            noted = records.messages(subject.messages)
            gaps = [gap for _, gap in noted.values() if gap]
            if noted.keys() < set(subject.messages):
                gaps.append(limits.NO_RECORD)
            has_commands = any(has_commands for has_commands, _ in noted.values())
            return Plan(self._described(records, moves), tuple(dict.fromkeys(gaps)), has_commands)

    def restore(self, subject: Subject, session: str, keys: Collection[str]) -> Restored:
        with self._recorder.locked() as (records, scanner):
            moves = self._plan(records, scanner, subject) if keys else []
            listed = _listed(moves)
            files = list(zip(listed, self._described(records, listed), strict=True))
            chosen = {move.path: move for move, file in files if file.key in keys and file.can_be_chosen}
            around = folders_of(chosen)
            folders = {move.path: move for move in moves if move.is_about_a_folder and move.path in around}
            moves = list((folders | chosen).values())
            changes = [Change(move.path, move.now, move.target) for move in moves]
            undone = [change for move in moves for change in move.undoes]
            restore = records.begin_restore(session, subject.restore, changes, undone)
            records.commit()
            failed = self._finish(records, scanner, restore, changes)
            done = [file for move, file in files if chosen.get(move.path) is move and move.path not in failed]
            left = [
                _left(file, failed=move.path in failed)
                for move, file in files
                if move.path in failed or file.key not in keys or not file.can_be_chosen
            ]
            return Restored(restore, tuple(done), tuple(left))

    def rewrite(self, session: str, paths: Sequence[str], make: Rewrite) -> Restored:
        """Change files for the person, in a way that a redo takes back."""
        with self._recorder.locked() as (records, scanner):
            self._recorder.look_closely(records, scanner, paths, pin=True)
            present = [records.known(path).version for path in paths]
            if any(version.is_folder or not version.is_kept for version in present):
                raise NotCovered(limits.NOT_KEPT)
            self._verify(records, [Change("", ABSENT, version) for version in present])
            read = self._store.objects.read
            wanted = make([(one.mode, b"".join(read([one.blob] if one.blob else []))) for one in present])
            moves = []
            with self._store.objects.adding() as add:
                for path, now, (mode, data) in zip(paths, present, wanted, strict=True):
                    add(data)
                    moves.append(Move(path, now, Version(mode, disk.blob_id(data)) if mode else ABSENT))
            changes = [Change(move.path, move.now, move.target) for move in moves if move.now != move.target]
            restore = records.begin_restore(session, 0, changes, ())
            records.commit()
            return self._outcome(records, restore, changes, self._finish(records, scanner, restore, changes))

    def recover(self, restore: int, *, finish: bool) -> Restored:
        with self._recorder.locked() as (records, scanner):
            if all(one.id != restore for one in records.unfinished_restores()):
                return Restored(restore)
            moves = records.changes_of(Subject(restore=restore))
            for move in moves:
                disk.remove_draft(self._store.root, move.path)
            try:
                self._verify(records, moves)
            except NotCovered:
                self._forget(records, restore, moves)
                raise
            self._recorder.look_closely(records, scanner, [move.path for move in moves])
            records.commit()
            if finish:
                failed = self._finish(records, scanner, restore, moves)
            else:
                moves = [Change(move.path, move.new, move.old) for move in moves]
                failed = self._carry_out(scanner, moves)
                self._forget(records, restore, moves)
            return self._outcome(records, restore, moves, failed)

    def _outcome(self, records: Records, restore: int, moves: Sequence[Change], failed: set[str]) -> Restored:
        listed = _listed([Move(move.path, move.old, move.new) for move in moves])
        files = list(zip(listed, self._described(records, listed), strict=True))
        return Restored(
            restore,
            tuple(file for move, file in files if move.path not in failed),
            tuple(_left(file, failed=True) for move, file in files if move.path in failed),
        )

    def _plan(self, records: Records, scanner: Scanner, subject: Subject) -> list[Move]:
        self._recorder.catch_up(records, scanner)
        changes = [change for change in records.changes_of(subject) if not change.is_undone]
        paths = {change.path for change in changes}
        self._recorder.look_closely(records, scanner, paths)
        present = [Change(path, ABSENT, records.known(path).version) for path in paths]
        self._verify(records, [*changes, *present])
        moves = plan(changes, lambda path: records.known(path).version, self._store.objects.merge)
        return self._without_occupied_folders(moves)

    def _without_occupied_folders(self, moves: Sequence[Move]) -> list[Move]:
        """A new folder that has only ignored files, such as a cache, stays without a word."""
        kept = []
        holding: set[str] = set()
        for move in reversed(moves):
            if move.is_about_a_folder and move.target == ABSENT and move.path not in holding:
                with contextlib.suppress(OSError), os.scandir(Path(self._store.root, move.path)) as entries:
                    if next(entries, None):
                        continue
            kept.append(move)
            holding.update(folders_above(move.path))
        return kept[::-1]

    def _verify(self, records: Records, changes: Sequence[Change]) -> None:
        """Half of a rename would lose the file, so one missing blob stops all."""
        blobs = {one.blob for change in changes for one in (change.old, change.new) if one.has_content}
        try:
            for _ in self._store.objects.read(sorted(blobs)):
                pass
        except NotCovered:
            records.forget_files()
            records.commit()
            raise

    def _finish(self, records: Records, scanner: Scanner, restore: int, moves: Sequence[Change]) -> set[str]:
        failed = self._carry_out(scanner, moves)
        records.drop_moves(restore, failed)
        records.end_restore(restore)
        return failed

    def _forget(self, records: Records, restore: int, moves: Sequence[Change]) -> None:
        records.drop_moves(restore, [move.path for move in moves])
        records.forget_restore(restore)
        records.commit()

    def _carry_out(self, scanner: Scanner, moves: Sequence[Change]) -> set[str]:
        """Each file is changed only if it is still what the move expects. Returns the paths that were not."""
        root = self._store.root
        moves = sorted(moves, key=lambda move: move.path)
        for move in reversed(moves):
            if _makes_way(move) and Reader(root).read(move.path)[0].matches(move.old):
                with contextlib.suppress(OSError):
                    disk.remove(root, move.path, move.old)
        contents = self._store.objects.read([move.new.blob for move in moves if move.new.blob])
        for move in moves:
            data = next(contents) if move.new.blob else b""
            expected = ABSENT if _makes_way(move) else move.old
            with contextlib.suppress(OSError):
                if move.new != ABSENT and Reader(root).read(move.path)[0] == expected:
                    disk.write(root, move.path, move.new, data)
        next(contents, None)
        paths = [move.path for move in moves]
        scanner.look_at([*folders_of(paths), *paths])
        reader = Reader(root)
        return {move.path for move in moves if not reader.read(move.path)[0].matches(move.new)}

    def _described(self, records: Records, moves: Sequence[Move]) -> tuple[PlannedFile, ...]:
        counts = line_counts(self._store, records, [Change(one.path, one.now, one.target) for one in moves])
        return tuple(
            PlannedFile(
                move.key,
                shown_path(self._directory, f"{move.path}/" if move.is_about_a_folder else move.path),
                effect_of(move.now, move.target),
                move.hold,
                *lines,
            )
            for move, lines in zip(moves, counts, strict=True)
        )


def _makes_way(move: Change) -> bool:
    """What is there has to be removed, as it cannot be replaced in one step."""
    return move.old != ABSENT and (move.new == ABSENT or move.old.is_folder != move.new.is_folder)


def _listed(moves: Sequence[Move]) -> list[Move]:
    """A folder comes and goes with the files in it, so only an empty one is listed."""
    holding = folders_of(move.path for move in moves)
    return [move for move in moves if not (move.is_about_a_folder and move.path in holding)]


def _left(file: PlannedFile, *, failed: bool) -> PlannedFile:
    return PlannedFile(file.key, file.path, file.effect, Hold.BLOCKED) if failed else file
