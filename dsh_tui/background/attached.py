"""The hosts that we do not own: the background host, here or over SSH, and any DSH at an address."""

import contextlib
import ipaddress
import os
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias
from urllib.parse import parse_qs, urlsplit

from dsh_tui.background.client import About, Background
from dsh_tui.background.place import PROTOCOL, SESSION_VARIABLE
from dsh_tui.config.catalog import Catalog
from dsh_tui.config.files import Explained
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.backend import api_at
from dsh_tui.runtime.bridge import Bridge
from dsh_tui.runtime.errors import Disconnected, Gone, Unavailable
from dsh_tui.runtime.values import Address, read
from dsh_tui.sanitize import one_line

if TYPE_CHECKING:
    from asyncssh import SSHClientProcess, SSHListener

    from dsh_tui.remote.connection import SshConnection

Dial: TypeAlias = Callable[[str, bool], Awaitable["SshConnection"]]
"""Connects to a host by its name. It is told whether the person is waiting for that."""

# A login shell, for the PATH and the keys that the person has there.
_CONNECT = """sh -c 'PATH="$PATH:$HOME/.local/bin" exec "${SHELL:-sh}" -lc "dsh-tui host connect"'"""
_GREETING = b'{"hello": true}\n'
_START_SECONDS = 160


class BackgroundBackend:
    def __init__(
        self,
        background: Background,
        words: Catalog,
        on_secret: Callable[[str], None],
        *,
        may_start: bool = True,
        session_id: str | None = None,
    ) -> None:
        """It goes to the host that has that session open. An empty id asks for one that is at work."""
        self._session_id = session_id
        self._may_start = may_start
        self._background = background
        self._words = words
        self._on_secret = on_secret
        self._bridge: Bridge | None = None
        self.instance = ""
        self.starts = 0

    @property
    def bridge(self) -> Bridge:
        if self._bridge is None:
            raise Disconnected("the background host is not connected")
        return self._bridge

    async def connect(self) -> Api:
        if self._bridge is None or not self._bridge.is_open:
            await self.close()
            self._bridge = await self._open()
        about = read(await self.bridge.call("address"), About)
        if about.version != PROTOCOL:
            raise Gone(self._words("background.other_version", version=about.program))
        self._on_secret(about.token)
        if about.is_detached:
            # By its sessions it is found again after a lost connection.
            self._session_id = next(iter(about.open), self._session_id)
        else:
            self._session_id = None
        if about.instance != self.instance:
            self.instance = about.instance
            self.starts += 1
        return await api_at(await self._reach(Address(about.url, about.token)), self.bridge)

    async def hold(self, session_id: str) -> None:
        """It stays open there for as long as we are connected."""
        await self.bridge.call("hold", sessionId=session_id)

    async def directory(self, path: Path) -> str | None:
        found = await self.bridge.call("directory", path=str(path))
        return None if found is None else str(found)

    async def untested_version(self) -> str | None:
        return None

    async def close(self) -> None:
        if self._bridge:
            self._bridge.close()

    @property
    def _starts_one(self) -> bool:
        """Only the first time: someone who has stopped it since meant that."""
        return self._may_start and not self.starts

    async def _open(self) -> Bridge:
        host = self._background
        if self._session_id is not None:
            host = await host.holding(self._session_id)
        if (line := await host.start() if self._starts_one else host.dial()) is None:
            raise Gone(self._words("background.stopped"))
        return await Bridge.over(line)

    async def _reach(self, address: Address) -> Address:
        return address


@contextlib.asynccontextmanager
async def connected_to(
    host: Background, words: Catalog, on_secret: Callable[[str], None]
) -> AsyncIterator[Api]:
    """For a moment. It starts no host, and raises DshError."""
    backend = BackgroundBackend(host, words, on_secret, may_start=False)
    async with contextlib.AsyncExitStack() as stack:
        stack.push_async_callback(backend.close)
        api = await backend.connect()
        stack.push_async_callback(api.connection.close)
        yield api


