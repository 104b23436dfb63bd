"""The file browser's two panes."""

from functools import partial

from dsh_tui.config.paths import home_relative
from dsh_tui.control.features.remote.browser import Browser
from dsh_tui.control.features.remote.folders import Folder
from dsh_tui.sanitize import one_line, reveal
from dsh_tui.view.features.remote.copies import copy_rows
from dsh_tui.view.kit.context import MARGIN, RenderContext
from dsh_tui.view.kit.formats import byte_size, clock
from dsh_tui.view.kit.lists import ListWindow
from dsh_tui.view.kit.palette import BOLD, PLAIN
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.spans import cells
from dsh_tui.view.kit.widgets.pane import Pane
from dsh_tui.view.pages.view import PageView, note_rows

_ONE_PANE_BELOW = 60
_DATES_FROM = 56


class BrowserView(PageView[Browser]):
    def __init__(self, page: Browser, context: RenderContext) -> None:
        super().__init__(page, context)
        self._windows = [ListWindow(context) for _ in page.sides]
        self._height = 1

    def report(self) -> None:
        for side in self.page.sides:
            side.cursor.page_rows = self._height

    def draw(self, pane: Pane) -> None:
        page = self.page
        context = self.context
        width, height = pane.size
        below = [*note_rows(page.note, context, width)[: height // 2], *copy_rows(page.copies, context)]
        self._height = max(1, height - 1 - len(below))
        sides = page.sides if width >= _ONE_PANE_BELOW else (page.side,)
        each = (width - len(sides) + 1) // len(sides)
        columns = [self._column(page, side, each) for side in sides]
        rows = []
        for parts in zip(*columns, strict=True):
            spans = [span for part in parts for span in (*part.spans(each), ("│", context.palette.border))]
            starts = range(0, width, each + 1)
            targets = [
                (x, x + each, part.on_click) for x, part in zip(starts, parts, strict=False) if part.on_click
            ]
            rows.append(Row(spans[:-1], targets=targets))
        pane.show_rows([*rows, *below])

    def _column(self, page: Browser, side: Folder, width: int) -> list[Row]:
        words = self.context.words
        palette = self.context.palette
        is_active = side is page.side
        window = self._windows[page.sides.index(side)]

        window.height = self._height
        rows = window.rows(
            len(side.cursor), side.cursor.index, partial(self._row, side, width), partial(page.click_in, side)
        )
        for row in () if is_active else rows:
            row.fill = None
            row.gutter = MARGIN
        if not side.entries and (side.is_loading or side.is_loaded):
            rows.append(
                Row([(words("page.loading" if side.is_loading else "browser.empty"), palette.muted)], MARGIN)
            )
        name = f" {one_line(side.host, 30) or words('browser.here')}  "
        count = ""
        if side.is_loading:
            count = "… "
        elif side.is_loaded:
            count = f"{len(side.entries):,} "
        path = one_line(side.path if side.host else home_relative(side.path))
        room = width - cells(name + count) - 2
        title = Row(
            [
                (name, palette.accent + BOLD if is_active else BOLD),
                (path if cells(path) <= room else f"…{path[-room:]}", PLAIN),
            ],
            aside=[(count, palette.muted)],
            on_click=partial(page.go_to, side),
        )
        return [title, *rows, *[Row()] * self._height][: self._height + 1]

    def _row(self, side: Folder, width: int, index: int) -> Row:
        palette = self.context.palette
        item = side.cursor.items[index]
        name = reveal(item.name).replace("\n", "⏎")
        style = PLAIN
        if item.is_folder:
            name += "/"
        if item.is_link:
            name += "@"
            style = palette.code
        facts = byte_size(item.size) if item.is_file else ""
        if width >= _DATES_FROM:
            facts += f"  {clock(item.modified * 1000, self.context.now()) if item.modified else '':>16}"
        return Row(
            [(name, palette.accent if item.is_folder else style)], aside=[(f"{facts} ", palette.muted)]
        )
