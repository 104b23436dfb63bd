"""A machine's figures: a row under its terminal, and a page."""

from functools import partial

from dsh_tui.control.core.actions import Actions
from dsh_tui.control.core.preferences import Preferences
from dsh_tui.control.features.stats.sampling import Sampling, StatsPage, is_up
from dsh_tui.control.machines.remotes import Remotes
from dsh_tui.terminal.terminal import Terminal
from dsh_tui.view.extensions import Extensions
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.pages.view import PageView, PageViews

_FROM_ROWS = 10


class StatsRow:
    def __init__(
        self,
        preferences: Preferences,
        actions: Actions,
        remotes: Remotes,
        sampling: Sampling,
        context: RenderContext,
    ) -> None:
        self._preferences = preferences
        self._actions = actions
        self._remotes = remotes
        self._sampling = sampling
        self._context = context

    def fits(self, height: int) -> bool:
        return self._preferences.settings.terminal_stats and height >= _FROM_ROWS

    def row(self, terminal: Terminal, width: int) -> Row:
        row = Row()
        if self._remotes.is_loaded and is_up(terminal):
            from dsh_tui.view.features.stats.figures import stats_bar

            row = stats_bar(self._remotes.machines.monitors, terminal.recipe.host, self._context, width)
        row.on_click = partial(self._actions.run, "tab.stats")
        return row

    def report(self, under: Terminal | None) -> None:
        self._sampling.follow(under)


def register(
    *,
    preferences: Preferences,
    actions: Actions,
    remotes: Remotes,
    sampling: Sampling,
    context: RenderContext,
    page_views: PageViews,
    extensions: Extensions,
) -> None:
    def make_view(page: StatsPage, context: RenderContext) -> PageView[StatsPage]:
        from dsh_tui.view.features.stats.figures import StatsView

        return StatsView(page, context, remotes.machines.monitors)

    page_views.add(StatsPage.kind, make_view)
    extensions.terminal_rows.append(StatsRow(preferences, actions, remotes, sampling, context))
