"""A terminal's text as it was when copy mode began, with the cursor and the selection."""

from dataclasses import replace

from rich.style import Style

from dsh_tui.control.features.terminals.copy_mode import CopyMode
from dsh_tui.terminal.lines import rows_of, text_of
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.kit.palette import PLAIN
from dsh_tui.view.kit.text.body import Body, single
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.spans import marked
from dsh_tui.view.kit.text.viewport import Place, Viewport
from dsh_tui.view.pages.view import PageView
from dsh_tui.view.terminal.cells import row_of

_CURSOR = Style(reverse=True, bold=True)


class CopyModeView(PageView[CopyMode]):
    def __init__(self, page: CopyMode, context: RenderContext) -> None:
        super().__init__(page, context)
        self._viewport = Viewport(lambda: len(page.lines), self._body)
        page.moved.subscribe(self._reveal)

    @property
    def covers_transcript(self) -> bool:
        return False

    @property
    def in_place_of_terminal(self) -> Viewport:
        return self._viewport

    def _body(self, item: int) -> Body:
        return single(lambda width: self._rows(item, width))

    def _rows(self, item: int, width: int) -> list[Row]:
        page = self.page
        rows: list[Row] = []
        start = 0
        for part in rows_of(page.lines[item], width):
            row = row_of(part, "" if rows else "\n")
            length = len(text_of(part.cells))
            # An empty line shows the cursor, and that it is selected, on a blank.
            body = row.body if any(text for text, _ in row.body) else [(" ", PLAIN)]
            if (selection := page.selection) and selection[0].line <= item <= selection[1].line:
                first = selection[0].column - start if item == selection[0].line else 0
                last = selection[1].column - start if item == selection[1].line else length + 1
                if last > 0:
                    body = marked(body, max(0, first), last, self.context.palette.hit)
            if item == page.spot.line and 0 <= (at := page.spot.column - start) < max(1, length):
                body = marked(body, at, at + 1, _CURSOR)
            rows.append(replace(row, body=body))
            start += length
        return rows

    def _reveal(self) -> None:
        viewport = self._viewport
        spot = self.page.spot
        row = 0
        left = spot.column
        for part in rows_of(self.page.lines[spot.line], max(1, viewport.width))[:-1]:
            if (left := left - len(text_of(part.cells))) < 0:
                break
            row += 1
        place = Place(spot.line, 0, row)
        if (shown := [one for one, _ in viewport.lines()]) and place not in shown:
            viewport.hold(place, 0 if place < shown[0] else viewport.height - 1)
