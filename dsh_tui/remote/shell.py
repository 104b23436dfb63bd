"""A terminal's program on a host."""

import asyncio
import contextlib
import socket
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from dsh_tui.remote.errors import Lasting, RemoteError
from dsh_tui.remote.shell_start import Start, prepare
from dsh_tui.terminal.channel import Channel
from dsh_tui.terminal.program import Listener
from dsh_tui.terminal.terminal import Recipe
from dsh_tui.terminal.tmux import TmuxProgram

if TYPE_CHECKING:
    from asyncssh import SSHClientProcess

    from dsh_tui.remote.connection import SshConnection

_UNDER_WAY = 16_384
"""All of it has to be drawn before a Ctrl+C shows."""
_UTF8_INPUT = 42


class RemoteProgram:
    has_job_in_front = hides_typing = False

    def __init__(
        self,
        connect: Callable[[], Awaitable["SshConnection"]],
        recipe: Recipe,
        size: tuple[int, int],
        listener: Listener,
    ) -> None:
        self._recipe = recipe
        self._size = size
        self._listener = listener
        self.may_come_back = False
        """Its host is lost, and trying again unasked would do no harm."""
        self._ahead = bytearray()
        self._process: SSHClientProcess[bytes] | None = None
        self._channel: Channel | None = None
        self._tmux: TmuxProgram | None = None
        self._settled = asyncio.Event()
        self._running = asyncio.create_task(self._run(connect))

    async def connected(self) -> None:
        await self._settled.wait()

    def drop_typed_ahead(self) -> None:
        """It may be a password that was meant for a prompt."""
        self._ahead.clear()

    def write(self, data: bytes) -> None:
        if line := self._tmux or self._channel:
            line.write(data)
        elif data == b"\x03":
            self._running.cancel()
            self._listener.on_lost(RemoteError("ssh.cancelled", host=self._recipe.host).problem)
        else:
            self._ahead += data

    def answer(self, data: bytes) -> None:
        if self._tmux is None:
            self.write(data)

    def resize(self, columns: int, rows: int) -> None:
        self._size = columns, rows
        if self._tmux:
            self._tmux.resize(columns, rows)
        elif self._process:
            with contextlib.suppress(OSError):
                self._process.change_terminal_size(columns, rows)

    def remember(self, name: str, value: str) -> None:
        """A host's terminal is taken back only by name."""

    def forget_history(self) -> None:
        if self._tmux:
            self._tmux.forget_history()

    async def end(self, *, detach: bool = False) -> None:
        if self._tmux and not self._running.done():
            await self._tmux.end(detach=detach)
        if self._channel:
            self._channel.close()
        self._running.cancel()
        await asyncio.wait([self._running])
        self._settled.set()

    async def _run(self, connect: Callable[[], Awaitable["SshConnection"]]) -> None:
        try:
            link = await connect()
            start = await prepare(link, self._recipe, self._size)
            self._process = process = await self._open(link, start)
        except RemoteError as error:
            self.may_come_back = not isinstance(error, Lasting)
            self._listener.on_lost(error.problem)
            return
        finally:
            asyncio.get_running_loop().call_soon(self._settled.set)
        try:
            await self._carry(link, process, start)
        finally:
            process.close()

    async def _open(self, link: "SshConnection", start: Start) -> "SSHClientProcess[bytes]":
        import asyncssh

        return await link.process(
            start.command,
            request_pty=False if start.is_kept else "force",
            term_type=self._recipe.term,
            term_size=self._size,
            term_modes={_UTF8_INPUT: 1},
            stderr=asyncssh.DEVNULL if start.is_kept else asyncssh.STDOUT,
            window=2 * _UNDER_WAY,
            max_pktsize=_UNDER_WAY,
        )

    async def _carry(self, link: "SshConnection", process: "SSHClientProcess[bytes]", start: Start) -> None:
        """Through a socket pair, so that its output is paced like that of a local program."""
        from dsh_tui.remote.relay import pour

        ours, theirs = socket.socketpair()
        theirs.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _UNDER_WAY)
        code = asyncio.Future[int | None]()

        def ended(exit_code: int | None) -> None:
            if exit_code is None and link.is_closed:
                self.may_come_back = True
                self._listener.on_lost(link.lost().problem)
            else:
                self._listener.on_end(exit_code)

        if start.is_kept:
            listener = self._listener._replace(on_end=ended)
            self._tmux = TmuxProgram(ours.detach(), code, self._size, listener, attaches=start.attaches)
        else:
            self._channel = Channel(ours.detach(), code, self._listener.on_data, ended)
            self.resize(*self._size)
        self._listener.on_ready(start.is_integrated, start.is_kept)
        self.write(bytes(self._ahead))
        self._ahead.clear()
        reader, writer = await asyncio.open_connection(sock=theirs)
        writer.transport.set_write_buffer_limits(0)
        typing = asyncio.create_task(pour(reader, process.stdin))
        try:
            await pour(process.stdout, writer)
            await process.wait_closed()
        finally:
            typing.cancel()
            writer.close()
            code.set_result(process.returncode)
