"""One checkpoint: finding what differs from the records, and storing it."""

import contextlib
import stat
import time
import uuid
from collections.abc import Iterable, Sequence

from dsh_tui.checkpoints import limits
from dsh_tui.checkpoints.arrivals import Arrivals, is_ignore_file
from dsh_tui.checkpoints.disk import ABSENT, Reader, folders_of, inode_of, stamp_of
from dsh_tui.checkpoints.listing import Index, UserRepository
from dsh_tui.checkpoints.records import Change, Known, Records
from dsh_tui.checkpoints.store import Store
from dsh_tui.git.run import GitError

_FIRST_BATCH = 4000
_SPACE_OF_A_BLOB = 16_384
"""At most, beyond its bytes. The sum only says when to measure the store."""
_MOST_OUTSIDE_INDEX = 200
"""Writing the index takes longer than looking at this many files."""


class Scanner:
    """It is made for each time that the store is locked. It saves nothing of a checkpoint that fails."""

    def __init__(self, store: Store, records: Records, user: UserRepository, left_out: Sequence[str]) -> None:
        """`left_out` are the folders in the workspace that hold our own and DSH's files."""
        if records.fact("top") is None:
            records.set_fact("root", store.root.encode(errors="surrogateescape"))
            records.set_fact("top", len(user.top()))
        self._store = store
        self._records = records
        self._user = user
        self._left_out = tuple(f"{folder}/" for folder in left_out)
        self._index = Index(store.root, store.root[: records.fact("top")], store.objects, store.git)
        self._listed: set[str] = set()
        self._former_paths: dict[int, str] = {}

    @property
    def baseline(self) -> str | None:
        """It stays the same for as long as no checkpoint is missed."""
        baseline: str | None = self._records.fact("baseline")
        return baseline

    def scan(self, *, between_turns: bool = False) -> list[Change]:
        """What has changed since the last checkpoint, which for a first one is nothing."""
        records = self._records
        began = time.time_ns()
        is_first = self.baseline is None
        if is_first:
            # It may hold files of which there is no record.
            self._index.discard()
        if is_first or between_turns:
            self._take_rules()
        suspects = self._stale(self._suspects())
        changes = []
        if is_first:
            for start in range(0, len(suspects), _FIRST_BATCH):
                self.look_at(suspects[start : start + _FIRST_BATCH], in_a_pack=True)
                records.commit()
            records.set_fact("baseline", uuid.uuid4().hex)
        else:
            changes = self.look_at(suspects)
            changes = Arrivals(self._store, records, self._index, self._former_paths).checked(changes)
        if between_turns and records.fact("rules_changed"):
            self._drop_ignored()
        records.set_fact("scanned", began)
        return changes

    def look_at(self, paths: Iterable[str], *, pin: bool = False, in_a_pack: bool = False) -> list[Change]:
        """Bring the records of these up to date."""
        reader = Reader(self._store.root)
        changes = []
        size = 0
        with self._store.objects.adding(in_a_pack=in_a_pack) as add:
            for path in paths:
                self._store.git.check()
                known = self._records.known(path)
                status = reader.status(path)
                stamp = stamp_of(status) if status else 0
                version = known.version
                if not stamp or stamp != known.stamp:
                    version, data = reader.read_as(path, status)
                    if version.has_content and version.blob != known.version.blob:
                        add(data)
                        size += len(data) + _SPACE_OF_A_BLOB
                # What is gone stays watched, as the index would not notice it coming back unchanged.
                seen = Known(
                    version,
                    stamp,
                    not path.startswith("/"),
                    known.pinned or pin,
                    inode_of(status) if status else 0,
                )
                if seen != known and (pin or version != ABSENT or known.version != ABSENT):
                    self._records.set_known(path, seen)
                if not version.matches(known.version):
                    changes.append(Change(path, known.version, version))
                    if known.inode:
                        self._former_paths[known.inode] = path
        if any(is_ignore_file(change.path) for change in changes):
            self._records.set_fact("rules_changed", True)
        if size:
            self._records.set_fact("size", (self._records.fact("size") or 0) + size)
        return changes

    def update_index(self, *, always: bool = False) -> None:
        """After a scan, and once that is saved."""
        records = self._records
        if len(self._listed) <= _MOST_OUTSIDE_INDEX and not always:
            return
        stamps = {}
        gone = set(records.absent())
        with records.reading_much():
            for path in self._listed:
                known = records.known(path)
                if not known.version.has_content:
                    gone.add(path)
                elif known.stamp:
                    stamps[path] = known.stamp
        if not stamps and not (always or len(gone) > _MOST_OUTSIDE_INDEX):
            return
        # The next scan finds whatever made it fail.
        with contextlib.suppress(GitError):
            self._index.update(stamps, gone)
            records.forget(records.absent())
            reader = Reader(self._store.root)
            settled = [
                path
                for path in stamps
                if (status := reader.status(path)) and stamp_of(status) == stamps[path]
            ]
            records.stop_watching([*settled, *folders_of(settled)])

    def _drop_ignored(self) -> None:
        reader = Reader(self._store.root)
        paths = [
            path for path in self._records.unpinned() if not path.startswith("/") and reader.status(path)
        ]
        dropped = self._index.ignored(paths)
        self._index.update((), dropped)
        self._records.forget(dropped)
        self._records.set_fact("rules_changed", False)

    def _take_rules(self) -> None:
        if self._index.set_other_rules(self._user.other_rules()):
            self._records.set_fact("rules_changed", True)
        tracked = [
            path for path in self._user.tracked_despite_rules() if not self._records.known(path).pinned
        ]
        if len(tracked) > limits.MOST_FILES:
            raise limits.NotCovered(limits.TOO_MANY)
        self.look_at(self._stale(tracked), pin=True)
        self._listed.update(tracked)

    def _suspects(self) -> list[str]:
        try:
            listed = self._index.suspects()
        except GitError:
            if not self._index.exists:
                raise
            self._index.discard()
            listed = self._index.suspects()
        if not self._index.exists:
            self._records.watch_all()
        self._listed |= {path for path in listed if not f"{path}/".startswith(self._left_out)}
        watched = [path for path in self._records.watched() if not path.startswith("/")]
        return sorted(self._listed.union(watched))

    def _stale(self, paths: Sequence[str]) -> list[str]:
        """Those whose records need a change. Raises NotCovered, before any is read, if that is too much."""
        reader = Reader(self._store.root)
        stale = []
        size = new_files = 0
        with self._records.reading_much():
            for path in paths:
                self._store.git.check()
                known = self._records.known(path)
                status = reader.status(path)
                if not (status and known.watched and known.stamp and stamp_of(status) == known.stamp):
                    stale.append(path)
                    size += status.st_size if status and status.st_size <= limits.LARGEST_FILE else 0
                    if status and known.version == ABSENT and not stat.S_ISDIR(status.st_mode):
                        new_files += 1
                    elif known.version.blob and not status:
                        new_files -= 1
        if new_files > 0 and self._records.file_count() + new_files > limits.MOST_FILES:
            raise limits.NotCovered(limits.TOO_MANY)
        if size > limits.LARGEST_CHECKPOINT:
            raise limits.NotCovered(limits.TOO_LARGE)
        return stale
