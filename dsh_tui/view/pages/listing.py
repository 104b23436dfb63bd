"""A page that is drawn as a head and a list."""

from typing import Generic, TypeVar

from dsh_tui.control.core.cursor import ListCursor
from dsh_tui.control.pages.page import Page
from dsh_tui.view.kit.context import MARGIN, RenderContext
from dsh_tui.view.kit.lists import ListWindow
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.widgets.pane import Pane
from dsh_tui.view.pages.view import PageView

P = TypeVar("P", bound=Page)
T = TypeVar("T")


class ListView(PageView[P], Generic[P, T]):
    def __init__(self, page: P, context: RenderContext) -> None:
        super().__init__(page, context)
        if page.cursor is None:
            raise TypeError(f"The page {page.kind} is no list")
        self.cursor: ListCursor[T] = page.cursor
        self._window = ListWindow(context)

    @property
    def has_second_rows(self) -> bool:
        return False

    def head(self, width: int) -> list[Row]:
        raise NotImplementedError

    def row(self, item: T) -> Row:
        raise NotImplementedError

    def second_row(self, item: T) -> Row:
        return Row()

    def foot(self, width: int, height: int) -> list[Row]:
        """At the bottom of a page of that size."""
        return []

    def when_empty(self) -> str:
        return self.context.words("page.nothing")

    def draw(self, pane: Pane) -> None:
        width, height = pane.size
        items = self.cursor.items
        head = self.head(width)[: max(0, height - 1)]
        foot = self.foot(width, height)
        self._window.height = max(1, height - len(head) - len(foot))
        second = (lambda at: self.second_row(items[at])) if self.has_second_rows else None
        rows = self._window.rows(
            len(items), self.cursor.index, lambda at: self.row(items[at]), self.page.click, second
        )
        rows = rows or [Row([(self.when_empty(), self.context.palette.muted)], MARGIN)]
        gap = [Row() for _ in range(self._window.height - len(rows))] if foot else []
        pane.show_rows([*head, *rows, *gap, *foot])

    def report(self) -> None:
        self.cursor.page_rows = self._window.height
