"""The actions that open a page about other machines."""

from functools import cache

from dsh_tui.control.actions import Action
from dsh_tui.control.controller import Controller
from dsh_tui.control.pages import Page
from dsh_tui.view.look import Look


def remote_actions(control: Controller, look: Look) -> list[Action]:
    @cache
    def tunnels() -> Page:
        from dsh_tui.view.pages.tunnels import TunnelList

        return TunnelList(look, control)

    def show_tunnels() -> None:
        control.pages.open(tunnels())
        control.window.start(control.remotes.load())

    def show_stats() -> None:
        from dsh_tui.view.terminal.stats import StatsPage

        host = control.tabs.current.recipe.host if control.tabs.current else ""
        control.pages.open(StatsPage(look, control.remotes.machines.monitors, host))

    return [
        Action("host.tunnels", show_tunnels, commands=("tunnels",)),
        Action("tab.stats", show_stats, lambda: control.tabs.current, ("top",)),
    ]
