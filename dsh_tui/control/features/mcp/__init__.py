"""/mcp, and the offer of a project's servers."""

import asyncio
import contextlib
import os
from typing import TYPE_CHECKING

from dsh_tui.config.paths import project_folders
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.actions import Action, Actions
from dsh_tui.control.core.interfaces import OuterTerminal
from dsh_tui.control.core.services import Services
from dsh_tui.control.machines.agent_tools import AgentTools
from dsh_tui.control.pages.page import Pages
from dsh_tui.control.session.log import Access
from dsh_tui.runtime.errors import DshError

if TYPE_CHECKING:
    from dsh_tui.control.features.mcp.servers import ServerList


def register_in_window() -> dict[str, object]:
    return {"offered": set()}


def register(
    *,
    services: Services,
    actions: Actions,
    connection: DshConnection,
    tools: AgentTools,
    current: CurrentSession,
    pages: Pages,
    dialogs: Dialogs,
    outer: OuterTerminal,
    offered: set[str],
) -> None:
    def servers() -> "ServerList":
        from dsh_tui.control.features.mcp.servers import ServerList

        return ServerList(services, connection, tools, current, pages, dialogs, outer)

    def has_any() -> bool:
        files = [
            services.paths.config / "mcp.toml",
            *(one / ".mcp.json" for one in project_folders(current.workspace)),
        ]
        return any(map(os.path.lexists, files))

    async def start() -> None:
        if not current.machine and await asyncio.to_thread(has_any):
            with contextlib.suppress(DshError):
                await servers().offer_and_start(offered)

    current.opened.subscribe(lambda log: log.access is Access.WRITABLE and services.start(start()))
    actions.add(Action("show.mcp", lambda: servers().show(), commands=("mcp",), waits_for_session=True))
