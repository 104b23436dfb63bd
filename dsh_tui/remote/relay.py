"""Carrying bytes between a socket and a channel."""

import asyncio
import contextlib
from typing import Protocol

import asyncssh

_AT_ONCE = 65536


class Reader(Protocol):
    async def read(self, n: int, /) -> bytes: ...


class Writer(Protocol):
    def write(self, data: bytes, /) -> None: ...

    async def drain(self) -> None: ...

    def write_eof(self) -> None: ...

    def close(self) -> None: ...


async def pour(reader: Reader, writer: Writer) -> None:
    """To the end, which is passed on. If either side breaks, the writer is closed."""
    try:
        while data := await reader.read(_AT_ONCE):
            writer.write(data)
            await writer.drain()
        writer.write_eof()
    except (OSError, asyncssh.Error):
        writer.close()


async def relay(near: tuple[Reader, Writer], far: tuple[Reader, "asyncssh.SSHWriter[bytes]"]) -> None:
    """Until both directions have ended, or the channel has."""
    outward = asyncio.create_task(pour(near[0], far[1]))
    closed = asyncio.create_task(far[1].wait_closed())
    try:
        await pour(far[0], near[1])
        await asyncio.wait([outward, closed], return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in (outward, closed):
            task.cancel()
        for writer in (near[1], far[1]):
            with contextlib.suppress(OSError):
                writer.close()
