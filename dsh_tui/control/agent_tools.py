"""Handing our tools to DSH, and keeping them and what the agent is told of the terminals up to date."""

import asyncio
import contextlib
from collections.abc import Callable
from typing import TYPE_CHECKING

from dsh_tui.control.remotes import Remotes
from dsh_tui.control.window import Window
from dsh_tui.runtime.errors import Disconnected
from dsh_tui.runtime.host import LocalHost
from dsh_tui.terminal.terminals import Terminals

if TYPE_CHECKING:
    from dsh_tui.tools.toolbox import Intent, Toolbox


class AgentTools:
    def __init__(self, window: Window, host: LocalHost, terminals: Terminals, remotes: Remotes) -> None:
        self._window, self._host, self._terminals, self._remotes = window, host, terminals, remotes
        self._toolbox: Toolbox | None = None
        self._context: Callable[[], str] = str
        self._told = ""
        self._offered_for: object = None

    async def offer(self) -> None:
        """On each connection, as it may be to a new DSH."""
        if self._toolbox is None:
            await self._remotes.load()
            self._toolbox, self._context = await asyncio.to_thread(self._load)
            self._remotes.machines.on_listing.append(lambda: self._window.start(self._follow()))
        self._told, self._offered_for = "", None
        self.update()
        await self.refresh()

    async def refresh(self) -> None:
        """Before a prompt, as the person may have added a host for it."""
        await self._remotes.machines.refresh()
        await self._hand_over()

    def update(self) -> None:
        if self._host.process is not None and (context := self._context()) != self._told:
            self._told = context
            self._host.bridge.set_context(context)

    async def asked_about(self, session_id: str, call_id: str) -> "Intent | None":
        return self._toolbox.asked_about(session_id, call_id) if self._toolbox else None

    async def _follow(self) -> None:
        with contextlib.suppress(Disconnected):
            await self._hand_over()

    async def _hand_over(self) -> None:
        listing = self._remotes.machines.listing
        if self._toolbox is not None and listing != self._offered_for:
            await self._host.bridge.withhold(self._remotes.machines.secret_variables)
            await self._host.bridge.set_tools(self._toolbox.describe(), self._toolbox.serve)
            self._offered_for = listing

    def _load(self) -> tuple["Toolbox", Callable[[], str]]:
        from dsh_tui.tools.every import every_tool
        from dsh_tui.tools.reach import Reach
        from dsh_tui.tools.toolbox import Toolbox
        from dsh_tui.tools.tty import TtyTools

        words, secrets, machines = self._window.words, self._window.secrets, self._remotes.machines
        reach = Reach(machines, self._remotes.asker)
        tty = TtyTools(self._terminals, words, secrets, reach)
        tools = [*tty.tools(), *every_tool(reach, self._remotes.fleet, words, secrets)]
        return Toolbox(tools, words, secrets.mask, self._remotes.fleet.refresh), tty.context
