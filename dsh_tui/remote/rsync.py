"""rsync over a connection of ours, so that it needs no login of its own."""

import asyncio
import contextlib
import os
import re
import shlex
import socket
import sys
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from dsh_tui.programs import find_program
from dsh_tui.remote.errors import FileError
from dsh_tui.sanitize import one_line

if TYPE_CHECKING:
    from asyncssh import SSHReader

    from dsh_tui.remote.connection import SshConnection

# rsync starts this in place of ssh. It hands us its command and its end of the line, and then only waits.
_STAND_IN = (
    "import _socket,sys,os;s=_socket.socket(fileno=int(sys.argv[1]));"
    "s.sendmsg([os.fsencode(chr(0).join(sys.argv[3:]))],[(_socket.SOL_SOCKET,_socket.SCM_RIGHTS,"
    "bytes(4)+(1).to_bytes(4,sys.byteorder))]);os.close(0);os.close(1);s.recv(1)"
)
_LISTED = re.compile(rb"^dsh-tui (\d+) (.{11}) (.*)\n")
_ESCAPE = re.compile(rb"\\#([0-7]{3})")
_VANISHED = 24
_LONGEST_LINE = 1 << 16
_END_SECONDS = 30
_COMPARING = ("--dry-run", "--perms")
_Paths: TypeAlias = Callable[[], Awaitable[Sequence[str]]]


class _Ending(NamedTuple):
    code: int | None
    complaints: bytes


