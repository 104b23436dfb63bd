"""The figures of the machine that a terminal is on."""

from dsh_tui.control.core.actions import Action, Actions
from dsh_tui.control.core.key_owner import EVERYWHERE
from dsh_tui.control.features.stats.sampling import Sampling, StatsPage
from dsh_tui.control.machines.remotes import Remotes
from dsh_tui.control.machines.tabs import TerminalTabs
from dsh_tui.control.pages.page import Pages


def register(*, actions: Actions, pages: Pages, tabs: TerminalTabs, remotes: Remotes) -> dict[str, object]:
    def show() -> None:
        pages.open(StatsPage(tabs.current.recipe.host if tabs.current else ""))

    actions.add(Action("tab.stats", show, lambda: tabs.current, ("top",), scope=EVERYWHERE))
    return {"sampling": Sampling(remotes, pages)}
