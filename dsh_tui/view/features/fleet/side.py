"""Where the fleet's panel stands: beside the transcript if there is room, and else in its place."""

from typing import TYPE_CHECKING

from dsh_tui.control.pages.page import Pages
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.widgets.pane import Pane
from dsh_tui.view.pages.view import PageView

if TYPE_CHECKING:
    from dsh_tui.control.features.fleet.panel import FleetPanel
    from dsh_tui.view.features.fleet.rows import FleetRows

_BESIDE_FROM = 110
_NARROWEST = 48
_WIDEST = 64
_AGE_SECONDS = 1.0


class FleetPageView(PageView["FleetPanel"]):
    def __init__(self, page: "FleetPanel", context: RenderContext, pages: Pages, rows: "FleetRows") -> None:
        super().__init__(page, context)
        self._pages = pages
        self._rows = rows

    @property
    def covers_transcript(self) -> bool:
        return not self.page.is_beside

    def draw(self, pane: Pane) -> None:
        pane.show_rows(self._rows.rows(*pane.size, has_keys=self._pages.last is self.page))


class FleetSide:
    """It stays after its page has given the keys back."""

    is_on_the_left = False
    shows_todos = False

    def __init__(self, pages: Pages, context: RenderContext, *, can_stand_beside: bool) -> None:
        self._pages = pages
        self._context = context
        self._can_stand_beside = can_stand_beside
        self._panel: FleetPanel | None = None
        self._rows: FleetRows | None = None
        self._width = 0

    @property
    def ages_in(self) -> float | None:
        return _AGE_SECONDS if self._panel and self._is_in_view and self._panel.fleet.board.hosts else None

    def page_view(self, panel: "FleetPanel", context: RenderContext) -> FleetPageView:
        from dsh_tui.view.features.fleet.rows import FleetRows

        self._panel = panel
        self._rows = self._rows or FleetRows(panel, context)
        return FleetPageView(panel, context, self._pages, self._rows)

    def place(self, width: int) -> int:
        self._width = 0
        if panel := self._panel:
            panel.is_beside = self._can_stand_beside and width >= _BESIDE_FROM
            if panel.is_wanted and panel.is_beside and self._pages.last in (None, panel):
                panel.update()
                self._width = max(_NARROWEST, min(_WIDEST, width // 3))
        return self._width

    def rows(self, width: int, height: int) -> list[Row]:
        rows = (
            self._rows.rows(width - 1, height, has_keys=self._pages.last is self._panel) if self._rows else []
        )
        edge = [("│", self._context.palette.border)]
        return [row.indented(edge) for row in (*rows, *[Row()] * (height - len(rows)))]

    def wheel(self, rows: int) -> None:
        if self._panel:
            self._panel.move(1 if rows > 0 else -1)

    def report(self) -> None:
        if self._panel and self._is_in_view:
            self._panel.note_seen()

    @property
    def _is_in_view(self) -> bool:
        return bool(self._width) or self._pages.last is self._panel
