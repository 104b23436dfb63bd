"""The list of rules."""

from typing import Any

from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.pages.view import PageView, PageViews


def register(*, page_views: PageViews) -> None:
    def view_of(page: Any, context: RenderContext) -> PageView[Any]:
        from dsh_tui.view.features.rules.page import RulesView

        return RulesView(page, context)

    page_views.add("rules", view_of)
