"""Kept terminals: bringing a project's back, finding the others, and reconnecting those on a host."""

import asyncio
import contextlib
import os
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from dsh_tui.config.paths import replace_file
from dsh_tui.control.core.services import Services
from dsh_tui.control.machines.remotes import Remotes
from dsh_tui.control.machines.tabs import TerminalTabs
from dsh_tui.document.entries import Level
from dsh_tui.terminal.terminal import Owner, Recipe, Terminal
from dsh_tui.terminal.terminals import NotOpened

RETRY_SECONDS = (1, 2, 4, 8, 15)


@dataclass(frozen=True, slots=True)
class Kept:
    host: str
    name: str
    directory: str
    project: str = ""
    owner: Owner = Owner.USER
    window: int = 0
    """The process that showed it last."""
    is_hidden: bool = False
    label: str = ""

    @property
    def recipe(self) -> Recipe:
        return Recipe(Path(self.directory), owner=self.owner, persist=self.name, host=self.host)


class _OnHosts(msgspec.Struct):
    """This machine's tmux knows its own, but a host's cannot be asked without dialling."""

    version: int = 1
    terminals: list[Kept] = []


class KeptTabs:
    def __init__(
        self, services: Services, tabs: TerminalTabs, remotes: Remotes, project: str, *, is_on: bool
    ) -> None:
        self._services = services
        self._terminals = tabs.terminals
        self._remotes = remotes
        self._file = services.paths.state / "kept-terminals.json"
        self._noted: dict[tuple[str, str], Kept | None] = {}
        self._retrying: set[Terminal] = set()
        self._terminals.project = project
        if is_on:
            services.painted.subscribe(lambda: services.start(self._bring_back()))
            self._terminals.kept_ended.subscribe(lambda terminal: self._note(terminal, None))
            self._terminals.changed.subscribe(self._changed)

    async def without_a_tab(self) -> list[Kept]:
        here = [Kept("", one.name, one.directory) for one in await self._terminals.kept_elsewhere()]
        return [*here, *(one for one in self._read() if not self._terminals.kept_as(one.recipe))]

    async def _bring_back(self) -> None:
        try:
            await self._terminals.reattach()
            for kept in self._read():
                if kept.project == self._terminals.project and not _is_another_window(kept.window):
                    await self._remotes.load()
                    self._terminals.start(replace(kept.recipe, only_attaches=True))
        except NotOpened as error:
            self._services.notify(self._services.words.explain(error.problem), Level.WARNING)

    def _changed(self, terminal: Terminal) -> None:
        recipe = terminal.recipe
        if not (recipe.host and recipe.persist) or terminal.is_hosted or terminal not in self._terminals.all:
            return
        if (key := (recipe.host, recipe.persist)) not in self._noted:
            self._restore(terminal, key)
        if terminal.lost and terminal.lost.message != "terminal.gone":
            if terminal not in self._retrying:
                self._retrying.add(terminal)
                self._services.start(self._reconnect(terminal))
        elif terminal.has_ended:
            self._note(terminal, None)
        elif not terminal.is_connecting:
            kept = Kept(*key, terminal.directory, self._terminals.project, recipe.owner, os.getpid())
            self._note(terminal, replace(kept, is_hidden=terminal.is_hidden, label=terminal.label))

    def _restore(self, terminal: Terminal, key: tuple[str, str]) -> None:
        """One that was hidden from the agent stays so."""
        self._noted[key] = known = next((one for one in self._read() if (one.host, one.name) == key), None)
        if known:
            terminal.is_hidden = known.is_hidden
            terminal.label = known.label

    async def _reconnect(self, terminal: Terminal) -> None:
        """It never prompts, and gives up where trying again might get the account locked."""
        from dsh_tui.remote.errors import Lasting, RemoteError
        from dsh_tui.remote.shell import RemoteProgram

        def is_due() -> bool:
            program = terminal.program
            may_come_back = isinstance(program, RemoteProgram) and program.may_come_back
            return bool(terminal.lost) and may_come_back and terminal in self._terminals.all

        failures = 0
        with contextlib.suppress(Lasting, NotOpened):
            while is_due():
                await asyncio.sleep(RETRY_SECONDS[min(failures, len(RETRY_SECONDS) - 1)])
                failures += 1
                try:
                    await self._remotes.machines.pool.connect(terminal.recipe.host, None)
                except Lasting:
                    raise
                except RemoteError:
                    continue
                if is_due():
                    self._terminals.reconnect(terminal, only_attaches=True)
                    await terminal.program.connected()
        self._retrying.discard(terminal)

    def _note(self, terminal: Terminal, kept: Kept | None) -> None:
        key = terminal.recipe.host, terminal.recipe.persist
        if key[0] and self._noted.get(key) != kept:
            self._noted[key] = kept
            others = [one for one in self._read() if (one.host, one.name) != key]
            # It is then only taken back by its name.
            with contextlib.suppress(OSError):
                self._file.parent.mkdir(parents=True, exist_ok=True)
                replace_file(
                    self._file, msgspec.json.encode(_OnHosts(terminals=[*others, *filter(None, [kept])]))
                )

    def _read(self) -> list[Kept]:
        with contextlib.suppress(OSError, msgspec.DecodeError):
            return msgspec.json.decode(self._file.read_bytes(), type=_OnHosts).terminals
        return []


def _is_another_window(pid: int) -> bool:
    import psutil

    with contextlib.suppress(psutil.Error):
        return pid != os.getpid() and any("dsh" in word for word in psutil.Process(pid).cmdline())
    return False
