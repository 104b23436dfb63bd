"""A host's files, over SFTP."""

import asyncio
import contextlib
import errno
import os
import posixpath
import uuid
from collections.abc import AsyncIterator, Awaitable
from typing import Protocol, TypeVar

import asyncssh
from asyncssh import SFTPAttrs

from dsh_tui.remote.errors import FileError
from dsh_tui.remote.files import MOST_ENTRIES, Item, OpenFile, failure, is_plain_name
from dsh_tui.remote.routes import Route

T = TypeVar("T")
_SHORTEST_PATIENCE = 4
"""Times the connection's timeout, as a request may wait behind those of a transfer."""
_WINDOW = 16 << 20
_PACKET = 1 << 18
_FLAGS = {
    os.O_WRONLY: asyncssh.FXF_WRITE,
    os.O_CREAT: asyncssh.FXF_CREAT,
    os.O_EXCL: asyncssh.FXF_EXCL,
    os.O_APPEND: asyncssh.FXF_APPEND,
}


def _item(name: str, found: SFTPAttrs) -> Item:
    owner = None if found.uid is None or found.gid is None else (found.uid, found.gid)
    return Item(name, found.permissions or 0, found.size or 0, found.mtime or 0, owner)


class Carrier(Protocol):
    """The SSH connection that the files are reached over."""

    connection: asyncssh.SSHClientConnection
    route: Route
    sftp_subsystem: str

    @property
    def is_closed(self) -> bool: ...

    def step(self, seconds: float = ...) -> contextlib.AbstractAsyncContextManager[None]: ...


class RemoteFiles:
    def __init__(self, link: Carrier, client: asyncssh.SFTPClient, home: str) -> None:
        self._link = link
        self._client = client
        self.home = home
        self.block = min(client.limits.max_read_len, client.limits.max_write_len, _PACKET)
        self.has_ended = False

    @classmethod
    async def over(cls, link: Carrier) -> "RemoteFiles":
        async with link.step():
            writer, reader, _ = await link.connection.open_session(
                command=None,
                subsystem=link.sftp_subsystem,
                request_pty=False,
                encoding=None,
                window=_WINDOW,
                max_pktsize=_PACKET,
            )
            try:
                client = await asyncssh.sftp.start_sftp_client(
                    *(link.connection, asyncio.get_running_loop(), "replace", reader, writer),
                    *("utf-8", "surrogateescape", 3),
                )
                return cls(link, client, await client.realpath("."))
            except BaseException:
                writer.close()
                raise

    async def call(self, path: str, request: Awaitable[T]) -> T:
        async with self._link.step(self._link.route.timeout * _SHORTEST_PATIENCE):
            try:
                return await request
            except (asyncssh.SFTPConnectionLost, asyncssh.SFTPNoConnection, asyncssh.SFTPBadMessage):
                self.has_ended = True
                self._client.exit()
                raise
            except asyncssh.SFTPError as error:
                raise FileError("files.failed", path=path, cause=error.reason) from error
            except (UnicodeError, OverflowError) as error:
                raise failure(path, errno.EINVAL) from error

    async def list(self, path: str) -> list[Item]:
        items: list[Item] = []
        names = self._client.scandir(path)
        count = 0

        async def some() -> bool:
            nonlocal count
            async for one in names:
                # Any other name could lead out of the folder.
                if is_plain_name(name := str(one.filename)):
                    items.append(_item(name, one.attrs))
                if (count := count + 1) % 500 == 0:
                    return True
            return False

        while await self.call(path, some()):
            if count > MOST_ENTRIES:
                raise FileError("files.too_many", path=path, limit=MOST_ENTRIES)
        return items

    async def stat(self, path: str, *, follow: bool = False) -> Item | None:
        async def look() -> Item | None:
            with contextlib.suppress(asyncssh.SFTPNoSuchFile, asyncssh.SFTPNoSuchPath):
                return _item(posixpath.basename(path), await self._client.stat(path, follow_symlinks=follow))
            return None

        return await self.call(path, look())

    async def real(self, path: str) -> str:
        return await self.call(path, self._client.realpath(path))

    async def make_folder(self, path: str, mode: int = 0o777) -> None:
        await self.call(path, self._client.mkdir(path, SFTPAttrs(permissions=mode)))

    async def replace(self, old: str, new: str) -> None:
        async def replace() -> None:
            try:
                await self._client.posix_rename(old, new)
            except asyncssh.SFTPOpUnsupported:
                # Plain SFTP does not rename over a file. The original is at least never gone.
                aside = f"{new}.{uuid.uuid4().hex[:8]}.old" if await self._client.lexists(new) else ""
                if aside:
                    await self._client.rename(new, aside)
                await self._client.rename(old, new)
                if aside:
                    await self._client.remove(aside)

        await self.call(new, replace())

    async def remove(self, path: str, *, folder: bool = False) -> None:
        await self.call(path, self._client.rmdir(path) if folder else self._client.remove(path))

    async def stamp(self, path: str, mode: int | None, modified: int | None = None) -> None:
        when = modified and max(0, modified)
        bits = mode and mode & 0o777
        await self.call(path, self._client.setstat(path, SFTPAttrs(permissions=bits, atime=when, mtime=when)))

    async def hand_over(self, path: str, owner: tuple[int, int]) -> None:
        await self.call(path, self._client.setstat(path, SFTPAttrs(uid=owner[0], gid=owner[1])))

    async def read_link(self, path: str) -> str:
        return str(await self.call(path, self._client.readlink(path)))

    async def make_link(self, path: str, target: str) -> None:
        await self.call(path, self._client.symlink(target, path))

    @contextlib.asynccontextmanager
    async def open(self, path: str, flags: int = os.O_RDONLY, mode: int = 0o600) -> AsyncIterator[OpenFile]:
        wanted = sum(theirs for ours, theirs in _FLAGS.items() if flags & ours) or asyncssh.FXF_READ
        attributes = SFTPAttrs(permissions=mode if flags & os.O_CREAT else None)
        file = await self.call(path, self._client.open(path, wanted, attributes, encoding=None))
        try:
            yield _RemoteFile(self, path, file)
        except BaseException:
            # Without waiting, as it may be the server's silence that ended the work.
            if not self._link.is_closed:
                self._link.connection.create_task(_close_quietly(file))
            raise
        await self.call(path, file.close())


async def _close_quietly(file: asyncssh.SFTPClientFile) -> None:
    with contextlib.suppress(asyncssh.Error, OSError):
        await file.close()


class _RemoteFile:
    def __init__(self, files: RemoteFiles, path: str, file: asyncssh.SFTPClientFile) -> None:
        self._files = files
        self._path = path
        self._file = file

    async def read(self, offset: int, size: int) -> bytes:
        data: bytes = await self._files.call(self._path, self._file.read(size, offset))
        return data

    async def write(self, offset: int, data: bytes) -> None:
        await self._files.call(self._path, self._file.write(data, offset))
