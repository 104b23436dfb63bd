"""Terminal tabs: opening, arranging and searching them, and the agent's tools for them."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.chat.side_questions import SideQuestions
from dsh_tui.control.core.actions import Actions
from dsh_tui.control.core.draft import Draft
from dsh_tui.control.core.interfaces import OuterTerminal
from dsh_tui.control.core.preferences import Preferences
from dsh_tui.control.core.services import Services, import_in_background
from dsh_tui.control.features.terminals.commands import TabCommands
from dsh_tui.control.features.terminals.explain import Explanations
from dsh_tui.control.features.terminals.search import TerminalSearch
from dsh_tui.control.machines.agent_tools import AgentTools
from dsh_tui.control.machines.tab_labels import latest_in
from dsh_tui.control.machines.tab_opener import TabOpener
from dsh_tui.control.machines.tabs import TerminalTabs
from dsh_tui.control.pages.page import Pages
from dsh_tui.sanitize import fenced
from dsh_tui.terminal.terminal import Terminal

if TYPE_CHECKING:
    from dsh_tui.tools.host_access import HostAccess
    from dsh_tui.tools.toolbox import ToolSet


def register_in_window(*, services: Services, tabs: TerminalTabs, tools: AgentTools) -> None:
    async def load(access: "HostAccess") -> "ToolSet":
        await import_in_background("dsh_tui.control.features.terminals.tools.tty")
        from dsh_tui.control.features.terminals.tools.tty import terminal_tools

        return terminal_tools(tabs.terminals, access, services.words, services.secrets)

    tools.add(load)
    tabs.listed.subscribe(tools.update_context)


def register(
    *,
    services: Services,
    actions: Actions,
    preferences: Preferences,
    current: CurrentSession,
    side_questions: SideQuestions,
    draft: Draft,
    pages: Pages,
    dialogs: Dialogs,
    tabs: TerminalTabs,
    opener: TabOpener,
    outer: OuterTerminal,
    selected_in: Callable[[Terminal], str],
) -> None:
    def to_chat(terminal: Terminal) -> None:
        text = fenced(services.secrets.mask(of_interest(terminal)))
        tabs.leave()
        draft.field.paste(f"\n{text}" if draft.field.before_caret else text)
        draft.field.type("\n")

    def select(terminal: Terminal) -> None:
        from dsh_tui.control.features.terminals.copy_mode import CopyMode

        tabs.focus(terminal)
        pages.open(CopyMode(services.words, pages, terminal, outer.copy))

    def of_interest(terminal: Terminal) -> str:
        return selected_in(terminal) or latest_in(terminal, services.words)

    actions.add(
        *TabCommands(services, actions, current, pages, dialogs, tabs, opener).actions(),
        Explanations(services, preferences, side_questions, pages, tabs).action(),
        tabs.action("search", lambda one: pages.open(TerminalSearch(services.words, one))),
        tabs.action("copy_mode", select),
        tabs.action("copy", lambda one: outer.copy(of_interest(one))),
        tabs.action("to_chat", to_chat),
    )