class SshBackend(BackgroundBackend):
    """Its socket comes through a command's input and output, and DSH through a forward."""

    def __init__(
        self,
        name: str,
        background: Background,
        words: Catalog,
        on_secret: Callable[[str], None],
        dial: Dial,
        session_id: str | None,
    ) -> None:
        super().__init__(background, words, on_secret, session_id=session_id)
        self.name = name
        self._dial = dial
        self._link: SshConnection | None = None
        self._forward: SSHListener | None = None

    async def connect(self) -> Api:
        from dsh_tui.remote.errors import Lasting

        try:
            return await super().connect()
        except Explained as error:
            raise (Gone if isinstance(error, Lasting) else Disconnected)(
                self._words.explain(error.problem)
            ) from error

    async def close(self) -> None:
        await super().close()
        if self._forward:
            self._forward.close()

    async def _open(self) -> Bridge:
        import asyncssh

        link = self._link = await self._dial(self.name, not self.starts)
        command = _CONNECT if self._starts_one else _CONNECT.replace("connect", "connect --running")
        if self._session_id is not None and re.fullmatch(r"[\w-]*", self._session_id):
            command = f"env {SESSION_VARIABLE}={self._session_id} {command}"
        process = await link.process(command, request_pty=False, stderr=asyncssh.STDOUT)
        said = b""
        try:
            async with link.step(_START_SECONDS):
                while not (line := await process.stdout.readline()).endswith(_GREETING):
                    if not line:
                        cause = one_line(said.decode(errors="replace"))
                        raise (
                            link.lost()
                            if link.is_closed
                            else Gone(self._words("background.not_there", host=self.name, cause=cause))
                        )
                    said = line
        except BaseException:
            process.close()
            raise
        return Bridge(pipe := _Pipe(process), pipe)

    async def _reach(self, address: Address) -> Address:
        assert self._link is not None
        if self._forward:
            self._forward.close()
        async with self._link.step():
            port = urlsplit(address.url).port or 0
            self._forward = await self._link.connection.forward_local_port("127.0.0.1", 0, "127.0.0.1", port)
        return Address(f"http://127.0.0.1:{self._forward.get_port()}", address.token)


class _Pipe:
    def __init__(self, process: "SSHClientProcess[bytes]") -> None:
        self._process = process

    def write(self, data: bytes, /) -> None:
        # The reading ends too, and says so.
        with contextlib.suppress(OSError):
            self._process.stdin.write(data)

    def is_closing(self) -> bool:
        return self._process.is_closing()

    def close(self) -> None:
        self._process.close()

    async def readline(self) -> bytes:
        import asyncssh

        line = b""
        with contextlib.suppress(asyncssh.Error):
            # asyncssh hands a long line over in parts.
            while not line.endswith(b"\n") and (more := await self._process.stdout.readline()):
                line += more
        return line


class WebBackend:
    """A DSH without our plugin, such as `dsh web`."""

    starts = 1

    def __init__(self, address: Address, words: Catalog) -> None:
        self.address = address
        self._words = words

    @property
    def bridge(self) -> Bridge:
        raise Unavailable(self._words("attach.not_offered"))

    async def connect(self) -> Api:
        return await api_at(self.address)

    async def directory(self, path: Path) -> str | None:
        if is_loopback(self.address.url):
            return str(path) if os.path.isdir(path) else None
        return str(path) if path.is_absolute() else None

    async def untested_version(self) -> str | None:
        return None

    async def close(self) -> None:
        pass


def is_loopback(url: str) -> bool:
    with contextlib.suppress(ValueError):
        return (name := urlsplit(url).hostname) == "localhost" or ipaddress.ip_address(name or "").is_loopback
    return False


def address_in(text: str) -> Address:
    """As `dsh web` prints it. The token may be missing. Raises Explained, which never quotes the token."""
    try:
        parts = urlsplit(text.strip().removeprefix("dsh web:").strip())
        is_sound = (
            parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.username
        )
    except ValueError:
        is_sound = False
    if not is_sound or parts.path not in ("", "/"):
        raise Explained("attach.bad_address")
    if parts.scheme == "http" and not is_loopback(parts.geturl()):
        raise Explained("attach.plain_http", host=parts.hostname)
    return Address(f"{parts.scheme}://{parts.netloc}", "".join(parse_qs(parts.query).get("token", [])[:1]))
