"""A DSH that this window owns: started on demand, started again when dead, ended with the window."""

import asyncio
import importlib
from collections.abc import Callable

from dsh_tui.runtime.api import Api
from dsh_tui.runtime.bridge import Bridge
from dsh_tui.runtime.errors import Disconnected
from dsh_tui.runtime.launch import TESTED_VERSION, Launcher, Spawned
from dsh_tui.runtime.process import Process

VERSION_TIMEOUT = 10.0
SURFACE = (
    "You are talking with the user through dsh-tui, a text interface in their terminal. "
    "There is no browser or web page. Your replies are shown as Markdown in a monospaced window "
    "that may be only 80 columns wide, so keep tables narrow and give each code fence a language. "
    "Images and HTML in a reply are not rendered. The user sees a short summary of each tool call "
    "and has to open it to see the output, so say in your reply what they need to know."
)


class LocalHost:
    def __init__(
        self,
        launcher: Launcher,
        spawned: Spawned | None = None,
        on_secret: Callable[[str], None] | None = None,
    ) -> None:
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
            spawned, self._spawned = self._spawned or self._launcher.spawn(), None
            self.process = await Process.adopt(spawned)
            self.starts += 1
        # aiohttp takes a fifth of a second to import: spend it while DSH boots, off the event loop.
        await asyncio.to_thread(importlib.import_module, "dsh_tui.runtime.connection")
        from dsh_tui.runtime.connection import Connection

        zone = await asyncio.to_thread(_time_zone)
        address = await self.process.ready()
        if self._on_secret:
            self._on_secret(address.token)
        await self.bridge.describe_surface(SURFACE)
        return Api(await Connection.open(address), zone)

    async def untested_version(self) -> str | None:
        """The version of a build that the user picked, unless it is the one we test against."""
        if self._launcher.binary is None:
            return None
        pipe, null = asyncio.subprocess.PIPE, asyncio.subprocess.DEVNULL
        child = await asyncio.create_subprocess_exec(
            self._launcher.binary,
            "--version",
            env=self._launcher.environment,
            stdin=null,
            stdout=pipe,
            stderr=null,
        )
        try:
            output, _ = await asyncio.wait_for(child.communicate(), VERSION_TIMEOUT)
        except TimeoutError:
            output = b""
        finally:
            if child.returncode is None:
                child.kill()
                await child.wait()
        version = output.decode(errors="replace").strip()
        return None if version == TESTED_VERSION else version or "?"

    async def close(self) -> None:
        if self._spawned is not None:
            self.process, self._spawned = await Process.adopt(self._spawned), None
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
