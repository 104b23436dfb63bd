"""Reading and writing one version of a file, never through a symbolic link."""

import contextlib
import hashlib
import os
import stat
import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dsh_tui.checkpoints import limits

SETTLING_NS = 2 * 10**9
"""Within this time a file can change again without its times showing it."""
_NOT_KEPT = "!"
_DRAFT = ".dsh-tui-restore"
_TO_ENTER = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY


class Version(NamedTuple):
    mode: int = 0
    """The kind and the permissions. Zero where there is nothing."""
    blob: str = ""
    """Git's id for a file's bytes or a link's target. A file that is not kept has its size and time here."""

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def is_plain_file(self) -> bool:
        return stat.S_ISREG(self.mode)

    @property
    def is_kept(self) -> bool:
        return not self.blob.startswith(_NOT_KEPT)

    @property
    def has_content(self) -> bool:
        return bool(self.blob) and self.is_kept

    def matches(self, other: "Version") -> bool:
        """A change of a folder's permissions is not followed."""
        return self == other or (self.is_folder and other.is_folder)


ABSENT = Version()


def blob_id(data: bytes) -> str:
    digest = hashlib.sha1(b"blob %d\0" % len(data), usedforsecurity=False)
    digest.update(data)
    return digest.hexdigest()


def stamp_of(status: os.stat_result) -> int:
    """While this stays the same, so does the file. Zero if that cannot be said yet."""
    if stat.S_ISDIR(status.st_mode):
        return status.st_mode
    if time.time_ns() - status.st_ctime_ns < SETTLING_NS:
        return 0
    return hash((status.st_ino, status.st_size, status.st_mode, status.st_mtime_ns, status.st_ctime_ns))


def inode_of(status: os.stat_result) -> int:
    """As SQLite can hold it."""
    return status.st_ino & (2**63 - 1)


def folders_above(path: str) -> Iterator[str]:
    """Nearest first."""
    while path := path.rpartition("/")[0]:
        yield path


def folders_of(paths: Iterable[str]) -> set[str]:
    """At every level."""
    parents = {path.rpartition("/")[0] for path in paths}
    return {folder for parent in parents for folder in folders_above(f"{parent}/")}


class Reader:
    """Paths are relative to the workspace, or absolute. One is made for each look at the files."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._is_real_folder = {"": True}

    def status(self, path: str) -> os.stat_result | None:
        """None for what is not there, is out of reach, or is only reached through a link."""
        if not self._is_real(path.rpartition("/")[0]):
            return None
        try:
            return os.lstat(self._absolute(path))
        except OSError:
            return None

    def read(self, path: str) -> tuple[Version, bytes]:
        return self.read_as(path, self.status(path))

    def read_as(self, path: str, status: os.stat_result | None) -> tuple[Version, bytes]:
        if status is None:
            return ABSENT, b""
        if stat.S_ISDIR(status.st_mode):
            return Version(status.st_mode), b""
        with contextlib.suppress(OSError):
            if stat.S_ISLNK(status.st_mode):
                target = os.fsencode(os.readlink(self._absolute(path)))
                return Version(stat.S_IFLNK, blob_id(target)), target
            if stat.S_ISREG(status.st_mode) and status.st_size <= limits.LARGEST_FILE:
                with open(self._absolute(path), "rb", buffering=0, opener=_open_plainly) as file:
                    # One more byte shows that it has grown, and then its stamp is out of date too.
                    data = file.read(status.st_size + 1)
                return Version(status.st_mode, blob_id(data)), data
        return Version(status.st_mode, f"{_NOT_KEPT}{status.st_size}:{status.st_mtime_ns}"), b""

    def _absolute(self, path: str) -> str:
        return path if path.startswith("/") else f"{self._root}/{path}"

    def _is_real(self, folder: str) -> bool:
        if folder not in self._is_real_folder:
            status = self.status(folder)
            self._is_real_folder[folder] = status is not None and stat.S_ISDIR(status.st_mode)
        return self._is_real_folder[folder]


def _open_plainly(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK)


def remove(root: str, path: str, version: Version) -> None:
    """A folder only if it is empty. Raises OSError."""
    with _folder_of(root, path) as (folder, name):
        (os.rmdir if version.is_folder else os.unlink)(name, dir_fd=folder)


def write(root: str, path: str, version: Version, data: bytes) -> None:
    """In one step, in place of any file that is there. Raises OSError."""
    permissions = stat.S_IMODE(version.mode)
    with _folder_of(root, path, make=True) as (folder, name):
        if version.is_folder:
            # Files have yet to be written into it.
            os.mkdir(name, 0o700, dir_fd=folder)
            with _closing(os.open(name, os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder)) as made:
                os.fchmod(made, permissions | 0o700)
            return
        try:
            if version.is_plain_file:
                flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
                with open(os.open(_DRAFT, flags, 0o600, dir_fd=folder), "wb") as file:
                    file.write(data)
                    file.flush()
                    os.fchmod(file.fileno(), permissions)
            else:
                os.symlink(data, _DRAFT, dir_fd=folder)
            os.rename(_DRAFT, name, src_dir_fd=folder, dst_dir_fd=folder)
        except OSError:
            remove_draft(root, path)
            raise


def remove_draft(root: str, path: str) -> None:
    """What a `write` that was killed has left beside the file."""
    with contextlib.suppress(OSError), _folder_of(root, path) as (folder, _):
        os.unlink(_DRAFT, dir_fd=folder)


@contextlib.contextmanager
def _folder_of(root: str, path: str, *, make: bool = False) -> Iterator[tuple[int, str]]:
    """It is entered a level at a time, as a running command could swap a level for a link."""
    *levels, name = path.removeprefix("/").split("/")
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(_closing(os.open("/" if path.startswith("/") else root, _TO_ENTER)))
        for level in levels:
            if make:
                with contextlib.suppress(FileExistsError):
                    os.mkdir(level, dir_fd=folder)
            folder = stack.enter_context(_closing(os.open(level, _TO_ENTER | os.O_NOFOLLOW, dir_fd=folder)))
        yield folder, name


@contextlib.contextmanager
def _closing(descriptor: int) -> Iterator[int]:
    try:
        yield descriptor
    finally:
        os.close(descriptor)
