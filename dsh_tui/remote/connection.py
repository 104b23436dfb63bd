"""One authenticated connection, and the channels that are opened on it."""

import asyncio
import contextlib
import os
import shlex
import uuid
from collections.abc import AsyncIterator
from typing import Any

import asyncssh

from dsh_tui.remote.errors import RemoteError
from dsh_tui.remote.routes import Route
from dsh_tui.remote.sftp import RemoteFiles
from dsh_tui.remote.wires import Proxy, cause_of

# Any login shell can read this. Nothing is sent until the mark shows that it is sh that listens.
_SH = "sh -c 'echo dsh-tui-$0; exec sh -s' listens"
_SH_MARK = b"dsh-tui-listens\n"
_END_SECONDS = 2


class SshConnection:
    def __init__(
        self,
        route: Route,
        connection: asyncssh.SSHClientConnection,
        jump: "SshConnection | None",
        proxy: Proxy | None,
        sftp_subsystem: str = "sftp",
    ) -> None:
        self.sftp_subsystem = sftp_subsystem
        self.route = route
        self.connection = connection
        self.jump = jump
        self.is_wanted = False
        """For itself, and not only as a jump host."""
        self.carries = 0
        """How many connections go through it, or are about to."""
        self._files: RemoteFiles | None = None
        self._files_turn = asyncio.Lock()
        self._programs: set[str] = set()
        self.closed = asyncio.create_task(self._outlive(proxy))

    @property
    def is_closed(self) -> bool:
        return self.connection.is_closed()

    @property
    def may_have_sh(self) -> bool:
        """A router or a switch may allow a single channel, which must then be the person's."""
        server = str(self.connection.get_extra_info("server_version")).lower()
        return (
            any(name in server for name in ("openssh", "dropbear", "tailscale")) and "windows" not in server
        )

    def lost(self) -> RemoteError:
        return RemoteError("ssh.lost", host=self.route.name)

    def close(self) -> None:
        self.connection.close()

    def release(self) -> None:
        self.carries -= 1
        if not (self.carries or self.is_wanted):
            self.close()

    @contextlib.asynccontextmanager
    async def step(self, seconds: float = 0) -> AsyncIterator[None]:
        """For a limited time, and with asyncssh's errors as ours."""
        host = self.route.name
        seconds = seconds or self.route.timeout
        try:
            async with asyncio.timeout(seconds):
                yield
        except TimeoutError as error:
            raise RemoteError("ssh.silent", host=host, seconds=seconds) from error
        except (asyncssh.Error, OSError, EOFError) as error:
            # asyncssh fails what is under way just before it counts as closed.
            await asyncio.sleep(0)
            if self.is_closed:
                raise self.lost() from error
            if isinstance(error, asyncssh.ChannelOpenError):
                raise RemoteError("ssh.channel", host=host, cause=error.reason) from error
            cause = "EOF" if isinstance(error, EOFError) else cause_of(error)
            raise RemoteError("ssh.failed", host=host, cause=cause) from error

    async def process(self, command: str | None, **options: Any) -> asyncssh.SSHClientProcess[bytes]:
        async with self.step():
            return await self.connection.create_process(command, encoding=None, **options)

    async def sh(self, *, keeps_errors: bool = False) -> "Sh":
        errors = asyncssh.PIPE if keeps_errors else asyncssh.DEVNULL
        process = await self.process(_SH, request_pty=False, stderr=errors)
        sh = Sh(self, process)
        try:
            async with self.step(2 * self.route.timeout):
                # A forced command may end, or wait for input.
                with contextlib.suppress(EOFError, TimeoutError):
                    async with asyncio.timeout(self.route.timeout):
                        await process.stdout.readuntil(_SH_MARK)
                    return sh
        except BaseException:
            sh.close()
            raise
        await sh.end()
        raise self.lost() if self.is_closed else RemoteError("ssh.no_sh", host=self.route.name)

    async def has_program(self, name: str) -> bool:
        if name not in self._programs and self.may_have_sh:
            try:
                sh = await self.sh()
            except RemoteError as error:
                if error.problem.message != "ssh.no_sh":
                    raise
                return False
            with contextlib.closing(sh):
                if await sh.run(f"command -v {shlex.quote(name)}"):
                    self._programs.add(name)
        return name in self._programs

    async def run_in(self, directory: str, command: str) -> asyncssh.SSHClientProcess[bytes]:
        """By sh, and past anything that the login shell prints. Its errors have to be read."""
        sh = await self.sh(keeps_errors=True)
        try:
            return await sh.become(f"cd {shlex.quote(directory)} || exit", command)
        except BaseException:
            sh.close()
            raise

    async def files(self) -> RemoteFiles:
        """One channel for all who ask, as OpenSSH allows ten to a connection."""
        async with self._files_turn:
            if self._files is None or self._files.has_ended:
                self._files = await RemoteFiles.over(self)
            return self._files

    async def _outlive(self, proxy: Proxy | None) -> None:
        await self.connection.wait_closed()
        if self.jump:
            self.jump.release()
        if proxy:
            await proxy.end()


class Sh:
    """A POSIX shell on the host, whatever the login shell is."""

    def __init__(self, link: SshConnection, process: asyncssh.SSHClientProcess[bytes]) -> None:
        self._link = link
        self._process = process

    async def run(self, script: str) -> str:
        mark = uuid.uuid4().hex
        async with self._link.step():
            self._process.stdin.write(f"{{ {script}\n}} </dev/null; echo {mark}\n".encode(errors="replace"))
            return (await self._process.stdout.readuntil(f"{mark}\n".encode())).decode(errors="replace")[:-33]

    async def become(self, preparation: str, command: str) -> asyncssh.SSHClientProcess[bytes]:
        """sh may read ahead, so nothing else is sent before it has taken this line."""
        async with self._link.step():
            self._process.stdin.write(os.fsencode(f"{preparation}; echo; exec {command}\n"))
            await self._process.stdout.readuntil(b"\n")
        return self._process

    def close(self) -> None:
        self._process.close()

    async def end(self) -> None:
        """For a server that allows one session at a time, and has to see this one go."""
        self.close()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_END_SECONDS):
                await self._process.wait_closed()
