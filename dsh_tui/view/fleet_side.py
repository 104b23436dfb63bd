"""Where the fleet's panel stands: beside the transcript if there is room, and else in its place."""

from typing import TYPE_CHECKING

from dsh_tui.control.actions import Action
from dsh_tui.control.controller import Controller
from dsh_tui.view.look import Look
from dsh_tui.view.text.rows import Row
from dsh_tui.view.widgets.pane import Pane
from dsh_tui.view.widgets.rows import RowView, Touched

if TYPE_CHECKING:
    from dsh_tui.control.fleet_panel import FleetPanel
    from dsh_tui.view.pages.fleet import FleetView

_BESIDE_FROM, _NARROWEST, _WIDEST = 110, 48, 64
_AGE_SECONDS = 1.0


class FleetSide(RowView):
    def __init__(self, control: Controller, look: Look, pane: Pane) -> None:
        super().__init__(look, "fleet")
        self._control, self._pane, self.display = control, pane, False
        self._shown: tuple[FleetPanel, FleetView] | None = None

    def action(self) -> Action:
        return Action("show.fleet", self.open, commands=("fleet",))

    def open(self, job_id: str = "") -> None:
        from dsh_tui.control.fleet_panel import FleetPanel
        from dsh_tui.view.pages.fleet import FleetView

        if self._shown is None:
            self._shown = (panel := FleetPanel(self._control)), FleetView(panel, self.look)
            self._control.window.start(self._control.remotes.load())
        self._shown[0].open(job_id)

    def place(self, width: int) -> int:
        """Returns the width that is left for the transcript."""
        own = 0
        if self._shown:
            panel, last = self._shown[0], self._control.pages.last
            panel.is_beside = width >= _BESIDE_FROM and not self._control.preferences.is_regular
            if panel.is_wanted and panel.is_beside and last in (None, panel):
                own = self.styles.width = max(_NARROWEST, min(_WIDEST, width // 3))
        self.display = bool(own)
        return width - own

    @property
    def has_the_pane(self) -> bool:
        return self._shown is not None and not self.display and self._control.pages.last is self._shown[0]

    def draw(self) -> float | None:
        """Returns the seconds until its ages are out of date."""
        if self._shown is None or not (self.display or self.has_the_pane):
            return None
        (panel, view), (width, height) = self._shown, (self if self.display else self._pane).size
        self._control.fleet_news.has_unseen_failure = False
        rows = view.rows(width - self.display, height, has_keys=self._control.pages.last is panel)
        if self.display:
            edge = [("│", self.look.palette.border)]
            self.paint([row.indented(edge) for row in (*rows, *[Row()] * (height - len(rows)))])
        else:
            self._pane.show_rows(rows)
        return _AGE_SECONDS if self._control.remotes.fleet.board.hosts else None

    def wheel(self, rows: int) -> None:
        if self._shown:
            self._shown[0].move(1 if rows > 0 else -1)

    def on_resize(self) -> None:
        self.post_message(Touched())
