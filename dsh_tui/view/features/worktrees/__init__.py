"""The list of worktrees, a race's table, and the line that says what is under way."""

from collections.abc import Callable
from typing import Any

from dsh_tui.sanitize import one_line
from dsh_tui.view.extensions import Extensions
from dsh_tui.view.kit.context import MARGIN, RenderContext
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.pages.view import PageView, PageViews


def register(
    *, context: RenderContext, page_views: PageViews, extensions: Extensions, activity: Callable[[], str]
) -> None:
    def list_view(page: Any, context: RenderContext) -> PageView[Any]:
        from dsh_tui.view.features.worktrees.listing import WorktreesView

        return WorktreesView(page, context)

    def race_view(page: Any, context: RenderContext) -> PageView[Any]:
        from dsh_tui.view.features.worktrees.race import RaceView

        return RaceView(page, context)

    def activity_rows() -> list[Row]:
        return (
            [Row([(f"○ {one_line(text)}", context.palette.accent)], MARGIN)] if (text := activity()) else []
        )

    page_views.add("worktrees", list_view)
    page_views.add("race", race_view)
    extensions.panels.append(activity_rows)
