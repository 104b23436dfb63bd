"""The two shapes of page: a list with a highlighted row, and a text that scrolls."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Generic, TypeVar

from dsh_tui.control.pages import Page
from dsh_tui.document.entries import Level
from dsh_tui.foreign import clean, one_line
from dsh_tui.view.look import MARGIN, Look
from dsh_tui.view.palette import BOLD
from dsh_tui.view.text.body import Body, Stack, indented
from dsh_tui.view.text.listings import prose
from dsh_tui.view.text.rows import Row, paragraph
from dsh_tui.view.text.spans import Spans
from dsh_tui.view.text.viewport import START, Viewport
from dsh_tui.view.widgets.pane import Pane

T = TypeVar("T")


def heading(look: Look, title: str, note: str = "", corner: Spans = ()) -> list[Row]:
    return [
        Row(),
        Row([(one_line(title), BOLD), (f"  {one_line(note)}", look.palette.muted)], MARGIN, corner),
        Row(),
    ]


def note_rows(note: tuple[str, Level], look: Look, width: int) -> list[Row]:
    palette, (text, level) = look.palette, note
    style = {Level.ERROR: palette.error, Level.WARNING: palette.warning}.get(level, palette.accent)
    return paragraph([(clean(text[:2000]), style)], width - 1, MARGIN) if text else []


class ListWindow:
    """Which stretch of a list is drawn. It moves only as far as the highlighted row makes it."""

    def __init__(self, look: Look) -> None:
        self._look = look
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
        palette, shown = self._look.palette, max(1, self.height // (2 if second_row else 1))
        self._first = max(0, min(self._first, highlighted, count - shown), highlighted - shown + 1)
        rows = []
        for index in range(self._first, min(self._first + shown, count)):
            first, current = draw(index), index == highlighted
            first.gutter = [("❯ " if current else "  ", palette.accent), *first.gutter]
            for row in (first, second_row(index)) if second_row else (first,):
                row.fill, row.on_click = palette.on_user if current else None, partial(click, index)
                rows.append(row)
        return rows

    def paint(self, pane: Pane, head: list[Row], body: Callable[[], list[Row]], when_empty: str) -> None:
        head = head[: max(0, pane.size.height - 1)]
        self.height = max(1, pane.size.height - len(head))
        pane.show_rows([*head, *(body() or [Row([(when_empty, self._look.palette.muted)], MARGIN)])])


class ListPage(Page, Generic[T]):
    has_second_rows = False

    def __init__(self, look: Look, title: str, items: Sequence[T] = ()) -> None:
        self.look, self.title, self.items = look, title, items
        self.highlighted = 0
        self._window = ListWindow(look)

    @property
    def item(self) -> T | None:
        return self.items[min(self.highlighted, len(self.items) - 1)] if self.items else None

    @property
    def can_choose(self) -> bool:
        return bool(self.items)

    def row(self, item: T) -> Row:
        raise NotImplementedError

    def second_row(self, item: T) -> Row:
        return Row()

    def clicked(self, index: int) -> None:
        self.highlighted = index
        self.choose()

    def pick(self, item: T) -> None:
        raise NotImplementedError

    def head(self) -> list[Row]:
        return heading(self.look, self.title)

    def when_empty(self) -> str:
        return self.look.words("page.nothing")

    def choose(self) -> None:
        if (item := self.item) is not None:
            self.pick(item)

    def move(self, rows: int) -> None:
        self.highlighted = max(0, min(self.highlighted + rows, len(self.items) - 1))

    def move_pages(self, pages: int) -> None:
        self.move(pages * self._window.height)

    def paint(self, pane: Pane) -> None:
        def body() -> list[Row]:
            second = (lambda at: self.second_row(self.items[at])) if self.has_second_rows else None
            return self._window.rows(
                len(self.items), self.highlighted, lambda at: self.row(self.items[at]), self.clicked, second
            )

        self.move(0)
        self._window.paint(pane, self.head(), body, self.when_empty())


class TextPage(Page):
    def __init__(self, look: Look, title: str, body: Body | None = None, *, at_end: bool = False) -> None:
        self.look, self.title = look, title
        self.corner: Spans = ()
        self.on_close: Callable[[], object] = lambda: None
        self.viewport = Viewport(lambda: 1, lambda _: self._body)
        self._at_start = not at_end
        self._body: Body = Stack()
        self.set_body(prose(look.words("page.loading"), look.palette.muted) if body is None else body)

    def set_body(self, body: Body) -> None:
        self._body = indented(body, MARGIN)

    def move(self, rows: int) -> None:
        self._at_start = False
        self.viewport.scroll(rows)

    def move_pages(self, pages: int) -> None:
        self.move(pages * max(1, self.viewport.height - 2))

    def move_to(self, *, end: bool) -> None:
        self._at_start, self.viewport.top = not end, None

    def closed(self) -> None:
        self.on_close()

    def paint(self, pane: Pane) -> None:
        if self._at_start:
            self.viewport.top = START
        pane.show(
            self.viewport,
            head=heading(self.look, self.title, corner=self.corner),
            more=[(self.look.words("page.more_below"), self.look.palette.muted)],
        )
