"""One workspace's store: its folder, its lock, and keeping it within the limits."""

import contextlib
import fcntl
import hashlib
import os
import shutil
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from dsh_tui.checkpoints import limits
from dsh_tui.checkpoints.limits import Gap, NotCovered
from dsh_tui.checkpoints.objects import Objects
from dsh_tui.checkpoints.records import SCHEMA, VERSION, Records, Step
from dsh_tui.git.blocking import BlockingGit
from dsh_tui.git.run import GitError

_LOCK_SECONDS = 120
_LOCK_POLL_SECONDS = 0.02
_DAY = 24 * 3600
_MOST_LOOSE_OBJECTS = 500


def try_lock(path: Path) -> IO[bytes] | None:
    """The lock is held until the file is closed, or the process ends."""
    file = path.open("ab")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        file.close()
        if isinstance(error, BlockingIOError):
            return None
        raise
    return file


class Store:
    """Every process that works in the workspace shares it, and changes it only while it holds the lock."""

    def __init__(self, stores: Path, root: str) -> None:
        self.root = root
        self.folder = stores / hashlib.sha256(os.fsencode(root)).hexdigest()[:24]
        self.git = BlockingGit(root)
        self.objects = Objects(self.folder / "git", self.git)
        self._database = self.folder / "records.db"
        self._is_held_up = False

    @contextlib.contextmanager
    def locked(self) -> Iterator[Records]:
        """What is missing is made anew. Raises NotCovered for whatever goes wrong with the store."""
        with _explaining():
            # It holds copies of secrets.
            self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self._lock():
                self.folder.mkdir(mode=0o700, exist_ok=True)
                try:
                    with self._opened(may_create=True) as records:
                        if not self.objects.exists:
                            records.forget_files()
                            records.commit()
                            self.objects.create()
                        self.objects.remove_leftovers()
                        yield records
                except sqlite3.DatabaseError as error:
                    if not isinstance(error, sqlite3.OperationalError):
                        self._database.replace(self._database.with_suffix(".damaged"))
                    raise

    @contextlib.contextmanager
    def reading(self) -> Iterator[Records]:
        """It does not wait for a checkpoint, and only counts of lines may be saved. Raises NotCovered."""
        if not self._database.exists():
            raise NotCovered(limits.NO_RECORD)
        with _explaining(), self._opened(may_create=False) as records:
            yield records

    @property
    def is_free(self) -> bool:
        """No process is changing it."""
        if lock := try_lock(_lock_of(self.folder)):
            lock.close()
        return lock is not None

    def lock_of(self, step: Step) -> Path:
        """The step's process holds it."""
        return self.folder / "steps" / step.id

    def is_alive(self, step: Step) -> bool:
        if not self.lock_of(step).exists():
            return False
        if lock := try_lock(self.lock_of(step)):
            lock.close()
        return lock is None

    def tidy(self, records: Records) -> None:
        """Once a day, and whenever it may have outgrown its limit."""
        now = time.time()
        if now - (records.fact("tidied") or 0) < _DAY and (records.fact("size") or 0) <= limits.LARGEST_STORE:
            return
        expiry = now - limits.KEPT_DAYS * _DAY
        self._remove_unused_stores(expiry)
        size, loose = self.objects.measure()
        has_expired = (records.oldest_time() or now) <= expiry
        if has_expired or loose > _MOST_LOOSE_OBJECTS or size > limits.LARGEST_STORE:
            size = self._forget_until(records, expiry)
        if size > limits.LARGEST_STORE:
            # Room to grow, or the next checkpoint would pack it all again.
            for share in (0.25, 0.5, 0.75, 1):
                oldest = records.oldest_time() or now
                if (
                    size := self._forget_until(records, oldest + (now - oldest) * share)
                ) <= limits.LARGEST_STORE * 0.75:
                    break
        records.set_fact("size", size)
        records.set_fact("tidied", now)
        records.commit()
        if size > limits.LARGEST_STORE:
            records.forget_files()
            records.set_fact("size", self._forget_until(records, now))
            records.commit()
            raise NotCovered(limits.TOO_LARGE)

    def _forget_until(self, records: Records, moment: float) -> int:
        """Returns the size that is left."""
        records.forget_until(moment)
        records.commit()
        self.objects.keep_only(records.blobs_in_use())
        return self.objects.measure()[0]

    def _remove_unused_stores(self, expiry: float) -> None:
        for database in self.folder.parent.glob("*/records.db"):
            with contextlib.suppress(FileNotFoundError):
                if database.stat().st_mtime < expiry and (lock := try_lock(_lock_of(database.parent))):
                    with lock:
                        shutil.rmtree(database.parent)

    def _lock(self) -> IO[bytes]:
        """Whoever has kept it for the whole wait is not waited for again."""
        deadline = time.monotonic() + (0 if self._is_held_up else _LOCK_SECONDS)
        while (lock := try_lock(_lock_of(self.folder))) is None:
            self.git.check()
            if time.monotonic() > deadline:
                self._is_held_up = True
                raise NotCovered(limits.BUSY)
            time.sleep(_LOCK_POLL_SECONDS)
        self._is_held_up = False
        return lock

    @contextlib.contextmanager
    def _opened(self, *, may_create: bool) -> Iterator[Records]:
        """Anew each time, so that a store that was deleted meanwhile is noticed."""
        with contextlib.closing(sqlite3.connect(self._database, timeout=_LOCK_SECONDS)) as database:
            database.execute("PRAGMA synchronous = NORMAL")
            # Otherwise a large checkpoint would lock readers out long before its end.
            database.execute("PRAGMA cache_spill = OFF")
            database.execute("PRAGMA journal_mode = PERSIST")
            database.execute("PRAGMA journal_size_limit = 100000")
            [version] = database.execute("PRAGMA user_version").fetchone()
            if version > VERSION:
                raise NotCovered(limits.NEWER)
            if version < VERSION and not may_create:
                raise NotCovered(limits.NO_RECORD)
            if version < VERSION:
                database.executescript(SCHEMA)
            yield Records(database)
            database.commit()


def _lock_of(folder: Path) -> Path:
    """Beside the store, which may be deleted."""
    return folder.with_suffix(".lock")


@contextlib.contextmanager
def _explaining() -> Iterator[None]:
    try:
        yield
    except (GitError, OSError, sqlite3.OperationalError) as error:
        raise NotCovered(Gap("failed", str(error))) from error
    except sqlite3.DatabaseError as error:
        raise NotCovered(limits.DAMAGED) from error