@dataclass(frozen=True, slots=True)
class Rsync:
    program: str
    link: "SshConnection"
    here: str
    there: str
    is_upload: bool

    @classmethod
    async def between(
        cls, link: "SshConnection", here: str, there: str, workspace: str, *, is_upload: bool
    ) -> "Rsync | None":
        """None unless both ends have it."""
        if (program := find_program("rsync", workspace=workspace)) is None or not await link.has_program(
            "rsync"
        ):
            return None
        return cls(program, link, here, there, is_upload)

    async def all_differing(self) -> list[str]:
        """Of all that the source has. Nothing is changed."""
        found: list[str] = []
        await self._run(
            [*_COMPARING, "--recursive", "--exclude=.git"], None, lambda path, _: found.append(path)
        )
        return found

    async def differing(self, listing: asyncio.Future[list[str]]) -> list[str]:
        """Of those paths of an upload. rsync starts at both ends while they are still being listed."""

        async def folders() -> list[str]:
            # rsync compares a folder's files several times faster than the same files by their names.
            return await asyncio.to_thread(self._folders_holding, await listing)

        found: set[str] = set()
        await self._run(_COMPARING, folders, lambda path, _: found.add(path))
        return sorted(found.intersection(await listing))

    def _folders_holding(self, paths: Sequence[str]) -> list[str]:
        """Those that still exist here. The last slash asks for what is in them. Blocks."""
        folders = {path.rpartition("/")[0] for path in paths}
        return [f"{folder}/" for folder in sorted(folders) if os.path.isdir(f"{self.here}/{folder}")]

    async def copy(self, paths: Sequence[str], on_file: Callable[[str, int], None]) -> None:
        """`on_file` gets each one's path and size."""

        async def given() -> Sequence[str]:
            return paths

        await self._run(["--partial-dir=.rsync.dsh-part", "--no-implied-dirs"], given, on_file)

    async def _run(
        self, options: Sequence[str], paths: _Paths | None, on_file: Callable[[str, int], None]
    ) -> None:
        ours, theirs = socket.socketpair()
        stand_in = f"\"{sys.executable}\" -I -S -c '{_STAND_IN}' {theirs.fileno()}"
        # With %i in it, the format also names a file whose mode alone differs.
        options = [*options, "--links", "--times", "--omit-dir-times", "--out-format=dsh-tui %l %i %n"]
        if paths is not None:
            options += ["--files-from=-", "--from0"]
        # The host's folder is entered by us, as rsync's quoting of a path differs between its versions.
        ends = ["./", "host:./"] if self.is_upload else ["host:./", "./"]
        pipe = asyncio.subprocess.PIPE
        with ours, theirs:
            try:
                child = await asyncio.create_subprocess_exec(
                    *(self.program, *options, "--rsh", stand_in, *ends),
                    cwd=self.here,
                    env={"PATH": os.defpath},
                    stdin=pipe,
                    stdout=pipe,
                    stderr=pipe,
                    pass_fds=[theirs.fileno()],
                    start_new_session=True,
                    limit=_LONGEST_LINE,
                )
            except OSError as error:
                raise FileError("files.failed", path=self.here, cause=error.strerror) from error
            theirs.close()
            endings = await self._attend(child, ours, paths, on_file)
        if any(ending.code not in (0, _VANISHED) for ending in endings):
            if self.link.is_closed:
                raise self.link.lost()
            said = b"".join(ending.complaints for ending in endings).decode(errors="replace")
            raise FileError("sync.rsync_failed", cause=one_line(said, 600))

    async def _attend(
        self,
        child: asyncio.subprocess.Process,
        line: socket.socket,
        paths: _Paths | None,
        on_file: Callable[[str, int], None],
    ) -> tuple[_Ending, _Ending]:
        """The host's and ours, which does not learn of all that fails there."""
        assert child.stdin is not None
        assert child.stdout is not None
        assert child.stderr is not None
        carrying = asyncio.create_task(self._carry(line))
        complaining = asyncio.create_task(child.stderr.read())
        try:
            if paths:
                # A name that starts with # or ; would be a comment.
                child.stdin.write(b"".join(b"./%s\0" % os.fsencode(path) for path in await paths()))
            child.stdin.close()
            async for text in child.stdout:
                if found := _LISTED.match(text):
                    kind = found[2]
                    path = _ESCAPE.sub(lambda code: bytes([int(code[1], 8) % 256]), found[3])
                    if kind[1:2] != b"d":
                        on_file(os.fsdecode(path), int(found[1]))
            await child.wait()
            return await carrying, _Ending(child.returncode, await complaining)
        finally:
            carrying.cancel()
            complaining.cancel()
            if child.returncode is None:
                child.terminate()
                await child.wait()

    async def _carry(self, line: socket.socket) -> _Ending:
        from dsh_tui.remote.relay import pour

        with contextlib.ExitStack() as stack:
            stack.callback(line.shutdown, socket.SHUT_RDWR)
            said, descriptors, _, _ = await asyncio.to_thread(socket.recv_fds, line, _LONGEST_LINE, 2)
            if not descriptors:
                return _Ending(None, b"")
            ends = [stack.enter_context(socket.socket(fileno=one)) for one in descriptors]
            reader, unused = await asyncio.open_connection(sock=ends[0])
            _, writer = await asyncio.open_connection(sock=ends[1])
            stack.callback(unused.close)
            stack.callback(writer.close)
            command = shlex.join(os.fsdecode(said).split("\0"))
            process = await self.link.run_in(self.there, command)
            stack.callback(process.close)
            sending = asyncio.create_task(pour(reader, process.stdin))
            stack.callback(sending.cancel)
            complaining = asyncio.create_task(_start_of(process.stderr))
            stack.callback(complaining.cancel)
            await pour(process.stdout, writer)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_END_SECONDS):
                    await process.wait_closed()
                    return _Ending(process.returncode, await complaining)
            return _Ending(None, b"")


async def _start_of(errors: "SSHReader[bytes]") -> bytes:
    """The rest is read too, as it would otherwise hold up the channel."""
    import asyncssh

    kept = b""
    with contextlib.suppress(OSError, asyncssh.Error):
        while data := await errors.read(_LONGEST_LINE):
            kept = (kept + data)[:_LONGEST_LINE]
    return kept
