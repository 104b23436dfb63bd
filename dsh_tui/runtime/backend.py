"""A DSH that this window owns: started on demand, started again when dead, ended with the window."""

import asyncio
import importlib
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

from dsh_tui.programs import output_of
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.bridge import Bridge
from dsh_tui.runtime.errors import Disconnected
from dsh_tui.runtime.launch import TESTED_VERSION, Launcher, Spawned
from dsh_tui.runtime.process import Process
from dsh_tui.runtime.values import Address

VERSION_TIMEOUT = 10.0
SURFACE = (
    "You are talking with the user through dsh-tui, a text interface in their terminal. "
    "There is no browser or web page. Your replies are shown as Markdown in a monospaced window "
    "that may be only 80 columns wide, so keep tables narrow and give each code fence a language. "
    "Images and HTML in a reply are not rendered. The user sees a short summary of each tool call "
    "and has to open it to see the output, so say in your reply what they need to know."
)


class DshBackend(Protocol):
    """A DSH to talk to, whoever owns it."""

    starts: int
    """It goes up whenever a connection is to a new process."""

    @property
    def bridge(self) -> Bridge:
        """Raises DshError."""

    async def connect(self) -> Api: ...

    async def directory(self, path: Path) -> str | None:
        """As an absolute path on DSH's machine, if it is a directory there."""

    async def untested_version(self) -> str | None: ...

    async def close(self) -> None: ...


async def api_at(address: Address, bridge: Bridge | None = None) -> Api:
    await load_client()
    from dsh_tui.runtime.connection import Connection

    zone = await asyncio.to_thread(_time_zone)
    return Api(await Connection.open(address), zone, bridge)


async def load_client() -> None:
    """aiohttp takes a fifth of a second to import, which is spent off the event loop."""
    await asyncio.to_thread(importlib.import_module, "dsh_tui.runtime.connection")
    await asyncio.to_thread(_time_zone)


class LocalBackend:
    def __init__(
        self,
        launcher: Launcher,
        spawned: Spawned | None = None,
        on_secret: Callable[[str], None] | None = None,
        skills: Sequence[Path] = (),
        surface: str = SURFACE,
    ) -> None:
        self._skills = skills
        self._surface = surface
        self.address: Address | None = None
        self._launcher = launcher
        self._spawned = spawned
        self._on_secret = on_secret
        self.process: Process | None = None
        self.starts = 0

    @property
    def bridge(self) -> Bridge:
        if self.process is None:
            raise Disconnected("DSH is not running")
        return self.process.bridge

    async def connect(self) -> Api:
        if self.process is None or not self.process.alive:
            await self._stop_process()
            spawned = self._spawned or self._launcher.spawn()
            self._spawned = None
            self.process = await Process.adopt(spawned)
            self.starts += 1
        await load_client()
        self.address = address = await self.process.ready()
        if self._on_secret:
            self._on_secret(address.token)
        await self.bridge.describe_surface(self._surface)
        for path in self._skills:
            await self.bridge.add_skill(path.read_text(encoding="utf-8"))
        return await api_at(address, self.bridge)

    async def directory(self, path: Path) -> str | None:
        return str(path) if os.path.isdir(path) else None

    async def untested_version(self) -> str | None:
        """The version of a build that the user picked, unless it is the one we test against."""
        if self._launcher.binary is None:
            return None
        command = (self._launcher.binary, "--version")
        output = await output_of(command, VERSION_TIMEOUT, environment=self._launcher.environment)
        version = (output or b"").decode(errors="replace").strip()
        return None if version == TESTED_VERSION else version or "?"

    async def close(self) -> None:
        if self._spawned is not None:
            self.process = await Process.adopt(self._spawned)
            self._spawned = None
        await self._stop_process()

    async def _stop_process(self) -> None:
        if self.process is not None:
            await self.process.stop()
            self.process = None


def _time_zone() -> str:
    """Without one, DSH tells the model to ask what every date means."""
    import tzlocal

    try:
        return tzlocal.get_localzone_name() or ""
    except (LookupError, OSError, ValueError):
        return ""
