"""What lists and pages are drawn with: a heading, and the stretch of a list that fits."""

from collections.abc import Callable
from functools import partial

from dsh_tui.sanitize import one_line
from dsh_tui.view.kit.context import MARGIN, RenderContext
from dsh_tui.view.kit.palette import BOLD
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.spans import Span, Spans


def heading(context: RenderContext, title: str, note: str = "", corner: Spans = ()) -> list[Row]:
    return [
        Row(),
        Row([(one_line(title), BOLD), (f"  {one_line(note)}", context.palette.muted)], MARGIN, corner),
        Row(),
    ]


def pointer(context: RenderContext, *, is_current: bool) -> Span:
    return "❯ " if is_current else "  ", context.palette.accent


class ListWindow:
    """Which stretch of a list is drawn. It moves only as far as the highlighted row makes it."""

    def __init__(self, context: RenderContext) -> None:
        self._context = context
        self._first = 0
        self.height = 1

    def rows(
        self,
        count: int,
        highlighted: int,
        draw: Callable[[int], Row],
        click: Callable[[int], None],
        second_row: Callable[[int], Row] | None = None,
    ) -> list[Row]:
        shown = max(1, self.height // (2 if second_row else 1))
        self._first = max(0, min(self._first, highlighted, count - shown), highlighted - shown + 1)
        rows = []
        for index in range(self._first, min(self._first + shown, count)):
            first = draw(index)
            first.gutter = [pointer(self._context, is_current=index == highlighted), *first.gutter]
            for row in (first, second_row(index)) if second_row else (first,):
                row.fill = self._context.palette.on_user if index == highlighted else None
                row.on_click = partial(click, index)
                rows.append(row)
        return rows
