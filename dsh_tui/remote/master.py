"""A connection through an open ControlMaster of OpenSSH's, which needs no login.

asyncssh cannot speak to a master. So it speaks to a server in this process, over a socket pair, and that
server has `ssh` open each of its channels."""

import asyncio
import contextlib
import fcntl
import os
import shlex
import signal
import socket
import struct
import subprocess
import tempfile
import termios
from collections.abc import AsyncIterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import asyncssh

from dsh_tui.programs import find_program, output_of
from dsh_tui.remote.connection import SshConnection
from dsh_tui.remote.relay import Reader, Writer, pour, relay
from dsh_tui.remote.routes import Route
from dsh_tui.remote.store import endpoint

_SFTP = "sftp-passed-on"
"""asyncssh's server would answer `sftp` itself."""
_FAILED = 255


async def through_master(route: Route, environment: Mapping[str, str]) -> SshConnection | None:
    """None unless the configuration names one of this user's, and it answers."""
    path = route.get("ControlPath")
    if not path or (program := find_program("ssh", environment)) is None:
        return None
    try:
        if os.stat(path).st_uid != os.getuid():  # noqa: PTH116
            return None
        master = await asyncio.open_unix_connection(path)
    except OSError:
        return None
    # Should the master go, ssh must fail rather than dial.
    ssh = [program, "-F", os.devnull, "-S", path.replace("%", "%%"), "-o", "ProxyCommand=false", "-e", "none"]
    try:
        if await output_of([*ssh, "-O", "check", "host"], route.timeout, environment=environment) is None:
            master[1].close()
            return None
        connection = await _connect(
            _Server([*ssh, *(["-A"] if route.get("ForwardAgent") else [])], environment)
        )
    except BaseException:
        master[1].close()
        raise
    link = SshConnection(route, connection, None, None, _SFTP)

    async def end_with_master() -> None:
        with contextlib.suppress(OSError), contextlib.closing(master[1]):
            await master[0].read()
        connection.abort()

    watching = asyncio.create_task(end_with_master())
    link.closed.add_done_callback(lambda _: watching.cancel())
    return link


async def _connect(server: "_Server") -> asyncssh.SSHClientConnection:
    ours, theirs = socket.socketpair()
    both: dict[str, Any] = {"config": None, "encryption_algs": ["aes128-gcm@openssh.com"], "gss_host": None}
    connection, _ = await asyncio.gather(
        asyncssh.run_client(
            ours,
            host="master",
            username="master",
            known_hosts=None,
            client_keys=None,
            agent_path=None,
            **both,
        ),
        asyncssh.run_server(
            theirs,
            server_factory=lambda: server,
            server_host_keys=[asyncssh.generate_private_key("ssh-ed25519")],
            server_version="OpenSSH_ControlMaster",
            process_factory=server.serve,
            encoding=None,
            line_editor=False,
            **both,
        ),
    )
    return connection


