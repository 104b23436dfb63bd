"""Files on either machine behind one interface, and what is done with them in the same way on both."""

import asyncio
import contextlib
import errno
import os
import posixpath
import re
import stat
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import NamedTuple, Protocol, TypeVar

from dsh_tui.remote.errors import FileError

T = TypeVar("T")
MOST_ENTRIES = 500_000
DEEPEST = 200
_AT_ONCE = 32
_DIGITS = re.compile("[0-9]+")


class Item(NamedTuple):
    name: str
    mode: int
    size: int
    modified: int
    owner: tuple[int, int] | None = None
    """User and group."""

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def is_file(self) -> bool:
        return stat.S_ISREG(self.mode)

    @property
    def is_link(self) -> bool:
        return stat.S_ISLNK(self.mode)


class OpenFile(Protocol):
    async def read(self, offset: int, size: int) -> bytes: ...

    async def write(self, offset: int, data: bytes) -> None: ...


class Files(Protocol):
    """Paths are absolute. Each call raises FileError, or RemoteError for the connection."""

    home: str
    block: int
    """The most to read or write at once."""

    async def list(self, path: str) -> list[Item]: ...

    async def stat(self, path: str, *, follow: bool = False) -> Item | None: ...

    async def real(self, path: str) -> str: ...

    async def make_folder(self, path: str, mode: int = 0o777) -> None: ...

    async def replace(self, old: str, new: str) -> None: ...

    async def remove(self, path: str, *, folder: bool = False) -> None: ...

    async def stamp(self, path: str, mode: int | None, modified: int | None = None) -> None: ...

    async def hand_over(self, path: str, owner: tuple[int, int]) -> None: ...

    async def read_link(self, path: str) -> str: ...

    async def make_link(self, path: str, target: str) -> None: ...

    def open(
        self, path: str, flags: int = os.O_RDONLY, mode: int = 0o600
    ) -> contextlib.AbstractAsyncContextManager[OpenFile]:
        """The machine's umask applies to `mode`."""


def failure(path: str, number: int) -> FileError:
    return FileError("files.failed", path=path, cause=os.strerror(number))


def is_plain_name(name: str) -> bool:
    return name not in ("", ".", "..") and "/" not in name and "\0" not in name


def absolute(files: Files, path: str, start: str = "") -> str:
    if "\0" in path:
        raise failure(path.replace("\0", ""), errno.EINVAL)
    path = files.home + path[1:] if path.partition("/")[0] == "~" else path
    return "/" + posixpath.normpath(posixpath.join(start or files.home, path)).lstrip("/")


def in_order(items: list[Item]) -> list[Item]:
    """Folders first, and `run-2` before `run-10`."""

    def padded(digits: re.Match[str]) -> str:
        return digits[0].zfill(20)

    return sorted(items, key=lambda item: (not item.is_folder, _DIGITS.sub(padded, item.name.casefold())))


async def existing(files: Files, path: str, *, follow: bool = False) -> Item:
    if (item := await files.stat(path, follow=follow)) is None:
        raise failure(path, errno.ENOENT)
    return item


async def rename(files: Files, old: str, new: str) -> None:
    await existing(files, old)
    if await files.stat(new):
        raise failure(new, errno.EEXIST)
    await files.replace(old, new)


async def make_folders(files: Files, path: str) -> bool:
    """False if it was there already."""
    if (found := await files.stat(path, follow=True)) is None:
        if path != (parent := posixpath.dirname(path)):
            await make_folders(files, parent)
        await files.make_folder(path)
    elif not found.is_folder:
        raise failure(path, errno.ENOTDIR)
    return found is None


async def remove(files: Files, path: str, *, recursive: bool) -> int:
    """Returns how many entries went."""
    item = await existing(files, path)
    if item.is_folder:
        home = await files.real(files.home)
        real = await files.real(path)
        if f"{home}/".startswith(f"{real.rstrip('/')}/"):
            raise FileError("files.protected", path=path)
        if not recursive and await files.list(path):
            raise failure(path, errno.ENOTEMPTY)
    return await _remove(files, path, item, 0)


