"""What a run of changes comes to, in files and lines."""

import contextlib
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace

from dsh_tui.checkpoints.disk import Version
from dsh_tui.checkpoints.records import Change, Records
from dsh_tui.checkpoints.requests import Counted, Hold
from dsh_tui.checkpoints.store import Store
from dsh_tui.git.run import GitError


def shown_path(directory: str, path: str) -> str:
    """Absolute, under the name by which DSH knows the workspace."""
    return os.fsencode(os.path.join(directory, path)).decode(errors="replace")  # noqa: PTH118


def joined(changes: Iterable[Change]) -> dict[str, list[Change]]:
    """By path. Changes with nobody else's between them become one."""
    runs: dict[str, list[Change]] = {}
    for change in changes:
        run = runs.setdefault(change.path, [])
        if run and run[-1].new.matches(change.old):
            run[-1] = replace(run[-1], new=change.new)
        else:
            run.append(change)
    return {path: [one for one in run if not one.old.matches(one.new)] for path, run in runs.items()}


def agents_own(changes: Iterable[Change]) -> list[Change]:
    """Those to files that are in force, and surely the work of a step."""
    sure = (one for one in changes if not one.is_undone and one.doubt in (None, Hold.MOVED_IN))
    return [one for run in joined(sure).values() for one in run if one.old.blob or one.new.blob]


def line_counts(store: Store, records: Records, changes: Sequence[Change]) -> list[tuple[int, int]]:
    pairs = [_pair(one.old, one.new) for one in changes]
    counts = {pair: (0, 0) if pair[0] == pair[1] else records.counts(*pair) for pair in pairs}
    if unknown := [pair for pair, found in counts.items() if found is None]:
        # The names of the files are worth having without the counts.
        with contextlib.suppress(GitError):
            for pair, found in zip(unknown, store.objects.count_lines(unknown), strict=True):
                counts[pair] = found
                records.set_counts(pair, found)
    return [counts[pair] or (0, 0) for pair in pairs]


def counted(store: Store, records: Records, directory: str, changes: Iterable[Change]) -> tuple[Counted, ...]:
    """One for each file, in the order of their first changes."""
    own = agents_own(changes)
    files: dict[str, Counted] = {}
    for change, (added, removed) in zip(own, line_counts(store, records, own), strict=True):
        first = Counted(shown_path(directory, change.path), how="changed" if change.old.blob else "created")
        before = files.get(change.path, first)
        how = before.how if change.new.blob else "deleted"
        files[change.path] = Counted(before.path, before.added + added, before.removed + removed, how)
    return tuple(files.values())


def _pair(old: Version, new: Version) -> tuple[str, str]:
    return (old.blob, new.blob) if old.is_kept and new.is_kept else ("", "")
