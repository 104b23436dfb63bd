"""The status line: what is going on, and what the keys would do now."""

from dsh_tui.config.keys import key_label
from dsh_tui.control.connection.dsh import ConnectionState
from dsh_tui.control.core.key_owner import KeyOwner
from dsh_tui.control.window.chat import Chat
from dsh_tui.control.window.shared import Shared
from dsh_tui.document.document import Statistics, ViewDocument
from dsh_tui.document.entries import AssistantEntry, CompactionEntry, RetryEntry
from dsh_tui.sanitize import one_line
from dsh_tui.view.chrome.speed import Speedometer, streamed_tokens
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.kit.formats import amount, duration, sparkline
from dsh_tui.view.kit.palette import PLAIN
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.spans import Spans, cells, joined, padded, width_of

SPINNER_SECONDS = 0.12
_SEPARATOR = 3


class StatusLine:
    def __init__(self, shared: Shared, chat: Chat, context: RenderContext) -> None:
        self._services = shared.services
        self._preferences = shared.preferences
        self._connection = shared.connection
        self._chat = chat
        self._context = context
        self._words = context.words
        self._speed = Speedometer()

    def measure(self) -> None:
        """Call before each frame."""
        self._speed.sample(streamed_tokens(self._chat.current.document), self._context.now())

    def activity(self) -> str:
        """What the spinner is spinning for, if anything."""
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
        if (subagents := chat.current.session.working_subagents) and not chat.current.document.turn.running:
            return words("status.subagents", count=subagents)
        return self._work(chat.current.document)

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

    def _work(self, document: ViewDocument) -> str:
        words = self._words
        doing = words("status.working")
        for entry in document.in_progress():
            match entry:
                case AssistantEntry(preparing=tool) if tool:
                    doing = words("status.preparing", tool=one_line(tool, 40))
                case AssistantEntry(text=text):
                    doing = words("status.writing" if text else "status.thinking")
                case RetryEntry():
                    doing = words("status.retrying")
                case CompactionEntry():
                    doing = words("status.compacting")
        if document.turn.running and (started := document.turn.tally.started):
            return f"{doing} {duration(self._context.now() * 1000 - started, precise=False)}"
        return doing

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
        if doing := self.activity():
            return [(f"{self._spinner()} ", palette.accent), (doing, PLAIN)], [*queued, *self._progress()]
        if deciding:
            return deciding, queued
        return (), [] if chat.pages.last else self._totals(chat.navigator.document.session.statistics)

    def _spinner(self) -> str:
        settings = self._preferences.settings
        frames = settings.spinner if settings.animation else ("●",)
        return padded(
            frames[int(self._context.now() / SPINNER_SECONDS) % len(frames)], max(map(cells, frames))
        )

    def _progress(self) -> list[str]:
        document = self._chat.current.document
        figures = []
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
            words("status.cache", share=usage.cache_read / (read or 1)),
            words("status.tokens", tokens=amount(usage.total)),
        ]

    def _hints(self) -> list[Spans]:
        """A hint shows only while its key would really run its action."""
        actions = self._chat.actions
        if self._chat.focus.owner is KeyOwner.TERMINAL:
            return []
        hints: list[Spans] = []
        for action_id, hint in actions.hinted:
            if (key := actions.key_for(action_id)) is None:
                continue
            if text := hint.text() if hint.text else self._words(f"hint.{action_id}"):
                hints.append(
                    [(hint.keys() or key_label(key), PLAIN), (f" {text}", self._context.palette.muted)]
                )
        return hints
