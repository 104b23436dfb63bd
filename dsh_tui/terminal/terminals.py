"""A window's terminals. The tab strip and the agent's tools both work through this."""

import asyncio
import contextlib
import errno
import itertools
import os
import re
import signal
from collections.abc import AsyncIterator, Callable, Collection, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from dsh_tui.config.files import Explained, Problem
from dsh_tui.config.settings import Settings
from dsh_tui.config.worktrees import variables_at
from dsh_tui.programs import find_program
from dsh_tui.signals import Signal
from dsh_tui.terminal.program import Listener, Program, invocation
from dsh_tui.terminal.terminal import Owner, Recipe, Terminal
from dsh_tui.terminal.tmux_server import KeptSession, TmuxServer

MOST_EXITED = 16
_LONGEST_KEPT_COMMAND = 8000
"""Bytes. tmux takes 16 KB for everything."""
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,31}")


class NotOpened(Explained):
    pass


def signal_name(code: int) -> str:
    """For a negative exit code."""
    return next((one.name for one in signal.Signals if one == -code), str(-code))


def _check_name(recipe: Recipe) -> None:
    if recipe.persist and not _NAME.fullmatch(recipe.persist):
        raise NotOpened("terminal.bad_name")


class Terminals:
    def __init__(
        self,
        environment: Mapping[str, str],
        tmux_server: TmuxServer | None,
        explain: Callable[[Problem], str],
        start_on_host: Callable[[Recipe, Listener], Program],
    ) -> None:
        self._explain = explain
        self._start_on_host = start_on_host
        self._environment = environment
        self._tmux_server = tmux_server
        self._numbers = itertools.count(1)
        self._ending: set[asyncio.Task[None]] = set()
        self._close_when_left: set[Terminal] = set()
        self._watched: Terminal | None = None
        self.all: list[Terminal] = []
        self.size = 80, 24
        """For a new one."""
        self.colours = "#ffffff", "#000000"
        self.changed = Signal[[Terminal]]()
        self.kept_ended = Signal[[Terminal]]()
        self.withheld: Collection[str] = ()
        """Variables that the agent's terminals do not get."""
        self.settings: Callable[[], Settings] = Settings
        self.project = ""
        """A kept one returns with a window of that directory."""
        self.id_prefix = "t"

    def __iter__(self) -> Iterator[Terminal]:
        return iter(self.all)

    @property
    def live(self) -> list[Terminal]:
        return [one for one in self.all if not one.has_ended]

    def watch(self, terminal: Terminal | None) -> None:
        """The one that the person is at."""
        left = self._watched
        self._watched = terminal
        if left is not None and left is not terminal and left in self._close_when_left:
            self.close(left)

    async def open(self, recipe: Recipe) -> Terminal:
        """A name that is kept already gives that terminal. Without tmux, the recipe loses its name."""
        if not recipe.persist or recipe.host or self._tmux_server is None:
            return self.start(recipe)
        _check_name(recipe)
        async with self._turn_at_tmux(self._tmux_server) as sessions:
            kept = next((one for one in sessions if one.name == recipe.persist), None)
            terminal = self.kept_as(recipe) or (self._attach(kept) if kept else self.start(recipe))
            await terminal.program.connected()
            return terminal

    async def reattach(self) -> None:
        """Those of this project that no other window has. An earlier release noted no project."""
        if self._tmux_server is not None and self._tmux_server.socket.exists():
            async with self._turn_at_tmux(self._tmux_server) as sessions:
                for kept in sessions:
                    if not kept.is_attached and kept.remembered["project"] in ("", self.project):
                        await self._attach(kept).program.connected()

    async def kept_elsewhere(self) -> list[KeptSession]:
        """Those of this machine that have no tab here."""
        sessions = await self._tmux_server.sessions() if self._tmux_server else []
        return [one for one in sessions if not self.kept_as(Recipe(Path(), persist=one.name))]

    def show_hosted(
        self, id: str, recipe: Recipe, name: str, start: Callable[[Listener], Program]
    ) -> Terminal:
        terminal = Terminal(id, recipe, name, self.size, start, self._explain)
        terminal.is_hosted = True
        return self._add(terminal)

    def start(self, recipe: Recipe, *, attach: bool = False) -> Terminal:
        _check_name(recipe)
        if recipe.host and (terminal := self.kept_as(recipe)):
            return terminal
        self._check_room()
        settings = self.settings()
        recipe = replace(recipe, term=settings.terminal_type)
        if recipe.host:
            name = recipe.command or recipe.host
            return self._add(
                Terminal(
                    f"{self.id_prefix}{next(self._numbers)}",
                    recipe,
                    name,
                    self.size,
                    self._remote(recipe),
                    self._explain,
                )
            )
        if not os.path.isdir(recipe.directory):
            raise NotOpened("exit.no_directory", path=recipe.directory)
        withheld = self.withheld if recipe.owner is Owner.AGENT or recipe.persist else ()
        environment = {name: value for name, value in self._environment.items() if name not in withheld}
        environment |= variables_at(recipe.directory)
        if shell := settings.terminal_shell:
            if (found := find_program(os.path.expanduser(shell), environment)) is None:  # noqa: PTH111
                raise NotOpened("terminal.no_shell", name=shell)
            environment["SHELL"] = found
        run = invocation(recipe.command, environment, term=recipe.term)

        def program(listener: Listener) -> Program:
            from dsh_tui.terminal.local import LocalProgram
            from dsh_tui.terminal.tmux_client import kept_program

            rest = recipe.directory, environment, self.size, listener
            return (
                kept_program(tmux, recipe.persist, None if attach else run, *rest)
                if tmux
                else LocalProgram(run, *rest)
            )

        try:
            tmux = self._tmux_server.command() if recipe.persist and self._tmux_server else None
            if not os.access(recipe.directory, os.X_OK):
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(recipe.directory))
            if tmux and len(os.fsencode(recipe.command)) > _LONGEST_KEPT_COMMAND:
                raise OSError(errno.E2BIG, os.strerror(errno.E2BIG))
            if b"\0" in os.fsencode(recipe.command):
                raise ValueError("embedded null byte")
            terminal = Terminal(
                f"{self.id_prefix}{next(self._numbers)}",
                recipe if tmux else replace(recipe, persist=""),
                recipe.command or Path(run.argv[0]).name,
                self.size,
                program,
                self._explain,
            )
        except (OSError, ValueError) as error:
            raise NotOpened("terminal.failed", cause=error) from error
        terminal.is_integrated = run.is_integrated and not attach
        terminal.program.remember("owner", recipe.owner)
        terminal.program.remember("command", recipe.command)
        if not attach:
            terminal.program.remember("project", self.project)
        return self._add(terminal)

    def reconnect(self, terminal: Terminal, *, only_attaches: bool = False) -> None:
        """In the same tab, and in the directory that it was in."""
        if self.kept_as(terminal.recipe):
            raise NotOpened("terminal.open_already", name=terminal.recipe.persist)
        self._check_room()
        directory = Path(terminal.directory)
        terminal.recipe = replace(terminal.recipe, only_attaches=only_attaches)
        terminal.run(
            self._remote(
                terminal.recipe if terminal.recipe.command else replace(terminal.recipe, directory=directory)
            )
        )
        terminal.announce()

    def _remote(self, recipe: Recipe) -> Callable[[Listener], Program]:
        return partial(self._start_on_host, recipe)

    def kept_as(self, recipe: Recipe) -> Terminal | None:
        same = (
            one for one in self.live if (one.recipe.host, one.recipe.persist) == (recipe.host, recipe.persist)
        )
        return next(same, None) if recipe.persist else None

    def _check_room(self) -> None:
        if len(self.live) >= (limit := self.settings().most_terminals):
            raise NotOpened("terminal.too_many", limit=limit)

    def _add(self, terminal: Terminal) -> Terminal:
        terminal.emulator.colours = self.colours
        terminal.changed.subscribe(lambda: self._changed(terminal))
        self.all.append(terminal)
        self.changed.emit(terminal)
        return terminal

    def rename(self, terminal: Terminal, label: str) -> None:
        terminal.label = label
        terminal.program.remember("label", label)
        terminal.announce()

    def hide(self, terminal: Terminal, hidden: bool) -> None:
        terminal.is_hidden = hidden
        terminal.program.remember("hidden", "yes" if hidden else "")
        terminal.announce()

    def take_over(self, old: Terminal, new: Terminal) -> None:
        """In its place among the tabs, with its name and whether the agent sees it."""
        self.all.remove(new)
        self.all.insert(self.all.index(old), new)
        self.hide(new, old.is_hidden)
        self.rename(new, old.label)
        self.close(old)

    def close(self, terminal: Terminal, *, detach: bool = False) -> None:
        if terminal in self.all:
            self.all.remove(terminal)
            self._close_when_left.discard(terminal)
            if terminal.recipe.persist and not (detach or terminal.lost):
                self.kept_ended.emit(terminal)
            self._ending.add(task := asyncio.create_task(terminal.end(detach=detach)))
            task.add_done_callback(self._ending.discard)
            self.changed.emit(terminal)

    def close_unless_watched(self, terminal: Terminal) -> bool:
        """False if it stays until the person leaves it."""
        if terminal is self._watched:
            self._close_when_left.add(terminal)
        else:
            self.close(terminal)
        return terminal is not self._watched

    async def shut_down(self) -> None:
        for terminal in list(self.all):
            self.close(terminal, detach=terminal not in self._close_when_left)
        await asyncio.gather(*self._ending)

    @contextlib.asynccontextmanager
    async def _turn_at_tmux(self, tmux_server: TmuxServer) -> AsyncIterator[list[KeptSession]]:
        """tmux 3.3 crashes, with all its sessions, if one client comes or goes while another connects."""
        try:
            async with tmux_server.lock():
                if self._ending:
                    await asyncio.wait(self._ending)
                yield await tmux_server.sessions()
        except OSError as error:
            raise NotOpened("terminal.failed", cause=error) from error

    def _attach(self, kept: KeptSession) -> Terminal:
        known = kept.remembered
        directory = Path(kept.directory if os.path.isdir(kept.directory) else "/")
        owner = Owner.AGENT if known["owner"] == Owner.AGENT else Owner.USER
        terminal = self.start(Recipe(directory, known["command"], owner, kept.name), attach=True)
        terminal.label = known["label"]
        terminal.is_hidden = bool(known["hidden"])
        terminal.announce()
        return terminal

    def _changed(self, terminal: Terminal) -> None:
        if terminal.has_ended:
            for old in [one for one in self.all if one.has_ended and one not in (terminal, self._watched)]:
                if len(self.all) - len(self.live) > MOST_EXITED:
                    self.close(old)
        self.changed.emit(terminal)
