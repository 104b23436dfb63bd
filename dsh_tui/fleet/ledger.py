"""What this machine remembers of the fleet, for all windows: grants, hosts in use, and messages owed."""

import asyncio
import time
from collections.abc import Callable
from pathlib import Path

import msgspec
from msgspec import Struct

from dsh_tui.config.files import FORMAT_VERSION, Explained, Problem, problem
from dsh_tui.config.paths import replace_file

GRANT_SECONDS = 7 * 86_400
USED_SECONDS = 14 * 86_400
"""How long a host stays on the board after its last use."""
_OWED_SECONDS = 365 * 86_400
_LAUNCHED_SECONDS = 90 * 86_400


class Grant(Struct, frozen=True):
    action: str
    host: str
    workdir: str
    account: str
    """Where the host's name led. It does not follow the name elsewhere."""
    until: float

    @property
    def scope(self) -> tuple[str, ...]:
        return self.action, self.host, self.workdir, self.account


class Watch(Struct, frozen=True):
    """A session that is to be told of a job's end."""

    host: str
    job_id: str
    session_id: str
    since: float


class Launched(Struct, frozen=True):
    """A session's job that has not been seen to end."""

    host: str
    job_id: str
    name: str
    session_id: str
    since: float


class Entries(Struct):
    version: int = FORMAT_VERSION
    grants: list[Grant] = []
    used: dict[str, float] = {}
    running: dict[str, list[str]] = {}
    watches: list[Watch] = []
    launched: list[Launched] = []


class Ledger:
    def __init__(self, path: Path, on_change: Callable[[], None]) -> None:
        self._path = path
        self._on_change = on_change
        self._turn = asyncio.Lock()
        self.entries = Entries()
        self.problem: Problem | None = None
        """While the file cannot be read, nothing is granted and it is not written."""

    @property
    def grants(self) -> list[Grant]:
        return [one for one in self.entries.grants if one.until > time.time()]

    def allows(self, action: str, host: str, workdir: str, account: str) -> bool:
        return any(one.scope == (action, host, workdir, account) for one in self.grants)

    async def reload(self) -> None:
        async with self._turn:
            try:
                self._take(await asyncio.to_thread(self._read), None)
            except Explained as error:
                self._take(Entries(), error.problem)

    async def grant(self, action: str, host: str, workdir: str, account: str) -> None:
        new = Grant(action, host, workdir, account, time.time() + GRANT_SECONDS)

        def add(entries: Entries) -> None:
            entries.grants = [*(one for one in entries.grants if one.scope != new.scope), new]

        await self.edit(add)

    async def revoke(self, which: Callable[[Grant], bool]) -> list[Grant]:
        gone: list[Grant] = []

        def remove(entries: Entries) -> None:
            gone.extend(filter(which, entries.grants))
            entries.grants = [one for one in entries.grants if one not in gone]

        await self.edit(remove)
        return gone

    async def edit(self, change: Callable[[Entries], object]) -> None:
        """Raises Explained."""
        async with self._turn:
            self._take(await asyncio.to_thread(self._edit, change), None)

    def _take(self, entries: Entries, trouble: Problem | None) -> None:
        if (entries, trouble) != (self.entries, self.problem):
            self.entries = entries
            self.problem = trouble
            self._on_change()

    def _read(self) -> Entries:
        try:
            entries = msgspec.json.decode(self._path.read_bytes(), type=Entries)
        except FileNotFoundError:
            return Entries()
        except OSError as error:
            raise self._failure("file.unreadable", cause=error.strerror) from error
        except ValueError as error:
            raise self._failure("file.unreadable", cause=str(error)) from error
        if entries.version != FORMAT_VERSION:
            raise self._failure("file.version", version=entries.version)
        return entries

    def _edit(self, change: Callable[[Entries], object]) -> Entries:
        from filelock import FileLock

        from dsh_tui.config.saving import LOCK_TIMEOUT

        try:
            with FileLock(self._path.with_suffix(".lock"), timeout=LOCK_TIMEOUT):
                entries = self._read()
                now = time.time()
                entries.grants = [one for one in entries.grants if one.until > now]
                entries.used = {host: at for host, at in entries.used.items() if at > now - USED_SECONDS}
                entries.watches = [one for one in entries.watches if one.since > now - _OWED_SECONDS]
                entries.launched = [one for one in entries.launched if one.since > now - _LAUNCHED_SECONDS]
                change(entries)
                replace_file(self._path, msgspec.json.format(msgspec.json.encode(entries)))
        except OSError as error:
            raise self._failure("fleet.not_saved", cause=error.strerror or error) from error
        return entries

    def _failure(self, message: str, **values: object) -> Explained:
        return Explained(message, **problem(message, self._path, **values).values)
