"""Changing several files, all or none, with a record from which that can be undone.

The marker names a record while its files are changing, and the record's `done` commits them. So whoever
finds the marker without `done` puts back what was changed, and it does not matter where a helper died.
"""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import os
import shutil
import stat
import time
from pathlib import Path
from typing import Iterator, NamedTuple

from dsh_tui.fleet.helper.base import (
    LARGEST_PATCHED,
    Failure,
    Json,
    load,
    make_private,
    open_regular,
    save,
    state_folder,
    to_the_end,
    write_synced,
)

KEPT_SECONDS = 14 * 86_400
_LOCK_SECONDS = 15


class File(NamedTuple):
    data: bytes
    mode: int | None = None
    """None leaves it to the umask."""
    owner: tuple[int, int] | None = None


def digest_of(file: File | None) -> str:
    return hashlib.sha256(file.data).hexdigest() if file else ""


def _on_disk(path: str) -> File | None:
    if os.path.realpath(path) != path:
        raise Failure(f"{path} now leads through a link.")
    try:
        with open_regular(path) as file:
            if (found := os.fstat(file.fileno())).st_size > LARGEST_PATCHED:
                raise Failure(f"{path} is over {LARGEST_PATCHED >> 20} MiB.")
            return File(file.read(), stat.S_IMODE(found.st_mode), (found.st_uid, found.st_gid))
    except (FileNotFoundError, NotADirectoryError):
        return None


def _draft_of(path: str) -> Path:
    return Path(path).with_name(f".{hashlib.sha256(os.fsencode(path)).hexdigest()[:16]}.dsh-patch")


def _put(path: str, file: File | None) -> None:
    if file is None:
        Path(path).unlink()
        return
    (draft := _draft_of(path)).parent.mkdir(parents=True, exist_ok=True)
    write_synced(draft, file.data, 0o666 if file.mode is None else 0o600)
    # Only root can give a file away, but a member can keep its group.
    for user, group in [(-1, file.owner[1]), (file.owner[0], -1)] if file.owner else ():
        with contextlib.suppress(OSError):
            os.chown(draft, user, group)
    if file.mode is not None:
        draft.chmod(file.mode)
    draft.replace(path)


def _remove_if_empty(folders: list[str]) -> None:
    for folder in sorted(folders, reverse=True):
        with contextlib.suppress(OSError):
            Path(folder).rmdir()


class Journal:
    """Until `commit` or `repair`, it only reads, and shows the files as a repair would leave them."""

    def __init__(self) -> None:
        self._folder = state_folder("patches")
        self._marker = self._folder / "unfinished.json"
        self._open_id: str = (load(self._marker) or {"id": ""})["id"]
        self._open = load(self._path(self._open_id)) if self._open_id else None
        self._half_done = self._changed_by(self._open) if self._open and not self._open["done"] else {}

    @classmethod
    @contextlib.contextmanager
    def locked(cls) -> Iterator[Journal]:
        deadline = time.monotonic() + _LOCK_SECONDS
        with (make_private(state_folder("patches")) / ".lock").open("w") as lock:
            while True:
                with contextlib.suppress(BlockingIOError):
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                if time.monotonic() > deadline:
                    raise Failure("Another patch is being applied on this host. Try again.")
                time.sleep(0.02)
            yield cls()

    @property
    def needs_repair(self) -> bool:
        return bool(self._open_id)

    def record(self, record_id: str) -> Json | None:
        """With `is_in_force`, unless it never committed or has been undone."""
        if record := load(self._path(record_id)):
            is_being_undone = self._open and self._open["done"] and self._open.get("undoes") == record_id
            # The rollback may have been undone in its turn.
            undoing = self.record(self._open_id if is_being_undone else record.get("undone_by", ""))
            record["is_in_force"] = record["done"] and not (undoing and undoing["is_in_force"])
        return record

    def file(self, path: str) -> File | None:
        return self._half_done[path] if path in self._half_done else _on_disk(path)

    def originals(self, record: Json) -> dict[str, File | None]:
        """Its files as they were before it."""
        found: dict[str, File | None] = {}
        for at, one in enumerate(record["files"]):
            backup = self._path(record["id"]).with_name(str(at))
            found[one["path"]] = (
                File(backup.read_bytes(), one["mode"], one["owner"]) if one["before"] else None
            )
            if digest_of(found[one["path"]]) != one["before"]:
                raise Failure(f"The backup of {one['path']} is damaged.")
        return found

    def commit(self, record_id: str, wanted: dict[str, File | None], facts: Json) -> None:
        with to_the_end():
            self.repair()
            self._prune()
            record = {
                **facts,
                "id": record_id,
                "at": time.time(),
                "done": False,
                **self._back_up(record_id, wanted),
            }
            try:
                save(self._path(record_id), record)
                save(self._marker, {"id": record_id})
                for path, file in wanted.items():
                    _put(path, file)
                modes = {
                    path: stat.S_IMODE(Path(path).stat().st_mode) for path, file in wanted.items() if file
                }
                save(self._path(record_id), {**record, "modes_after": modes, "done": True})
            finally:
                Journal().repair()

    def repair(self) -> None:
        with to_the_end():
            if (record := self._open) and not record["done"]:
                for one in record["files"]:
                    with contextlib.suppress(OSError):
                        _draft_of(one["path"]).unlink()
                for path, file in self._half_done.items():
                    _put(path, file)
                _remove_if_empty(record["folders"])
            elif record and "undoes" in record and (undone := load(self._path(record["undoes"]))):
                _remove_if_empty(undone["folders"])
                save(self._path(record["undoes"]), {**undone, "undone_by": record["id"]})
            self._marker.unlink(missing_ok=True)
            self._open_id = ""
            self._open = None
            self._half_done = {}

    def _path(self, record_id: str) -> Path:
        return self._folder / f"patch-{record_id}" / "record.json"

    def _changed_by(self, record: Json) -> dict[str, File | None]:
        """A file that is neither as before nor as after has been edited since, and stays."""
        originals = self.originals(record)
        changed = {}
        for one in record["files"]:
            with contextlib.suppress(Failure, OSError):
                if digest_of(_on_disk(one["path"])) == one["after"]:
                    changed[one["path"]] = originals[one["path"]]
        return changed

    def _back_up(self, record_id: str, wanted: dict[str, File | None]) -> Json:
        self._path(record_id).unlink(missing_ok=True)
        folder = make_private(self._path(record_id).parent)
        files: list[Json] = []
        for at, (path, file) in enumerate(wanted.items()):
            files.append({"path": path, "before": digest_of(old := _on_disk(path)), "after": digest_of(file)})
            if old:
                write_synced(folder / str(at), old.data)
                files[-1].update(mode=old.mode, owner=old.owner)
        folders = {str(parent) for path in wanted for parent in Path(path).parents if not parent.exists()}
        return {"files": files, "folders": sorted(folders)}

    def _prune(self) -> None:
        for folder in self._folder.glob("patch-*"):
            if folder.stat().st_mtime < time.time() - KEPT_SECONDS:
                shutil.rmtree(folder, ignore_errors=True)
