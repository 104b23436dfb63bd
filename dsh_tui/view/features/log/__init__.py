"""The pages about the raw log."""

from dsh_tui.control.features.log.pages import ContextList, Trajectory
from dsh_tui.view.features.log.pages import ContextView, TrajectoryView
from dsh_tui.view.pages.view import PageViews


def register(*, page_views: PageViews) -> None:
    page_views.add(Trajectory.kind, TrajectoryView)
    page_views.add(ContextList.kind, ContextView)
