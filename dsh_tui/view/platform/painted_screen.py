"""A screen that Textual lays out and we paint. Textual would write each changed row whole."""

import asyncio

from rich.color import ColorSystem
from textual.geometry import Region
from textual.screen import Screen
from textual.strip import Strip

from dsh_tui.view.platform.cells import Cells, cells_of
from dsh_tui.view.platform.painter import Line
from dsh_tui.view.platform.workarounds import SturdyApp

_LAYOUT_SECONDS = 0.001
"""Long enough for a widget's wish for a new layout to arrive."""
_RETRY_SECONDS = 0.01


class PaintedScreen(Screen[None], inherit_bindings=False):
    def __init__(self) -> None:
        super().__init__()
        self._next_paint: asyncio.TimerHandle | None = None
        self._cells: dict[int, tuple[Strip, Cells]] = {}
        """Of the last frame's strips, by identity."""

    def paint_soon(self, seconds: float = _LAYOUT_SECONDS) -> None:
        """Unlike `refresh`, it costs no messages."""
        if self._next_paint is None:
            self._next_paint = asyncio.get_running_loop().call_later(seconds, self._paint_unless_moving)

    def lines(self, system: ColorSystem | None) -> list[Line]:
        earlier = self._cells
        self._cells = {}

        def cells(strip: Strip) -> Cells:
            known = self._cells[id(strip)] = earlier.get(id(strip)) or (strip, cells_of(strip, system))
            return known[1]

        width, height = size = self._compositor.size
        paper = cells(self.render_lines(Region(0, 0, width, 1))[0]).pens[0]
        lines = [Line([" "] * width, [paper] * width) for _ in range(height)]
        for widget, (region, clip) in reversed(self._compositor.visible_widgets.items()):
            if widget is not self and (shown := region.intersection(clip).intersection(size.region)):
                strips = widget.render_lines(shown.translate(-region.offset))
                for line, strip in zip(lines[shown.y : shown.bottom], strips, strict=False):
                    line.put(shown.x, cells(strip))
        return lines

    def _paint_unless_moving(self) -> None:
        self._next_paint = None
        if not self.is_running:
            return
        if self._layout_required or self.message_queue_size:
            self.refresh()
        else:
            self._compositor_refresh()

    def _compositor_refresh(self) -> None:
        app = self.app
        assert isinstance(app, SturdyApp)
        if self._next_paint is not None:
            self._next_paint.cancel()
            self._next_paint = None
        self._compositor._dirty_regions.clear()
        self._dirty_widgets.clear()
        if app.is_terminal_behind:
            self.paint_soon(_RETRY_SECONDS)
        elif self._compositor.size:
            app.paint(self.lines)
        app._update_mouse_over(self)
