"""A window's other machines. They load after the first paint."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from dsh_tui.config.files import Problem
from dsh_tui.control.cards.logins import CardAsker
from dsh_tui.control.cards.queue import CardQueue
from dsh_tui.control.core.services import Services, import_in_background
from dsh_tui.document.entries import Level
from dsh_tui.signals import Signal

if TYPE_CHECKING:
    from dsh_tui.remote.connection import SshConnection
    from dsh_tui.remote.machines import Machines


class Remotes:
    def __init__(self, services: Services, cards: Callable[[], CardQueue]) -> None:
        """`cards` gives those of the chat that the person is at, for what a login asks."""
        self._services = services
        self._cards = cards
        self._told: tuple[Problem, ...] = ()
        self.is_loaded = False
        self.listed = Signal[[]]()
        """The saved hosts or tunnels have changed."""
        services.painted.subscribe(lambda: services.start(self.load()))
        services.at_close(self._close)

    @cached_property
    def machines(self) -> "Machines":
        from dsh_tui.remote.machines import Machines

        services = self._services
        machines = Machines(
            services.paths, services.environment, services.secrets, services.words.explain, services.changed
        )
        machines.listed.subscribe(self._report_problems)
        machines.listed.subscribe(self.listed.emit)
        self.is_loaded = True
        return machines

    async def load(self) -> None:
        await import_in_background("dsh_tui.remote.machines")
        await self.machines.refresh()

    def asker(self, is_awaited: Callable[[], object] = lambda: False) -> CardAsker:
        return CardAsker(self._services, self._cards(), is_awaited)

    async def dial(self, host: str, is_awaited: bool) -> "SshConnection":
        return await self.machines.pool.connect(host, self.asker(lambda: is_awaited))

    async def _close(self) -> None:
        if self.is_loaded:
            await self.machines.close()

    def _report_problems(self) -> None:
        told = [problem.message for problem in self._told]
        self._told = self.machines.listing.problems
        for problem in self._told:
            if problem.message not in told:
                self._services.notify(self._services.words.explain(problem), Level.WARNING)
