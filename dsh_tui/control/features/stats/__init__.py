"""The figures of the machine that a terminal is on."""

from dsh_tui.control.core.actions import Action, Actions
from dsh_tui.control.core.key_owner import EVERYWHERE
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.stats.sampling import Sampling, StatsPage
from dsh_tui.control.machines.remotes import Remotes
from dsh_tui.control.machines.tabs import TerminalTabs
from dsh_tui.control.pages.page import Pages


def register(
    *, services: Services, actions: Actions, pages: Pages, tabs: TerminalTabs, remotes: Remotes
) -> dict[str, object]:
    def show() -> None:
        pages.open(StatsPage(tabs.current.recipe.host if tabs.current else ""))

    def show_host(name: str) -> None:
        async def connect() -> None:
            await remotes.load()
            await remotes.dial(name, True)
            pages.open(StatsPage(name))

        services.flash(services.words("tabs.connecting"))
        services.start(connect())

    actions.add(Action("tab.stats", show, lambda: tabs.current, ("top",), show_host, scope=EVERYWHERE))
    return {"sampling": Sampling(remotes, pages)}
