"""Which machine is sampled: the one whose figures are on the screen, and no other."""

from dsh_tui.control.machines.remotes import Remotes
from dsh_tui.control.pages.page import Page, Pages
from dsh_tui.terminal.terminal import Terminal


class StatsPage(Page):
    kind = "stats"
    needs_dsh = False

    def __init__(self, host: str) -> None:
        super().__init__()
        self.host = host


class Sampling:
    def __init__(self, remotes: Remotes, pages: Pages) -> None:
        self._remotes = remotes
        self._pages = pages

    def follow(self, under: Terminal | None) -> None:
        """`under` is the terminal that has a bar of figures under it, if one has."""
        if not self._remotes.is_loaded:
            return
        monitors = self._remotes.machines.monitors
        if isinstance(page := self._pages.last, StatsPage):
            monitors.show(page.host, in_detail=True)
        else:
            monitors.show(under.recipe.host if under and is_up(under) else None)


def is_up(terminal: Terminal) -> bool:
    return not (terminal.is_connecting or terminal.lost)
