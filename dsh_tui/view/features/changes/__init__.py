"""The page of the working tree's changes."""

from functools import partial

from dsh_tui.control.core.services import Services
from dsh_tui.control.features.changes.page import ChangesPage
from dsh_tui.view.features.changes.page import ChangesView
from dsh_tui.view.pages.view import PageViews


def register(*, services: Services, page_views: PageViews) -> None:
    page_views.add(ChangesPage.kind, partial(ChangesView, services=services))
