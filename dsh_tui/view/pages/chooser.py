"""A list to choose from. It stands above the composer, and leaves the transcript in view."""

from functools import partial

from dsh_tui.control.pages.chooser import Chooser, Option
from dsh_tui.sanitize import one_line
from dsh_tui.view.kit.context import MARGIN, RenderContext
from dsh_tui.view.kit.lists import ListWindow
from dsh_tui.view.kit.palette import BOLD, PLAIN
from dsh_tui.view.kit.text.rows import Row, paragraph
from dsh_tui.view.kit.text.spans import Span, cells, padded
from dsh_tui.view.pages.view import PageView

_LIST_ROWS = 14
_NARROW = 50
_WIDEST_LIST = 120


def _label(option: Option) -> str:
    return f"{one_line(option.label)} ✓" if option.current else one_line(option.label)


class ChooserView(PageView[Chooser]):
    takes_wheel = False

    def __init__(self, page: Chooser, context: RenderContext) -> None:
        super().__init__(page, context)
        self._window = ListWindow(context)
        self._measured: tuple[object, int] = (None, 0)

    @property
    def covers_transcript(self) -> bool:
        return False

    def rows_below(self, width: int, room: int) -> list[Row]:
        page = self.page
        palette = self.context.palette
        words = self.context.words
        options = page.cursor.items
        corner = [(page.cursor.position, palette.muted)] if options and page.placeholder else []
        title = [(words(page.title), BOLD), (f"  {words(page.note)}" if page.note else "", palette.muted)]
        head = [Row([("─" * width, palette.accent)]), Row(title, MARGIN, corner)][-max(1, room - 1) :]
        if not options:
            nothing = words("page.nothing" if page.loaded else "page.loading")
            return [*head, Row([(nothing, palette.muted)], MARGIN)][-room:]
        if page.is_a_row and sum(cells(one.label) + 6 for one in options) < width and room >= 4:
            return [*head, *self._side_by_side(width)][:room]
        self._window.height = max(1, min(_LIST_ROWS, room - len(head) - room // 6))
        column = min(self._widest(), width // 2 if page.placeholder else width) + 2
        body = self._window.rows(len(options), page.cursor.index, partial(self._option, column), page.click)
        if width < _NARROW and not options[0].stays:
            for row in body:
                row.aside = ()
        if width > _WIDEST_LIST:
            # A value far from its name is hard to match up.
            body = [Row(row.spans(_WIDEST_LIST), on_click=row.on_click) for row in body]
        return [*head, *body][-room:]

    def _widest(self) -> int:
        options = self.page.cursor.items
        if self._measured[0] is not options:
            self._measured = options, max((cells(one.label) for one in options if one.detail), default=0)
        return self._measured[1]

    def _option(self, column: int, index: int) -> Row:
        palette = self.context.palette
        option = self.page.cursor.items[index]
        is_current = index == self.page.cursor.index
        style = BOLD if is_current else PLAIN
        if option.muted:
            style = palette.muted
        body = [(_label(option), style)]
        if option.detail:
            body = [
                (padded(f"{_label(option)}  ", column + 2), style),
                (one_line(option.detail), palette.muted),
            ]
        aside = one_line(option.aside)
        if option.cycle:
            aside = f"‹ {aside} ›" if is_current else f"{aside}  "
        return Row(body, aside=[(f" {aside}", PLAIN if option.stays else palette.muted)] if aside else [])

    def _side_by_side(self, width: int) -> list[Row]:
        page = self.page
        palette = self.context.palette

        def cell(option: Option) -> Span:
            if option is page.option:
                return f"‹ {_label(option)} ›", palette.accent + BOLD
            return f"  {_label(option)}  ", PLAIN

        rows = [Row(list(map(cell, page.cursor.items)), MARGIN)]
        if any(one.detail for one in page.cursor.items):
            detail = one_line(page.option.detail) if page.option else ""
            rows += paragraph([(detail, palette.muted)], width - 1, MARGIN)[:2]
        return rows
