"""A widget that paints rows."""

from collections.abc import Sequence

from rich.segment import Segment
from textual import events
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from dsh_tui.signals import Signal
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.platform.painted_screen import PaintedScreen

WHEEL_ROWS = 3


class Touched(Message):
    """The mouse or a resize changed something that the screen is derived from."""


class RowView(Widget):
    ALLOW_SELECT = False

    def __init__(self, context: RenderContext, id: str) -> None:
        super().__init__(id=id)
        self.context = context
        self._blank = Row()
        self.rows: Sequence[Row] = ()
        self.wheeled = Signal[[int]]()
        """By a number of rows, which is negative for up."""

    def paint(self, rows: Sequence[Row]) -> None:
        before = self.rows
        merged = []
        has_changed = False
        for y in range(max(len(rows), len(before))):
            old = before[y] if y < len(before) else self._blank
            new = rows[y] if y < len(rows) else self._blank
            if old is new or old == new:
                # The old row has its strip already.
                old.on_click = new.on_click
                old.targets = new.targets
                merged.append(old)
            else:
                merged.append(new)
                has_changed = True
        self.rows = merged[: len(rows)]
        if has_changed and self.is_attached and isinstance(self.screen, PaintedScreen):
            self.screen.paint_soon()

    def fit(self, rows: Sequence[Row]) -> None:
        """Paint, and be exactly as tall as the rows."""
        if self.styles.height is None or self.styles.height.value != len(rows):
            self.styles.height = len(rows)
        self.paint(rows)

    def render_lines(self, crop: Region) -> list[Strip]:
        """There is no border, padding or tint, and Textual's pass for them is a quarter of a frame."""
        width = self.size.width
        base = self.context.palette.base
        rows = self.rows
        strips = [
            (rows[y] if y < len(rows) else self._blank).strip(width, base, self.filtered)
            for y in crop.line_range
        ]
        return (
            strips if crop.column_span == (0, width) else [strip.crop(crop.x, crop.right) for strip in strips]
        )

    def render_line(self, y: int) -> Strip:
        return self.render_lines(Region(0, y, self.size.width, 1))[0]

    def filtered(self, segments: list[Segment]) -> list[Segment]:
        """Textual's filters map a program's 16 colours to ours, and honour NO_COLOR."""
        for line_filter in self.app.get_line_filters():
            segments = line_filter.apply(segments, self.screen.styles.background)
        return segments

    def on_click(self, event: events.Click) -> None:
        row = self.rows[event.y] if 0 <= event.y < len(self.rows) else self._blank
        if act := next((act for start, end, act in row.targets if start <= event.x < end), row.on_click):
            act()
            self.post_message(Touched())

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self.wheeled.emit(-WHEEL_ROWS)
        self.post_message(Touched())

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self.wheeled.emit(WHEEL_ROWS)
        self.post_message(Touched())


class Area(RowView):
    """Its rows are drawn for the size that the layout has given it."""

    def on_resize(self) -> None:
        self.post_message(Touched())
