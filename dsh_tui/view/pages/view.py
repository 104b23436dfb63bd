"""The one contract of a page's view, and which view draws which kind of page."""

from collections.abc import Callable
from typing import Any, Generic, TypeAlias, TypeVar

from rich.style import Style

from dsh_tui.control.pages.page import Note, Page, Pages
from dsh_tui.document.entries import Level
from dsh_tui.sanitize import clean
from dsh_tui.view.kit.context import MARGIN, RenderContext
from dsh_tui.view.kit.palette import Palette
from dsh_tui.view.kit.text.rows import Row, paragraph
from dsh_tui.view.kit.text.viewport import Place, Viewport
from dsh_tui.view.kit.widgets.pane import Pane

P = TypeVar("P", bound=Page)


class PageView(Generic[P]):
    """It is made when its page opens, and dropped when that closes."""

    takes_wheel = True
    """Otherwise the wheel goes on scrolling the transcript."""

    def __init__(self, page: P, context: RenderContext) -> None:
        self.page = page
        self.context = context

    @property
    def covers_transcript(self) -> bool:
        """If not, what is under it stays in view, and `draw` is not called."""
        return True

    @property
    def in_place_of_terminal(self) -> Viewport | None:
        """For a page that is about a terminal, and shows its text in its own way."""
        return None

    def draw(self, pane: Pane) -> None:
        """It only reads the page."""

    def rows_below(self, width: int, room: int) -> list[Row]:
        """For a page that stands between the transcript and the composer."""
        return []

    def decorated(self, place: Place, row: Row) -> Row:
        """For a page that marks the rows of the terminal that it is about."""
        return row

    def wheel(self, rows: int) -> None:
        self.page.move(rows)

    def pointed_at(self, start: Place, end: Place, *, extends: bool) -> None:
        """By a click, or by a drag from one place to another. With Shift it `extends`."""

    def report(self) -> None:
        """After a frame: tell the page what drawing has found out, such as how many rows fit."""


ViewMaker: TypeAlias = Callable[[Any, RenderContext], PageView[Any]]


class PageViews:
    """Those of one chat."""

    def __init__(self, pages: Pages, context: RenderContext) -> None:
        self._pages = pages
        self._context = context
        self._makers: dict[str, ViewMaker] = {}
        self._open: dict[Page, PageView[Any]] = {}
        pages.opened.subscribe(self._make)

    def add(self, kind: str, make: ViewMaker) -> None:
        if kind in self._makers:
            raise ValueError(f"The view of the page {kind} is registered twice")
        self._makers[kind] = make

    @property
    def top(self) -> PageView[Any] | None:
        return self._open[self._pages.top] if self._pages.top else None

    @property
    def covering(self) -> PageView[Any] | None:
        """The one that stands in the transcript's place."""
        views = (self._open[page] for page in self._pages.down_from_last())
        return next((view for view in views if view.covers_transcript), None)

    def report(self) -> None:
        for view in list(self._open.values()):
            view.report()

    def _make(self, page: Page) -> None:
        def drop() -> None:
            unsubscribe()
            del self._open[page]

        self._open[page] = self._makers[page.kind](page, self._context)
        unsubscribe = page.closing.subscribe(drop)


def note_style(note: Note, palette: Palette, calm: Style) -> Style:
    return {Level.ERROR: palette.error, Level.WARNING: palette.warning}.get(note.level, calm)


def note_rows(note: Note, context: RenderContext, width: int) -> list[Row]:
    if not note.text:
        return []
    style = note_style(note, context.palette, context.palette.accent)
    return paragraph([(clean(note.text[:2000]), style)], width - 1, MARGIN)
