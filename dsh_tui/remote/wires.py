"""What a connection runs over when there is no jump host: TCP, or a ProxyCommand."""

import asyncio
import contextlib
import os
import signal
import socket
from collections.abc import Mapping

from aiohappyeyeballs import start_connection

from dsh_tui.remote.errors import RemoteError
from dsh_tui.remote.routes import Route

_NEXT_ADDRESS_SECONDS = 0.25
_LAST_WORDS = 400


def cause_of(error: BaseException) -> str:
    """asyncio puts the address where the reason belongs."""
    if isinstance(error, OSError) and error.errno:
        return os.strerror(error.errno) if error.errno > 0 else error.strerror or str(error)
    return str(error) or type(error).__name__


async def tcp(route: Route) -> socket.socket:
    family = route.get("AddressFamily", socket.AF_UNSPEC)
    loop = asyncio.get_running_loop()
    try:
        async with asyncio.timeout(route.timeout):
            found = await loop.getaddrinfo(route.host, route.port, family=family, type=socket.SOCK_STREAM)
    except TimeoutError as error:
        raise RemoteError("ssh.dns_timeout", host=route.host, seconds=route.timeout) from error
    except (OSError, ValueError, OverflowError) as error:
        raise RemoteError("ssh.dns", host=route.host, cause=cause_of(error)) from error
    try:
        async with asyncio.timeout(route.timeout):
            own = route.get("BindAddress")
            return await start_connection(
                found,
                local_addr_infos=await loop.getaddrinfo(own, 0, type=socket.SOCK_STREAM) if own else None,
                happy_eyeballs_delay=_NEXT_ADDRESS_SECONDS,
            )
    except TimeoutError as error:
        raise RemoteError("ssh.tcp_timeout", address=route.address, seconds=route.timeout) from error
    except OSError as error:
        raise RemoteError("ssh.tcp", address=route.address, cause=cause_of(error)) from error


class Proxy:
    """It has no terminal, so it can neither draw on ours nor read our keys."""

    def __init__(self, child: asyncio.subprocess.Process, ours: socket.socket) -> None:
        self._child = child
        self.socket = ours
        self._said = b""
        self._listening = asyncio.create_task(self._listen())

    @classmethod
    async def start(cls, command: str, environment: Mapping[str, str]) -> "Proxy":
        ours, theirs = socket.socketpair()
        with theirs:
            try:
                child = await asyncio.create_subprocess_exec(
                    *(environment.get("SHELL") or "/bin/sh", "-c", f"exec {command}"),
                    stdin=theirs.fileno(),
                    stdout=theirs.fileno(),
                    stderr=asyncio.subprocess.PIPE,
                    env=environment,
                    start_new_session=True,
                )
            except (OSError, ValueError) as error:
                ours.close()
                raise RemoteError("ssh.proxy", cause=cause_of(error)) from error
        return cls(child, ours)

    async def end(self) -> str:
        """With the last that it said."""
        for number in (signal.SIGHUP, signal.SIGKILL):
            if not self._listening.done():
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(self._child.pid, number)
                await asyncio.wait([self._listening], timeout=1)
        self._listening.cancel()
        return self._said.decode(errors="replace").strip()

    async def _listen(self) -> None:
        while self._child.stderr and (data := await self._child.stderr.read(4096)):
            self._said = (self._said + data)[-_LAST_WORDS:]
        await self._child.wait()
