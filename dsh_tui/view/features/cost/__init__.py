"""The page of /usage."""

from typing import Any

from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.pages.view import PageView, PageViews


def register(*, page_views: PageViews) -> None:
    def view_of(page: Any, context: RenderContext) -> PageView[Any]:
        from dsh_tui.view.features.cost.page import UsageView

        return UsageView(page, context)

    page_views.add("usage", view_of)
