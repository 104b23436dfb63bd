"""A window's other machines. They load after the first paint."""

import asyncio
import importlib
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from dsh_tui.config.files import Problem
from dsh_tui.config.paths import Paths
from dsh_tui.control.copies import Copies
from dsh_tui.control.deck import Deck
from dsh_tui.control.logins import CardAsker
from dsh_tui.control.tabs import Tabs
from dsh_tui.control.window import Window
from dsh_tui.document.entries import Level
from dsh_tui.terminal.program import Listener, Program
from dsh_tui.terminal.terminal import Owner, Recipe

if TYPE_CHECKING:
    from dsh_tui.fleet.fleet import Fleet
    from dsh_tui.remote.machines import Machines


class Remotes:
    def __init__(
        self, window: Window, paths: Paths, environment: Mapping[str, str], deck: Deck, tabs: Tabs
    ) -> None:
        self._window, self._paths, self._environment = window, paths, environment
        self._deck, self._tabs = deck, tabs
        self._told: tuple[Problem, ...] = ()
        self.is_loaded = self.has_fleet = False
        self.on_fleet: Callable[[Fleet], None] = lambda _: None
        self.copies = Copies(window)
        tabs.terminals.on_host = self._program

    @cached_property
    def machines(self) -> "Machines":
        from dsh_tui.remote.machines import Machines

        window, self.is_loaded = self._window, True
        machines = Machines(
            self._paths, self._environment, window.secrets, window.words.explain, window.changed
        )
        machines.on_listing.append(self._listed)
        return machines

    @cached_property
    def fleet(self) -> "Fleet":
        from dsh_tui.fleet.fleet import Fleet

        fleet = Fleet(self.machines, self._window.changed)
        self.has_fleet = True
        self.on_fleet(fleet)
        return fleet

    async def load(self) -> None:
        await asyncio.to_thread(importlib.import_module, "dsh_tui.fleet.fleet")
        await self.fleet.refresh()

    def asker(self, is_awaited: Callable[[], object] = lambda: False) -> CardAsker:
        return CardAsker(self._window, self._deck, is_awaited)

    async def close(self) -> None:
        if self.has_fleet:
            await self.fleet.close()
        if self.is_loaded:
            await self.machines.close()

    def _listed(self) -> None:
        self._tabs.terminals.withheld = self.machines.secret_variables
        told, self._told = self._told, self.machines.listing.problems
        for problem in self._told:
            if problem.message not in [one.message for one in told]:
                self._window.notify(self._window.words.explain(problem), Level.WARNING)

    def _program(self, recipe: Recipe, listener: Listener) -> Program:
        from dsh_tui.remote.shell import RemoteProgram

        tabs, window = self._tabs, self._window

        def is_awaited() -> bool:
            program.drop_typed_ahead()
            return tabs.has_keys and tabs.current is not None and tabs.current.program is program

        def ready(is_integrated: bool, is_kept: bool) -> None:
            if recipe.persist and not is_kept and recipe.owner is Owner.USER:
                window.notify(text := window.words("remote.not_kept", host=recipe.host), Level.WARNING)
                window.flash(text)
            listener.on_ready(is_integrated, is_kept)

        program: RemoteProgram = RemoteProgram(
            lambda: self.machines.pool.connect(recipe.host, self.asker(is_awaited)),
            recipe,
            tabs.terminals.size,
            listener._replace(on_ready=ready),
        )
        return program
