"""The list of sessions."""

from dsh_tui.control.features.sessions.picker import SessionPicker
from dsh_tui.view.features.sessions.picker import PickerView
from dsh_tui.view.pages.view import PageViews


def register(*, page_views: PageViews) -> None:
    page_views.add(SessionPicker.kind, PickerView)
