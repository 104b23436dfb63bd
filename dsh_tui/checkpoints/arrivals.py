"""A file that is new to the records need not be new, and deleting it could lose its only copy."""

import contextlib
import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from dsh_tui.checkpoints.birth import birth_of
from dsh_tui.checkpoints.disk import ABSENT, SETTLING_NS, Reader, folders_above, inode_of
from dsh_tui.checkpoints.listing import Index
from dsh_tui.checkpoints.records import Change, Records
from dsh_tui.checkpoints.requests import Hold
from dsh_tui.checkpoints.store import Store

_CLOCK_TICK_NS = 20 * 10**6
"""The clock that stamps files is this far behind at most."""


class Arrivals:
    """It judges the changes of one checkpoint, after the records have been brought up to date."""

    def __init__(self, store: Store, records: Records, index: Index, former_paths: Mapping[int, str]) -> None:
        """`former_paths` has, by inode, where each file that has changed was before."""
        self._store = store
        self._records = records
        self._index = index
        self._former_paths = former_paths
        self._reader = Reader(store.root)

    def checked(self, changes: Sequence[Change]) -> list[Change]:
        """Without the files that were ignored until now, and with a doubt on those that were moved in."""
        hidden = self._hidden_by_old_rules(changes)
        changes = [change for change in changes if change.path not in hidden]
        statuses = {one.path: status for one in changes if (status := self._reader.status(one.path))}
        strangers = [
            one for one in changes if one.path in statuses and not self._was_known(statuses[one.path])
        ]
        doubtful = {one.path for one in strangers if self._was_born_earlier(one.path)}
        doubtful |= self._written_earlier(strangers, statuses, changes)
        doubtful |= self._hidden_under_old_name([one.path for one in strangers if one.old == ABSENT])
        return [replace(one, doubt=Hold.MOVED_IN) if one.path in doubtful else one for one in changes]

    def _was_known(self, status: os.stat_result) -> bool:
        """It has been changed in place, or renamed."""
        return inode_of(status) in self._former_paths

    def _was_born_earlier(self, path: str) -> bool:
        with contextlib.suppress(OSError):
            born = birth_of(f"{self._store.root}/{path}")
            return born is not None and born < self._records.fact("scanned") - _CLOCK_TICK_NS
        return False

    def _written_earlier(
        self, strangers: Sequence[Change], statuses: Mapping[str, os.stat_result], changes: Sequence[Change]
    ) -> set[str]:
        """As after a move from another disk. A copy of a file that is recorded loses nothing."""
        since = self._records.fact("scanned") - SETTLING_NS
        old = {one.path: one.new.blob for one in strangers if statuses[one.path].st_mtime_ns < since}
        if not old:
            return set()
        safe = {one.old.blob for one in changes} | self._records.blobs_outside(old.values(), old)
        return {path for path, blob in old.items() if blob and blob not in safe}

    def _hidden_under_old_name(self, new: Collection[str]) -> set[str]:
        """Those in a renamed folder that git would have ignored in the folder's old place."""
        old_names = {}
        for path in new if self._former_paths else ():
            for folder in folders_above(path):
                status = self._reader.status(folder)
                if status and (former := self._former_paths.get(inode_of(status), folder)) != folder:
                    old_names[former + path.removeprefix(folder)] = path
                    break
        ignored = self._index.ignored_by(self._rules({}), old_names) if old_names else ()
        return {old_names[name] for name in ignored}

    def _hidden_by_old_rules(self, changes: Sequence[Change]) -> set[str]:
        changed = {one.path: one for one in changes if is_ignore_file(one.path)}
        names = [f"{one.path}/" if one.new.is_folder else one.path for one in changes if one.old == ABSENT]
        if not (changed and names):
            return set()
        return {name.removesuffix("/") for name in self._index.ignored_by(self._rules(changed), names)}

    def _rules(self, changed: Mapping[str, Change]) -> dict[str, bytes]:
        """The .gitignore files, as they were before those changes."""
        versions = {path: self._records.known(path).version for path in self._records.ignore_files()}
        versions |= {path: change.old for path, change in changed.items()}
        blobs = {
            path: version.blob
            for path, version in versions.items()
            if version.is_plain_file and version.is_kept and not path.startswith("/")
        }
        return dict(zip(blobs, self._store.objects.read(list(blobs.values())), strict=True))


def is_ignore_file(path: str) -> bool:
    return path.rpartition("/")[2] == ".gitignore"
