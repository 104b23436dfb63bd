"""The session picker, and the recent sessions under the welcome."""

from functools import partial

from dsh_tui.config.keys import key_label
from dsh_tui.control.core.actions import Actions
from dsh_tui.control.features.sessions.picker import SessionPicker
from dsh_tui.control.features.sessions.recent import RecentSessions
from dsh_tui.sanitize import one_line
from dsh_tui.view.extensions import Extensions
from dsh_tui.view.features.sessions.picker import PickerView
from dsh_tui.view.kit.context import MARGIN, RenderContext
from dsh_tui.view.kit.formats import ago
from dsh_tui.view.kit.palette import BOLD, PLAIN
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.spans import padded, shortened
from dsh_tui.view.pages.view import PageViews

_KEY_COLUMNS = 8
_AGE_COLUMNS = 16


def register(
    *,
    actions: Actions,
    recent: RecentSessions,
    context: RenderContext,
    page_views: PageViews,
    extensions: Extensions,
) -> None:
    def is_free(key: str, action_id: str) -> bool:
        """With several tabs, the same key goes to one of those."""
        action = actions.for_key(key)
        return action is None or action.id == action_id

    def recent_rows(width: int) -> list[Row]:
        words = context.words
        rows = []
        for number, session in enumerate(recent.offered, 1):
            action_id = f"session.recent_{number}"
            key = next((key_label(key) for key in actions.keys_of(action_id) if is_free(key, action_id)), "")
            title = [(one_line(session.title) or words("session.untitled"), PLAIN)]
            age = (f"  {ago(session.updated, context.now(), words)}", context.palette.muted)
            body = (
                title
                if context.in_words
                else [*shortened(title, max(8, width - _KEY_COLUMNS - _AGE_COLUMNS)), age]
            )
            gutter = [*MARGIN, (padded(f"{key} ", _KEY_COLUMNS), context.palette.accent)]
            rows.append(Row(body, gutter, on_click=partial(actions.run, action_id)))
        return [Row(), Row([(words("welcome.recent"), BOLD)], MARGIN), *rows] if rows else []

    page_views.add(SessionPicker.kind, PickerView)
    extensions.welcome.append(recent_rows)
