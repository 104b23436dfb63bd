"""Handing our tools to DSH, and keeping what the agent is told of the terminals up to date."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING

from dsh_tui.control.window import Window
from dsh_tui.runtime.host import LocalHost
from dsh_tui.terminal.terminals import Terminals

if TYPE_CHECKING:
    from dsh_tui.tools.toolbox import Toolbox


class AgentTools:
    def __init__(self, window: Window, host: LocalHost, terminals: Terminals) -> None:
        self._window, self._host, self._terminals = window, host, terminals
        self._toolbox: Toolbox | None = None
        self._context: Callable[[], str] = str
        self._told = ""

    async def offer(self) -> None:
        """On each connection, as it may be to a new DSH."""
        if self._toolbox is None:
            self._toolbox, self._context = await asyncio.to_thread(self._load)
        self._told = ""
        self.update()
        await self._host.bridge.add_tools(self._toolbox.describe(), self._toolbox.serve)

    def update(self) -> None:
        if self._host.process is not None and (context := self._context()) != self._told:
            self._told = context
            self._host.bridge.set_context(context)

    def grant_for(self, session_id: str, call_id: str) -> Callable[[], None] | None:
        return self._toolbox.grant_for(session_id, call_id) if self._toolbox else None

    def _load(self) -> tuple["Toolbox", Callable[[], str]]:
        from dsh_tui.tools.toolbox import Toolbox
        from dsh_tui.tools.tty import TtyTools

        tty = TtyTools(self._terminals, self._window.words, self._window.secrets)
        return Toolbox(tty.tools(), self._window.secrets.mask), tty.context
