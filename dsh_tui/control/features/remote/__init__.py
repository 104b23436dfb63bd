"""Other machines: SSH tabs, their files and tunnels, and the agent's tools for them."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.core.actions import Actions
from dsh_tui.control.core.services import Services, import_in_background
from dsh_tui.control.features.remote.copies import Copies
from dsh_tui.control.features.remote.drops import offer_upload
from dsh_tui.control.features.remote.hosts import HostCommands
from dsh_tui.control.machines.agent_tools import AgentTools
from dsh_tui.control.machines.remotes import Remotes
from dsh_tui.control.machines.tab_opener import TabOpener
from dsh_tui.control.machines.tabs import TerminalTabs
from dsh_tui.control.pages.page import Pages
from dsh_tui.control.window.leaving import Leaving
from dsh_tui.terminal.terminal import Terminal

if TYPE_CHECKING:
    from dsh_tui.tools.host_access import HostAccess
    from dsh_tui.tools.toolbox import ToolSet


def register_in_window(
    *,
    services: Services,
    tools: AgentTools,
    leaving: Leaving,
    remotes: Remotes,
    tabs: TerminalTabs,
    active_dialogs: Callable[[], Dialogs],
) -> dict[str, object]:
    def take_paste(terminal: Terminal, text: str) -> bool:
        return offer_upload(services, active_dialogs(), remotes, tabs, copies, terminal, text)

    async def load(access: "HostAccess") -> "ToolSet":
        await import_in_background("dsh_tui.control.features.remote.tools.all")
        from dsh_tui.control.features.remote.tools.all import remote_tools

        return remote_tools(access, services.words, services.secrets)

    tools.add(load)
    copies = Copies(services)
    leaving.add_concern(copies.what_would_stop)
    tabs.takes_paste = take_paste
    return {"copies": copies}


def register(
    *,
    services: Services,
    actions: Actions,
    current: CurrentSession,
    pages: Pages,
    dialogs: Dialogs,
    opener: TabOpener,
    remotes: Remotes,
    copies: Copies,
) -> None:
    actions.add(*HostCommands(services, actions, current, pages, dialogs, opener, remotes, copies).actions())
