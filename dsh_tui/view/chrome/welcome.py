"""What an empty session shows."""

from dsh_tui.config.keys import key_label
from dsh_tui.control.core.actions import Actions
from dsh_tui.view.kit.context import MARGIN, RenderContext
from dsh_tui.view.kit.palette import BOLD, PLAIN
from dsh_tui.view.kit.text.rows import Row, paragraph
from dsh_tui.view.kit.text.spans import padded

_WORDMARK = (
    "  ╷     ╷      ╷      ·",
    "╭─┤ ╭─╴ ├─╮    ├╴ ╷ ╷ ╷",
    "│ │ ╰─╮ │ │ ╶╴ │  │ │ │",
    "╰─╯ ╶─╯ ╵ ╵    ╰╴ ╰─╯ ╵",
)
_WELCOME_KEYS = {
    "help.keys": "welcome.keys",
    "session.resume": "welcome.resume",
    "editor.newline": "welcome.newline",
}


def welcome(
    actions: Actions, context: RenderContext, width: int, *, is_demo: bool, has_models: bool
) -> list[Row]:
    palette = context.palette
    words = context.words
    rows = [Row(), *(Row([(line, palette.accent)], MARGIN) for line in _WORDMARK), Row()]
    if is_demo:
        rows += [Row([(words("welcome.demo"), BOLD)], MARGIN)]
        rows += [
            *paragraph([(words("welcome.demo_explain"), palette.muted)], min(width - 1, 78), MARGIN),
            Row(),
        ]
    if has_models:
        tips = [("/", "welcome.commands"), ("@", "welcome.files")]
        for action_id, text in _WELCOME_KEYS.items():
            tips += [(key_label(key), text) for key in actions.keys_of(action_id)[:1]]
        column = max(len(key) for key, _ in tips) + 2
        rows += [
            Row([(padded(key, column), PLAIN), (words(text), palette.muted)], MARGIN) for key, text in tips
        ]
    return rows
