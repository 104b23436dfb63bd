"""Finding, starting and stopping this home's background host."""

import asyncio
import contextlib
import json
import os
import socket
import subprocess
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from dsh_tui.background.place import DETACHED, HOME_HOST, Place, detached_names
from dsh_tui.config.paths import make_private
from dsh_tui.control.session.targets import has_id_prefix
from dsh_tui.programs import python
from dsh_tui.runtime.backend import LocalBackend
from dsh_tui.runtime.bridge import Bridge
from dsh_tui.runtime.errors import Disconnected, DshError, StartFailed
from dsh_tui.runtime.launch import dsh_home
from dsh_tui.runtime.values import Wire, read

if TYPE_CHECKING:
    from dsh_tui.rules.store import SessionRules

_START_SECONDS = 150
_ANSWER_SECONDS = 10
_END_SECONDS = 20
_CALL_SECONDS = 10


class About(Wire, frozen=True):
    version: int
    program: str
    pid: int
    url: str
    token: str
    instance: str
    running: tuple[str, ...] = ()
    """Subagents too."""
    open: tuple[str, ...] = ()
    waiting: tuple[str, ...] = ()
    """For the person."""
    is_detached: bool = False

    def has(self, session_id: str) -> bool:
        return any(has_id_prefix(one, session_id) for one in self.open)


class Handover(Wire, frozen=True):
    """A window's DSH, for a host that takes it over."""

    name: str
    pid: int
    bridge: int
    output: int
    """Both are inherited descriptors."""
    url: str
    token: str
    directory: str
    sessions: tuple[str, ...]
    rules: dict[str, list[tuple[str, str]]]
    """Those that hold for one session only, and so are in no file."""


class Stopping(Wire, frozen=True):
    running: tuple[str, ...] = ()
    """The sessions that keep it from stopping."""
    unsent: tuple[str, ...] = ()


class Background:
    def __init__(
        self, environment: Mapping[str, str], binary: Path | None = None, name: str = HOME_HOST
    ) -> None:
        self._environment = environment
        self._binary = binary
        self.place = Place.of(environment, name)

    def every(self) -> list["Background"]:
        """The home's own, and those that have taken over a window's DSH. Any may be gone."""
        return [
            Background(self._environment, self._binary, name)
            for name in (HOME_HOST, *detached_names(self._environment))
        ]

    async def statuses(self) -> dict["Background", About]:
        """Of every one that answers."""

        async def ask(host: Background) -> None:
            with contextlib.suppress(DshError):
                if about := await host.status():
                    found[host] = about

        hosts = self.every()
        found: dict[Background, About] = {}
        await asyncio.gather(*map(ask, hosts))
        return {host: found[host] for host in hosts if host in found}

    async def holding(self, session_id: str) -> "Background":
        """The host that has it open, or without an id one that is at work. Else the home's own."""
        statuses = await self.statuses() if detached_names(self._environment) else {}
        for host, about in statuses.items():
            if about.has(session_id) if session_id else about.running:
                return host
        return Background(self._environment, self._binary)

    async def take_over(
        self, backend: LocalBackend, directory: Path, sessions: Sequence[str], rules: "SessionRules"
    ) -> None:
        """A new host gets that DSH as it is, so that nothing in it is interrupted. Raises DshError."""
        process = backend.process
        if process is None or backend.address is None:
            raise Disconnected("DSH is not running")
        name = f"{DETACHED}{uuid.uuid4().hex[:8]}"
        descriptors = await process.bridge.give_up(_CALL_SECONDS), process.output_descriptor
        address = backend.address
        handover = Handover(
            name,
            process.pid,
            *descriptors,
            address.url,
            address.token,
            str(directory),
            tuple(sessions),
            rules,
        )
        if said := await self._spawn(handover):
            raise StartFailed(said)
        process.disown()
        backend.process = None

    def dial(self) -> socket.socket | None:
        """None if there is no host. Raises StartFailed."""
        try:
            make_private(self.place.socket.parent)
        except OSError as error:
            raise StartFailed(f"{error.filename}: {error.strerror}") from error
        line = socket.socket(socket.AF_UNIX)
        line.setblocking(False)
        if line.connect_ex(str(self.place.socket)):
            line.close()
            return None
        return line

    async def start(self) -> socket.socket:
        """Unless it runs already."""
        from filelock import AsyncFileLock

        if line := self.dial():
            return line
        try:
            async with AsyncFileLock(self.place.start_lock, timeout=_START_SECONDS, mode=0o600):
                if line := self.dial():
                    return line
                said = await self._spawn()
        except OSError as error:
            raise StartFailed(str(error)) from error
        if (line := self.dial()) is None:
            raise StartFailed(said)
        return line

    async def status(self) -> About | None:
        """Raises DshError if it hangs."""
        return None if (found := await self._ask("status")) is None else read(found, About)

    async def stop(self, *, force: bool) -> Stopping:
        from filelock import AsyncFileLock, Timeout

        answer = Stopping()
        try:
            if (answer := read(await self._ask("stop", force=force) or {}, Stopping)).running:
                return answer
        except Disconnected:
            if not force:
                raise
            await asyncio.to_thread(self._kill)
        try:
            async with AsyncFileLock(self.place.life_lock, timeout=_END_SECONDS, mode=0o600):
                for stale in (self.place.record, self.place.socket):
                    stale.unlink(missing_ok=True)
        except Timeout as error:
            if not (force and await asyncio.to_thread(self._kill)):
                raise Disconnected("the background host did not end") from error
        return answer

    async def _ask(self, method: str, **params: object) -> object:
        if (line := self.dial()) is None:
            return None
        with contextlib.closing(await Bridge.over(line)) as bridge:
            try:
                return await asyncio.wait_for(bridge.call(method, lambda _: None, **params), _ANSWER_SECONDS)
            except TimeoutError as error:
                raise Disconnected("the background host does not answer") from error

    def _kill(self) -> bool:
        """Only a process that has our lock open, as the id may be another's by now."""
        import psutil

        with contextlib.suppress(OSError, ValueError, KeyError, psutil.Error):
            process = psutil.Process(json.loads(self.place.record.read_bytes())["pid"])
            if os.path.realpath(self.place.life_lock) in [one.path for one in process.open_files()]:
                process.kill()
                return True
        return False

    async def _spawn(self, handover: Handover | None = None) -> str:
        """Returns why it has failed, if it has."""
        # It outlives our directory, so no path of its may be relative.
        environment = {
            **self._environment,
            "DSH_HOME": str(dsh_home(self._environment).expanduser().absolute()),
        }
        command = python(
            "-m", "dsh_tui.background", str(self._binary or ""), "--take-over" if handover else ""
        )
        null = subprocess.DEVNULL
        ours, theirs = socket.socketpair()
        with theirs:
            # Through a shell that exits, so that it is nobody's child.
            starter = await asyncio.create_subprocess_exec(
                "/bin/sh",
                "-c",
                '"$@" &',
                "sh",
                *command,
                env=environment,
                cwd="/",
                stdin=null,
                stdout=theirs.fileno(),
                stderr=null,
                pass_fds=(handover.bridge, handover.output) if handover else (),
                start_new_session=True,
            )
        await starter.wait()
        reader, writer = await asyncio.open_connection(sock=ours)
        with contextlib.closing(writer):
            if handover:
                # Not as an argument, which every user of the machine could read.
                writer.write(msgspec.json.encode(handover) + b"\n")
            said = await reader.readline()
            return said.decode(errors="replace").strip() if said else "the background host ended at once"
