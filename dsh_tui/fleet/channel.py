"""Our end of the helper: one Python on a connection, started once, with any number of calls under way."""

import asyncio
import contextlib
import itertools
import json
import re
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from dsh_tui.remote.errors import FileError, Lasting, RemoteError
from dsh_tui.sanitize import one_line

if TYPE_CHECKING:
    from asyncssh import SSHClientProcess

    from dsh_tui.remote.connection import SshConnection

T = TypeVar("T")
_MODULES = (
    *("base", "reading", "runner", "running", "logs", "tmux_jobs", "slurm", "jobs", "status"),
    *("patch_format", "hunks", "journal", "patching", "serving"),
)
# Any login shell can read this. Nothing is sent until the greeting shows that it is Python that listens.
_COMMAND = (
    "python3 -I -S -X utf8 -c \"import sys;print('dsh-tui-python-%d.%d'%sys.version_info[:2],flush=True);"
    'exec(sys.stdin.buffer.readline())"'
)
_GREETING = re.compile(rb"dsh-tui-python-(\d+)\.(\d+)\n")
_OLDEST_PYTHON = (3, 8)
_HEARTBEAT_SECONDS = 15
_TRUSTED_IDLE_SECONDS = 600
_LONGEST_ANSWER = 64 << 20


class Refusal(FileError):
    """The helper's own answer. The connection is fine."""


@cache
def _program() -> bytes:
    folder = Path(__file__).with_name("helper")
    loader, *rest = ((folder / f"{name}.py").read_text(encoding="utf-8") for name in ("loader", *_MODULES))
    return f"exec({loader!a});start({list(zip(_MODULES, rest, strict=True))!a})\n".encode()


class Channel:
    def __init__(self, link: "SshConnection", process: "SSHClientProcess[bytes]") -> None:
        self._link = link
        self._process = process
        self._ids = itertools.count()
        self._answers: dict[int, asyncio.Future[dict[str, Any]]] = {}
        self._listeners: dict[int, Callable[[str], None]] = {}
        self._last_sent = time.time()
        self._reading = asyncio.create_task(self._read())

    @classmethod
    async def over(cls, link: "SshConnection") -> "Channel":
        import asyncssh

        host = link.route.name
        said = b""
        process = await link.process(_COMMAND, request_pty=False, stderr=asyncssh.STDOUT)
        try:
            async with link.step():
                while not (greeting := _GREETING.search(line := await process.stdout.readline())):
                    if not line:
                        cause = one_line(said.decode(errors="replace"), 200)
                        raise (
                            link.lost()
                            if link.is_closed
                            else Lasting("fleet.no_python", host=host, cause=cause)
                        )
                    said = line
                if (version := (int(greeting[1]), int(greeting[2]))) < _OLDEST_PYTHON:
                    raise Lasting("fleet.no_python", host=host, cause="Python {}.{}".format(*version))
                process.stdin.write(await asyncio.to_thread(_program))
                # It reads the rest past Python's buffer, so nothing may follow before it says so.
                await process.stdout.readuntil(b"{}\n")
        except BaseException:
            process.close()
            raise
        return cls(link, process)

    @property
    def is_usable(self) -> bool:
        """One that has long been idle is about to end by itself."""
        return not self._reading.done() and time.time() - self._last_sent < _TRUSTED_IDLE_SECONDS

    def close(self) -> None:
        self._process.close()

    async def call(
        self,
        name: str,
        kind: type[T],
        seconds: float | None,
        on_piece: Callable[[str], None] = lambda _: None,
        /,
        **arguments: object,
    ) -> T:
        host = self._link.route.name
        key = next(self._ids)
        answer = self._answers[key] = asyncio.get_running_loop().create_future()
        self._listeners[key] = on_piece
        self._send(json.dumps({"id": key, "call": name, "arguments": arguments}))
        try:
            async with asyncio.timeout(seconds):
                ends: list[asyncio.Future[Any]] = [answer, self._reading]
                while not (
                    await asyncio.wait(ends, timeout=_HEARTBEAT_SECONDS, return_when="FIRST_COMPLETED")
                )[0]:
                    self._send("")
        except TimeoutError as error:
            raise RemoteError("ssh.silent", host=host, seconds=seconds) from error
        finally:
            del self._answers[key], self._listeners[key]
            if not answer.done():
                self._send(json.dumps({"id": key}))
        if not answer.done():
            raise self._link.lost() if self._link.is_closed else RemoteError("fleet.helper_ended", host=host)
        if "error" in answer.result():
            raise Refusal("fleet.refusal", text=str(answer.result()["error"])[:2000])
        try:
            return msgspec.convert(answer.result().get("value"), kind)
        except msgspec.ValidationError as error:
            raise RemoteError("ssh.failed", host=host, cause=error) from error

    def _send(self, line: str) -> None:
        self._last_sent = time.time()
        # The reading ends too, and says so.
        with contextlib.suppress(OSError):
            self._process.stdin.write(f"{line}\n".encode())

    async def _read(self) -> None:
        import asyncssh

        unread = bytearray()
        with contextlib.suppress(asyncssh.Error, OSError), contextlib.closing(self._process):
            while len(unread) < _LONGEST_ANSWER and (data := await self._process.stdout.read(1 << 18)):
                unread += data
                if b"\n" in data:
                    *lines, unread = unread.split(b"\n")
                    for line in lines:
                        self._deliver(line)
        # asyncssh ends a stream just before the connection counts as closed.
        await asyncio.sleep(0)

    def _deliver(self, line: bytearray) -> None:
        """Anything else is noise, such as from a job that the login shell has left running."""
        with contextlib.suppress(
            msgspec.DecodeError, LookupError, TypeError, ValueError, asyncio.InvalidStateError
        ):
            answer = msgspec.json.decode(line)
            if "piece" in answer:
                self._listeners[answer["id"]](str(answer["piece"]))
            else:
                self._answers[answer["id"]].set_result(answer)
