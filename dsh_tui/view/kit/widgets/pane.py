"""The main pane: a viewport's rows, with the wheel, clicks and selection."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from textual import events

from dsh_tui.signals import Signal
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.selection import Point, Selection
from dsh_tui.view.kit.text.spans import Spans, fitting, width_of
from dsh_tui.view.kit.text.viewport import Line, Place, Viewport
from dsh_tui.view.kit.widgets.rows import Area, Touched

_WORD = re.compile(r"[\w@%+=:./~-]+")


class Pane(Area):
    right_margin = 1
    selects_words = False
    """With a double click. In the transcript a click expands an entry instead."""

    def __init__(self, context: RenderContext, copy: Callable[[str], None], id: str = "pane") -> None:
        super().__init__(context, id)
        self.place_clicked = Signal[[Place]]()
        self.pointed_at = Signal[[Place, Place, bool]]()
        """Where a click or a drag began and ended, and whether Shift was held."""
        self._copy = copy
        self._viewport: Viewport | None = None
        self._lines: list[Line] = []
        self._above = 0
        self._layout: object = None
        self._selection: Selection | None = None
        self._pressed: Point | None = None

    def show_rows(self, rows: Sequence[Row]) -> None:
        self._viewport = None
        self._lines = []
        self._selection = None
        self._pressed = None
        self.paint(rows)

    def show(
        self,
        viewport: Viewport,
        *,
        head: Sequence[Row] = (),
        decorate: Callable[[Place, Row], Row] = lambda _, row: row,
        numbering: object = None,
        cover: Sequence[Row] = (),
        more: Spans = (),
    ) -> list[Line]:
        """`numbering` changes whenever a place comes to mean other content, which ends a selection.
        `cover` lies over the last rows. `more` ends the head while there are rows below the view."""
        viewport.width = max(1, self.size.width - self.right_margin)
        viewport.height = max(0, self.size.height - len(head))
        if (layout := (viewport, viewport.width, numbering)) != self._layout:
            self._layout = layout
            self._selection = None
            self._pressed = None
        self._viewport = viewport
        self._above = len(head)
        self._lines = viewport.lines()
        if more and self._lines and viewport.top is not None:
            head = [*head[:-1], replace(head[-1], aside=more)]
        rows = [decorate(place, row) for place, row in self._lines]
        if selection := self._selection:
            style = self.context.palette.on_selection
            rows = [
                selection.drawn(place, row, style) for (place, _), row in zip(self._lines, rows, strict=True)
            ]
        self.paint([*head, *rows[: max(0, len(rows) - len(cover))], *cover[: viewport.height]])
        return self._lines

    @property
    def is_selecting(self) -> bool:
        return self._pressed is not None

    def selected_text(self) -> str:
        return self._selection.text(self._viewport) if self._selection and self._viewport else ""

    def clear_selection(self) -> None:
        self._selection = None

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if event.button == 1 and self._viewport is not None:
            self._pressed = self._point(event)
            self._selection = None
            self.capture_mouse()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self._pressed is None or self._viewport is None:
            return
        if not 0 <= event.y < self.size.height:
            self._viewport.scroll(-1 if event.y < 0 else 1)
            self._lines = self._viewport.lines()
        if (point := self._point(event)) is not None and (self._selection or point != self._pressed):
            self._selection = Selection(*sorted((self._pressed, point)))
            self.post_message(Touched())

    def on_mouse_up(self, event: events.MouseUp) -> None:
        pressed = self._pressed
        self._pressed = None
        self.release_mouse()
        if pressed is None or self._viewport is None:
            return
        if self._selection is not None or event.y >= self._above:
            self.pointed_at.emit(pressed.place, (self._point(event) or pressed).place, event.shift)
        if self._selection is not None:
            self._copy(self._selection.text(self._viewport))
        else:
            self.place_clicked.emit(pressed.place)
        self.post_message(Touched())

    def on_click(self, event: events.Click) -> None:
        if (
            event.chain != 2
            or not self.selects_words
            or self._viewport is None
            or (point := self._point(event)) is None
        ):
            return
        for word in _WORD.finditer(dict(self._lines)[point.place].text):
            if word.start() <= point.character < word.end():
                self._selection = Selection(
                    Point(point.place, word.start()), Point(point.place, word.end() - 1)
                )
                self._copy(word[0])
                self.post_message(Touched())

    def _point(self, event: events.MouseEvent) -> Point | None:
        if not self._lines:
            return None
        y = event.y - self._above
        place, row = self._lines[max(0, min(y, len(self._lines) - 1))]
        if y >= len(self._lines):
            return Point(place, len(row.text)) if self._pressed else None
        return Point(place, fitting(row.text, max(0, event.x - width_of(row.gutter))))