class _Server(asyncssh.SSHServer):
    def __init__(self, ssh: list[str], environment: Mapping[str, str]) -> None:
        self._ssh = ssh
        self._environment = environment

    def connection_made(self, connection: asyncssh.SSHServerConnection) -> None:
        self._connection = connection

    def begin_auth(self, username: str) -> bool:
        """Only this process has the other end of its socket."""
        return False

    def connection_requested(self, dest_host: str, dest_port: int, orig_host: str, orig_port: int) -> Any:
        async def carry(reader: Reader, writer: Writer) -> None:
            async with self._running(["-W", endpoint(dest_host, dest_port), "host"]) as child:
                assert child.stdin is not None
                assert child.stdout is not None
                sending = asyncio.create_task(pour(reader, child.stdin))
                await pour(child.stdout, writer)
                sending.cancel()
            writer.close()

        return carry

    async def server_requested(self, listen_host: str, listen_port: int) -> Any:
        async def carry(reader: Reader, writer: Writer) -> None:
            with contextlib.suppress(asyncssh.Error), contextlib.closing(writer):
                await relay(
                    (reader, writer), await self._connection.open_connection(listen_host, listen_port)
                )

        folder = tempfile.TemporaryDirectory(prefix="dsh-tui-")
        server = await asyncio.start_unix_server(carry, path := Path(folder.name, "socket"))
        forward = ["-R", f"{endpoint(listen_host, listen_port)}:{path}", "host"]
        listener = _Listener(server, folder, [*self._ssh, "-O", "cancel", *forward])
        if (
            await output_of([*self._ssh, "-O", "forward", *forward], 30, environment=self._environment)
            is None
        ):
            listener.close()
            return False
        return listener

    async def serve(self, process: asyncssh.SSHServerProcess[bytes]) -> None:
        arguments = ["-s", "host", "sftp"] if process.subsystem else ["host"]
        if process.command:
            arguments = ["--", "host", process.command]
        if process.env:
            arguments[:0] = ["-o", f"SetEnv={shlex.join(map('='.join, process.env.items()))}"]
        work = asyncio.create_task(
            (self._in_terminal if process.term_type else self._in_pipes)(process, arguments)
        )
        closed = asyncio.create_task(process.wait_closed())
        try:
            await asyncio.wait([work, closed], return_when=asyncio.FIRST_COMPLETED)
            # ssh has one code for its own failure, which must not pass for the command's.
            if work.done() and not work.exception() and (code := work.result()) != _FAILED:
                process.exit(code)
        finally:
            work.cancel()
            closed.cancel()
            process.close()

    async def _in_pipes(self, process: asyncssh.SSHServerProcess[bytes], arguments: list[str]) -> int:
        async def pass_on(reader: Reader, writer: Writer) -> None:
            """Without the end, which would be that of both streams."""
            while data := await reader.read(1 << 18):
                writer.write(data)
                await writer.drain()

        async with self._running(["-T", *arguments], stderr=asyncio.subprocess.PIPE) as child:
            assert child.stdin is not None
            assert child.stdout is not None
            assert child.stderr is not None
            sending = asyncio.create_task(pour(process.stdin, child.stdin))
            try:
                await asyncio.gather(
                    pass_on(child.stdout, process.stdout), pass_on(child.stderr, process.stderr)
                )
                return await child.wait()
            finally:
                sending.cancel()

    async def _in_terminal(self, process: asyncssh.SSHServerProcess[bytes], arguments: list[str]) -> int:
        ours, theirs = os.openpty()
        loop = asyncio.get_running_loop()

        def resize() -> None:
            columns, rows, *_ = process.term_size
            fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

        async def take_keys() -> None:
            while not process.stdin.at_eof():
                try:
                    typing.write(await process.stdin.read(1 << 16))
                except asyncssh.TerminalSizeChanged:
                    resize()
                    with contextlib.suppress(ProcessLookupError):
                        os.kill(child.pid, signal.SIGWINCH)
                except asyncssh.Error:
                    return

        async with contextlib.AsyncExitStack() as stack:
            resize()
            output = asyncio.StreamReader()
            protocol = partial(asyncio.StreamReaderProtocol, output)
            stack.callback((await loop.connect_read_pipe(protocol, os.fdopen(ours, "rb", 0)))[0].close)
            typing, _ = await loop.connect_write_pipe(asyncio.Protocol, os.fdopen(os.dup(ours), "wb", 0))
            stack.callback(typing.close)
            with os.fdopen(theirs, "r+b", 0) as terminal:
                running = self._running(
                    ["-q", "-tt", *arguments], stdin=terminal, stdout=terminal, term=process.term_type or ""
                )
                child = await stack.enter_async_context(running)
            stack.callback(asyncio.create_task(take_keys()).cancel)
            # The end of a terminal is an error to whoever reads it.
            with contextlib.suppress(OSError):
                while data := await output.read(1 << 16):
                    process.stdout.write(data)
                    await process.stdout.drain()
            return await child.wait()

    @contextlib.asynccontextmanager
    async def _running(
        self, arguments: list[str], term: str = "", **streams: Any
    ) -> AsyncIterator[asyncio.subprocess.Process]:
        pipe = asyncio.subprocess.PIPE
        streams = {"stdin": pipe, "stdout": pipe, "stderr": asyncio.subprocess.DEVNULL, **streams}
        child = await asyncio.create_subprocess_exec(
            *self._ssh,
            *arguments,
            env={**self._environment, "TERM": term},
            start_new_session=True,
            **streams,
        )
        try:
            yield child
        finally:
            if child.stdin:
                child.stdin.close()
            with contextlib.suppress(ProcessLookupError):
                child.terminate()


class _Listener(asyncssh.SSHListener):
    def __init__(
        self, server: asyncio.Server, folder: tempfile.TemporaryDirectory[str], cancel: list[str]
    ) -> None:
        super().__init__()
        self._server = server
        self._folder = folder
        self._cancel = cancel

    def close(self) -> None:
        """The master would go on listening after we have gone, so this waits for it to stop."""
        self._server.close()
        self._folder.cleanup()
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            subprocess.run(self._cancel, stdin=subprocess.DEVNULL, capture_output=True, timeout=1)
