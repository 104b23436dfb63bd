"""Marking a terminal's hits, and scrolling to the current one."""

from dataclasses import replace

from dsh_tui.control.features.terminals.search import TerminalSearch
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.kit.text.patterns import hits_in
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.spans import marked
from dsh_tui.view.kit.text.viewport import Place
from dsh_tui.view.pages.view import PageView
from dsh_tui.view.terminal.reader import TerminalReader


class TerminalSearchView(PageView[TerminalSearch]):
    def __init__(self, page: TerminalSearch, context: RenderContext, reader: TerminalReader) -> None:
        super().__init__(page, context)
        self._reader = reader
        page.moved.subscribe(self._reveal)

    @property
    def covers_transcript(self) -> bool:
        return False

    def decorated(self, place: Place, row: Row) -> Row:
        if not self.page.query:
            return row
        palette = self.context.palette
        style = palette.current_hit if place.item == self.page.hits.item else palette.hit
        body = row.body
        for hit in hits_in([row], self.page.query):
            for _, start, end in hit:
                body = marked(body, start, end, style)
        return row if body is row.body else replace(row, body=body)

    def _reveal(self) -> None:
        self._reader.catch_up()
        viewport = self._reader.viewport
        item = max(self.page.hits.item or 0, viewport.first)
        hits = hits_in(self._reader.body(item).rows(0, viewport.width), self.page.query)
        place = Place(item, 0, hits[0][0][0] if hits and hits[0] else 0)
        if place not in dict(viewport.lines()):
            viewport.hold(place, viewport.height // 2)
