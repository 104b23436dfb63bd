"""What an empty session shows."""

from collections.abc import Callable, Sequence

from dsh_tui.config.keys import key_label
from dsh_tui.control.window.chat import Chat
from dsh_tui.control.window.shared import Shared
from dsh_tui.view.kit.context import MARGIN, RenderContext
from dsh_tui.view.kit.effects import BAND, glow, shimmering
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


_SHIMMER_SECONDS = 1.2


class Welcome:
    def __init__(
        self, chat: Chat, shared: Shared, context: RenderContext, added: Sequence[Callable[[int], list[Row]]]
    ) -> None:
        """Features give the `added` rows, for a width."""
        self._chat = chat
        self._shared = shared
        self._context = context
        self._added = added
        self._opened = context.now()

    @property
    def is_shimmering(self) -> bool:
        """Once, as the window opens."""
        preferences = self._shared.preferences
        is_early = self._context.now() - self._opened < _SHIMMER_SECONDS
        return is_early and preferences.settings.animation and not preferences.is_regular

    def rows(self, width: int, height: int) -> list[Row]:
        """The wordmark gives way to the rest."""
        rows = [*self.printed_rows(width), *self.added_rows(width)]
        return rows if len(rows) <= height else rows[1 + len(self._wordmark()) :]

    def added_rows(self, width: int) -> list[Row]:
        return [row for rows in self._added for row in rows(width)]

    def printed_rows(self, width: int) -> list[Row]:
        """Those that are known from the start."""
        palette = self._context.palette
        words = self._context.words
        rows = [Row(), *self._wordmark(), Row()]
        if self._chat.current.launch.demo:
            rows.append(Row([(words("welcome.demo"), BOLD)], MARGIN))
            rows += paragraph([(words("welcome.demo_explain"), palette.muted)], min(width - 1, 78), MARGIN)
            rows.append(Row())
        if not self._shared.models.is_empty:
            tips = [("/", "welcome.commands"), ("@", "welcome.files")]
            for action_id, text in _WELCOME_KEYS.items():
                tips += [(key_label(key), text) for key in self._chat.actions.keys_of(action_id)[:1]]
            column = max(len(key) for key, _ in tips) + 2
            rows += [
                Row([(padded(key, column), PLAIN), (words(text), palette.muted)], MARGIN)
                for key, text in tips
            ]
        return rows

    def _wordmark(self) -> list[Row]:
        palette = self._context.palette
        if self._context.in_words:
            return [Row([("dsh-tui", PLAIN)])]
        if not self.is_shimmering:
            return [Row([(line, palette.accent)], MARGIN) for line in _WORDMARK]
        way = len(_WORDMARK[0]) + len(_WORDMARK) + BAND
        end = int((self._context.now() - self._opened) / _SHIMMER_SECONDS * way)
        return [
            Row(shimmering(line, palette.accent, glow(palette), end - y), MARGIN)
            for y, line in enumerate(_WORDMARK)
        ]
