"""The list of themes, with a sample of the highlighted one."""

from dsh_tui.control.features.settings.panel import ThemeChooser
from dsh_tui.view.features.settings.sample import sample_rows
from dsh_tui.view.kit.widgets.pane import Pane
from dsh_tui.view.pages.chooser import ChooserView
from dsh_tui.view.pages.view import PageViews


class ThemesView(ChooserView):
    @property
    def covers_transcript(self) -> bool:
        return True

    def draw(self, pane: Pane) -> None:
        pane.show_rows(sample_rows(self.context, pane.size.width))


def register(*, page_views: PageViews) -> None:
    page_views.add(ThemeChooser.kind, ThemesView)
