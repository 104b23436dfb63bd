"""The status line: what is going on, and what the keys would do now."""

from dsh_tui.config.keys import key_label
from dsh_tui.control.connection.dsh import ConnectionState
from dsh_tui.control.core.key_owner import KeyOwner
from dsh_tui.control.window.chat import Chat
from dsh_tui.control.window.shared import Shared
from dsh_tui.document.document import Statistics
from dsh_tui.sanitize import one_line
from dsh_tui.view.chrome.activity import Activity, todo_in_hand
from dsh_tui.view.chrome.context_meter import ERROR_SHARE, share_of
from dsh_tui.view.chrome.speed import Speedometer, streamed_tokens
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.kit.effects import shimmering
from dsh_tui.view.kit.formats import amount, duration, sparkline
from dsh_tui.view.kit.palette import BOLD, PLAIN
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.spans import Spans, brief, cells, joined, padded, width_of
from dsh_tui.view.transcript.tool_heads import doing_text

SPINNER_SECONDS = 0.12
_SEPARATOR = 3
_SHIMMER_REST = 24
"""How far the light travels beyond the text before it comes round again."""


class StatusLine:
    def __init__(self, shared: Shared, chat: Chat, context: RenderContext) -> None:
        self._services = shared.services
        self._preferences = shared.preferences
        self._connection = shared.connection
        self._chat = chat
        self._context = context
        self._words = context.words
        self._speed = Speedometer()
        self._activity = Activity(context)
        self.shows_todos = False
        """No panel has them."""
        self.doing: list[str] = []
        """What the spinner is spinning for, if anything, and how far that is."""

    def measure(self) -> None:
        """Call before each frame."""
        self._speed.sample(streamed_tokens(self._chat.current.document), self._context.now())
        self._activity.listen(self._chat.current.document)
        self.doing = self._agents_work() if (text := self._own_work()) is None else list(filter(None, [text]))

    def _own_work(self) -> str | None:
        """The window's. None while the agent has the line."""
        words = self._words
        chat = self._chat
        if self._connection.state is ConnectionState.RECONNECTING:
            trouble = one_line(self._connection.trouble)
            return (
                words("status.reconnect_failed", cause=trouble) if trouble else words("status.reconnecting")
            )
        if self._connection.state is ConnectionState.STARTING:
            return words("status.starting")
        if chat.cards.card is not None:
            return ""
        if chat.current.is_opening:
            return words("status.opening")
        if not chat.current.is_busy:
            return words("shell.running") if chat.shell.is_running else ""
        return None

    def _agents_work(self) -> list[str]:
        session = self._chat.current.session
        if not session.working_subagents or session.document.turn.running:
            return self._activity.parts(session)
        reports = self._chat.navigator.reports.by_id
        latest = [
            report.latest for key, report in reports.items() if key in session.subagents and report.latest
        ]
        doing = [self._words("status.subagents", count=session.working_subagents)]
        if len(latest) == 1 and not self._context.in_words:
            doing.append(brief(doing_text(latest[0], self._context, session.document.session.cwd), 40))
        return doing

    def row(self, width: int, *, following: bool) -> Row:
        """Room goes to the news, then the hints that matter, then the figures, then the other hints."""
        palette = self._context.palette
        chat = self._chat
        if chat.keyboard.chord:
            return self._chord_row(chat.keyboard.chord)
        is_walking = chat.focus.owner is KeyOwner.TRANSCRIPT
        news, figures = self._news()
        hints = self._hints()
        if not following and (key := chat.actions.key_for("transcript.end")):
            back = [(f"↓ {key_label(key)} {self._words('hint.transcript.end')}", palette.accent)]
            hints.insert(len(hints) if is_walking else 0, back)
        urgent = 1 if following else 2
        if is_walking or chat.cards.card or chat.pages.top or not chat.fields.draft.is_empty:
            urgent = len(hints)
        if mode := chat.vim.mode:
            label = f"{self._words(f'vim_mode.{mode}')} {one_line(chat.vim.pending)}".strip()
            news = joined(
                [[(label, palette.muted if mode == "insert" else palette.accent + BOLD)], news],
                (" · ", palette.muted),
            )
        left = [news]
        right: list[Spans] = []
        room = width - width_of(news) + 1
        for side, part in [
            *((right, hint) for hint in hints[:urgent]),
            *((left, [(text, palette.muted)]) for text in figures),
            *((right, hint) for hint in hints[urgent:]),
        ]:
            if width_of(part) + _SEPARATOR <= room or (side is right and not right):
                side.append(part)
                room -= width_of(part) + _SEPARATOR
        return Row(joined(left, (" · ", palette.muted)), aside=joined(right, (" · ", palette.border)))

    def _chord_row(self, first: str) -> Row:
        following = self._chat.actions.following(first)
        text = self._words("hint.chord", key=key_label(first))
        if list(following) == [first]:
            text = self._words(
                "hint.again", key=key_label(first), action=self._words(f"action.{following[first].id}")
            )
        return Row([(text, self._context.palette.accent)])

    def _news(self) -> tuple[Spans, list[str]]:
        """What comes first, and the figures after it."""
        chat = self._chat
        palette = self._context.palette
        words = self._words
        if self._services.flashed:
            return [(one_line(self._services.flashed), palette.accent)], []
        page = chat.pages.top
        queued = (
            [words("status.queued", count=count)] if (count := len(chat.current.outbox.waiting())) else []
        )
        deciding = []
        if chat.cards.card and not chat.cards.is_modal:
            deciding.append((words("status.deciding"), palette.warning if page else palette.muted))
        if page and page.status and not page.is_for_terminal:
            return joined([[(page.status, palette.accent)], deciding], (" · ", palette.muted)), []
        if self.doing:
            return self._busy_spans(), [*queued, *self._progress()]
        if deciding:
            return deciding, queued
        if chat.pages.last:
            return (), []
        if self._context.in_words:
            return joined([[(words("spoken.ready"), PLAIN)], self._context_warning()], (" ", PLAIN)), []
        document = chat.navigator.document
        todo, place = todo_in_hand(document.todo) if self.shows_todos else ("", "")
        if place:
            return [("▸ ", palette.accent), (f"{todo or words('status.todos')} · {place}", palette.muted)], []
        chips = [
            [(one_line(f"/{one.name} {one.value}", 40), palette.accent)] for one in document.session.choices
        ]
        return joined([self._context_warning(), *chips], (" · ", palette.muted)), self._totals(
            document.session.statistics
        )

    def _busy_spans(self) -> Spans:
        palette = self._context.palette
        first, *rest = self.doing
        lead: Spans = [(first, PLAIN)]
        if self._preferences.settings.animation:
            end = int(self._context.now() / SPINNER_SECONDS) * 2 % (len(first) + _SHIMMER_REST)
            lead = shimmering(first, PLAIN, palette.accent, end)
        parts: list[Spans] = [[(f"{self._spinner()} ", palette.accent), *lead]]
        parts += [[(text, palette.muted)] for text in rest]
        if silence := self._activity.silence():
            parts.insert(1, [(silence, palette.warning)])
        return joined([*parts, self._context_warning()], (" · ", palette.muted))

    def _context_warning(self) -> Spans:
        share = share_of(self._chat.current.document.session)
        if share < ERROR_SHARE:
            return []
        return [(f"⚠ {self._words('footer.context')} {share:.0%}", self._context.palette.warning)]

    def _spinner(self) -> str:
        settings = self._preferences.settings
        frames = settings.spinner if settings.animation else ("●",)
        return padded(
            frames[int(self._context.now() / SPINNER_SECONDS) % len(frames)], max(map(cells, frames))
        )

    def _progress(self) -> list[str]:
        document = self._chat.current.document
        figures: list[str] = []
        if self._context.in_words:
            return figures
        if rates := self._speed.rates:
            figures.append(f"{sparkline(rates)} {self._words('status.speed', rate=round(rates[-1]))}")
        if tokens := streamed_tokens(document) + (document.turn.tally.tokens if document.turn.running else 0):
            figures.append(self._words("status.tokens", tokens=amount(tokens)))
        return figures

    def _totals(self, counts: Statistics) -> list[str]:
        words = self._words
        usage = counts.usage
        if not counts.turns:
            return []
        read = usage.input + usage.cache_read + usage.cache_write
        return [
            words("picker.turns", count=counts.turns),
            words("status.steps", count=counts.steps),
            words("status.model_time", time=duration(counts.model_ms)),
            words("status.tool_time", time=duration(counts.tool_ms)),
            *(
                [words("entry.first_token", time=duration(counts.first_token_ms))]
                if counts.first_token_ms
                else []
            ),
            *([words("status.speed", rate=counts.tokens_per_second)] if counts.tokens_per_second else []),
            words("status.cache", share=usage.cache_read / (read or 1)),
            words("status.tokens", tokens=amount(usage.total)),
        ]

    def _hints(self) -> list[Spans]:
        """A hint shows only while its key would really run its action."""
        actions = self._chat.actions
        vim = self._chat.vim
        if self._chat.focus.owner is KeyOwner.TERMINAL:
            return []
        hints: list[Spans] = []
        for action_id, key, hint in actions.hints():
            if key == "escape" and vim.takes(key, None):
                key = "escape escape"
            if text := hint.text() if hint.text else self._words(f"hint.{action_id}"):
                hints.append(
                    [(hint.keys() or key_label(key), PLAIN), (f" {text}", self._context.palette.muted)]
                )
        return hints
