"""Drawing whichever page is open in the pane."""

from dsh_tui.control.chooser import Chooser
from dsh_tui.control.controller import Controller
from dsh_tui.control.pages import Page
from dsh_tui.control.picker import SessionPicker
from dsh_tui.view.look import Look
from dsh_tui.view.pages.base import ListPage, ListWindow, TextPage
from dsh_tui.view.pages.sessions import paint_picker
from dsh_tui.view.sample import sample_rows
from dsh_tui.view.widgets.pane import Pane


class PagePainter:
    def __init__(self, control: Controller, look: Look, pane: Pane) -> None:
        self._control, self._look, self._pane = control, look, pane
        self._window, self._sides = ListWindow(look), (ListWindow(look), ListWindow(look))

    def paint(self, width: int) -> bool:
        """False if the transcript shows. A list to choose from leaves what is under it in view."""
        return any(self._paint(page, width) for page in self._control.pages.down_from_last())

    def _paint(self, page: Page, width: int) -> bool:
        from dsh_tui.control.browser import Browser
        from dsh_tui.control.form import Form
        from dsh_tui.view.pages.browser import BrowserView
        from dsh_tui.view.pages.form import paint_form

        match page:
            case SessionPicker():
                paint_picker(page, self._control.parked, self._window, self._look, self._pane)
            case Form():
                paint_form(page, self._window, self._look, self._pane)
            case Browser():
                BrowserView(self._look, self._sides).paint(page, self._pane)
            case Chooser(shows_sample=True):
                self._pane.show_rows(sample_rows(self._look, width))
            case ListPage() | TextPage():
                page.paint(self._pane)
            case _:
                return False
        return True
