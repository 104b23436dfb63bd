"""The review's page and its tree of files. Both are loaded when one opens."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, cast

from dsh_tui.view.extensions import Extensions
from dsh_tui.view.kit.context import MARGIN, RenderContext
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.pages.view import PageView, PageViews

if TYPE_CHECKING:
    from dsh_tui.view.features.review.page import ReviewView


class _TreePanel:
    is_on_the_left = True
    shows_todos = False
    ages_in = None

    def __init__(self, page_views: PageViews) -> None:
        self._page_views = page_views

    @property
    def _view(self) -> "ReviewView | None":
        view = self._page_views.covering
        return cast("ReviewView", view) if view and view.page.kind == "review" else None

    def place(self, width: int) -> int:
        return self._view.place(width) if self._view else 0

    def rows(self, width: int, height: int) -> list[Row]:
        return self._view.tree.rows(width, height) if self._view else []

    def wheel(self, rows: int) -> None:
        if self._view:
            self._view.tree.scroll(rows)

    def report(self) -> None:
        """It has nothing to tell."""


def register(
    *,
    context: RenderContext,
    page_views: PageViews,
    extensions: Extensions,
    activity: Callable[[], Sequence[str]],
) -> None:
    def view_of(page: Any, context: RenderContext) -> PageView[Any]:
        from dsh_tui.view.features.review.page import ReviewView

        return ReviewView(page, context)

    page_views.add("review", view_of)
    extensions.side_panels.append(_TreePanel(page_views))
    extensions.panels.append(
        lambda: [Row([(f"○ {text}", context.palette.accent)], MARGIN) for text in activity()]
    )
