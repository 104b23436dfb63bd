"""A picture's page."""

from dsh_tui.control.features.pictures.page import PicturePage
from dsh_tui.view.features.pictures.page import PictureView
from dsh_tui.view.pages.view import PageViews


def register(*, page_views: PageViews) -> None:
    page_views.add(PicturePage.kind, PictureView)