async def _remove(files: Files, path: str, item: Item, depth: int) -> int:
    if depth > DEEPEST:
        raise failure(path, errno.ELOOP)
    inside = await files.list(path) if item.is_folder else []
    count = 1
    plain = [f"{path}/{one.name}" for one in inside if not one.is_folder]
    await each(plain, files.remove, _AT_ONCE)
    for one in inside:
        # A listing may describe a link by its target.
        if one.is_folder and (found := await files.stat(child := f"{path}/{one.name}")):
            count += await _remove(files, child, found, depth + 1)
    await files.remove(path, folder=item.is_folder)
    return count + len(plain)


async def each(items: list[T], work: Callable[[T], Awaitable[object]], at_once: int) -> None:
    """The first failure ends the rest."""
    waiting = iter(items)

    async def worker() -> None:
        for item in waiting:
            await work(item)

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(min(at_once, len(items))):
                group.create_task(worker())
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None


async def _call(path: str, work: Callable[..., T], *arguments: object) -> T:
    try:
        return await asyncio.to_thread(work, *arguments)
    except OSError as error:
        raise failure(path, error.errno or errno.EIO) from error
    except (ValueError, OverflowError) as error:
        raise failure(path, errno.EINVAL) from error


def _item(name: str, found: os.stat_result) -> Item:
    return Item(name, found.st_mode, found.st_size, int(found.st_mtime), (found.st_uid, found.st_gid))


class _LocalFile:
    def __init__(self, path: str, descriptor: int) -> None:
        self._path = path
        self._descriptor = descriptor
        self._turn = asyncio.Lock()

    async def read(self, offset: int, size: int) -> bytes:
        return await self._in_turn(os.pread, size, offset)

    async def write(self, offset: int, data: bytes) -> None:
        while data:
            done = await self._in_turn(os.pwrite, data, offset)
            offset = offset + done
            data = data[done:]

    async def close(self) -> None:
        await self._in_turn(os.close)

    async def _in_turn(self, work: Callable[..., T], *arguments: object) -> T:
        """A thread cannot be cancelled, and must be done before the descriptor's number is reused."""

        async def run() -> T:
            async with self._turn:
                return await _call(self._path, work, self._descriptor, *arguments)

        return await asyncio.shield(run())


class LocalFiles:
    block = 1 << 30

    def __init__(self, home: str) -> None:
        self.home = home

    async def list(self, path: str) -> list[Item]:
        def scan() -> list[Item]:
            items = []
            with os.scandir(path) as entries:
                for entry in entries:
                    with contextlib.suppress(FileNotFoundError):
                        items.append(_item(entry.name, entry.stat(follow_symlinks=False)))
                    if len(items) > MOST_ENTRIES:
                        raise FileError("files.too_many", path=path, limit=MOST_ENTRIES)
            return items

        return await _call(path, scan)

    async def stat(self, path: str, *, follow: bool = False) -> Item | None:
        def look() -> Item | None:
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                return _item(posixpath.basename(path), os.stat(path, follow_symlinks=follow))  # noqa: PTH116
            return None

        return await _call(path, look)

    async def real(self, path: str) -> str:
        return await _call(path, lambda: os.path.realpath(path))

    async def make_folder(self, path: str, mode: int = 0o777) -> None:
        await _call(path, os.mkdir, path, mode)

    async def replace(self, old: str, new: str) -> None:
        await _call(new, os.replace, old, new)

    async def remove(self, path: str, *, folder: bool = False) -> None:
        await _call(path, os.rmdir if folder else os.unlink, path)

    async def stamp(self, path: str, mode: int | None, modified: int | None = None) -> None:
        if modified is not None:
            await _call(path, os.utime, path, (modified, modified))
        if mode is not None:
            await _call(path, os.chmod, path, mode & 0o777)

    async def hand_over(self, path: str, owner: tuple[int, int]) -> None:
        await _call(path, os.chown, path, *owner)

    async def read_link(self, path: str) -> str:
        return await _call(path, lambda: os.readlink(path))  # noqa: PTH115

    async def make_link(self, path: str, target: str) -> None:
        await _call(path, os.symlink, target, path)

    @contextlib.asynccontextmanager
    async def open(self, path: str, flags: int = os.O_RDONLY, mode: int = 0o600) -> AsyncIterator[OpenFile]:
        file = _LocalFile(path, await _call(path, os.open, path, flags | os.O_NOFOLLOW | os.O_NONBLOCK, mode))
        try:
            yield file
        finally:
            await file.close()
