"""On a wide screen: the to-dos, the changed files, the jobs and the context, beside the transcript."""

from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.navigator import SubagentNavigator
from dsh_tui.control.core.actions import Actions
from dsh_tui.control.core.preferences import Preferences
from dsh_tui.view.extensions import Extensions
from dsh_tui.view.features.sidebar.panel import Sidebar
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.pages.view import PageViews


def register(
    *,
    actions: Actions,
    preferences: Preferences,
    current: CurrentSession,
    navigator: SubagentNavigator,
    context: RenderContext,
    page_views: PageViews,
    extensions: Extensions,
) -> None:
    def is_wanted() -> bool:
        has_entries = len(navigator.document.entries) > 0
        return preferences.settings.sidebar and has_entries and page_views.covering is None

    if not preferences.is_regular:
        extensions.side_panels.append(Sidebar(actions, current, navigator, context, is_wanted))
