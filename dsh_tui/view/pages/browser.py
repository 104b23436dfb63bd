"""The file browser's two panes."""

from functools import partial

from dsh_tui.config.paths import home_relative
from dsh_tui.control.browser import Browser
from dsh_tui.control.folders import Folder
from dsh_tui.foreign import one_line, reveal
from dsh_tui.view.copies import copy_rows
from dsh_tui.view.formats import byte_size, clock
from dsh_tui.view.look import MARGIN, Look
from dsh_tui.view.pages.base import ListWindow, note_rows
from dsh_tui.view.palette import BOLD, PLAIN
from dsh_tui.view.text.rows import Row
from dsh_tui.view.text.spans import cells
from dsh_tui.view.widgets.pane import Pane

_ONE_PANE_BELOW, _DATES_FROM = 60, 56


class BrowserView:
    def __init__(self, look: Look, windows: tuple[ListWindow, ListWindow]) -> None:
        self._look, self._windows = look, windows

    def paint(self, page: Browser, pane: Pane) -> None:
        look, (width, height) = self._look, pane.size
        below = [*note_rows(page.note, look, width)[: height // 2], *copy_rows(page.copies, look)]
        page.height = max(1, height - 1 - len(below))
        sides = page.sides if width >= _ONE_PANE_BELOW else (page.side,)
        each = (width - len(sides) + 1) // len(sides)
        columns = [self._column(page, side, each) for side in sides]
        rows = []
        for parts in zip(*columns, strict=True):
            spans = [span for part in parts for span in (*part.spans(each), ("│", look.palette.border))]
            starts = range(0, width, each + 1)
            targets = [
                (x, x + each, part.on_click) for x, part in zip(starts, parts, strict=False) if part.on_click
            ]
            rows.append(Row(spans[:-1], targets=targets))
        pane.show_rows([*rows, *below])

    def _column(self, page: Browser, side: Folder, width: int) -> list[Row]:
        words, palette, is_active = self._look.words, self._look.palette, side is page.side
        window = self._windows[page.sides.index(side)]

        def click(index: int) -> None:
            again, item = is_active and side.highlighted == index, side.shown[index]
            if not again:
                page.go_to(side)
                side.highlighted = side.shown.index(item) if item in side.shown else 0
            else:
                page.choose()

        window.height = page.height
        rows = window.rows(len(side.shown), side.highlighted, partial(self._row, side, width), click)
        for row in () if is_active else rows:
            row.fill, row.gutter = None, MARGIN
        if not side.entries and (side.is_loading or side.is_loaded):
            rows.append(
                Row([(words("page.loading" if side.is_loading else "browser.empty"), palette.muted)], MARGIN)
            )
        name = f" {one_line(side.host, 30) or words('browser.here')}  "
        count = "… " if side.is_loading else f"{len(side.entries):,} " * side.is_loaded
        path, room = (
            one_line(side.path if side.host else home_relative(side.path)),
            width - cells(name + count) - 2,
        )
        title = Row(
            [
                (name, palette.accent + BOLD if is_active else BOLD),
                (path if cells(path) <= room else f"…{path[-room:]}", PLAIN),
            ],
            aside=[(count, palette.muted)],
            on_click=partial(page.go_to, side),
        )
        return [title, *rows, *[Row()] * page.height][: page.height + 1]

    def _row(self, side: Folder, width: int, index: int) -> Row:
        palette, item = self._look.palette, side.shown[index]
        name = reveal(item.name).replace("\n", "⏎") + "/" * item.is_folder + "@" * item.is_link
        date = f"  {clock(item.modified * 1000, self._look.now()) if item.modified else '':>16}" * (
            width >= _DATES_FROM
        )
        return Row(
            [(name, palette.accent if item.is_folder else palette.code if item.is_link else PLAIN)],
            aside=[(f"{byte_size(item.size) * item.is_file}{date} ", palette.muted)],
        )
