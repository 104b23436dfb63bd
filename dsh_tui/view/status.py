"""The status line: what is going on, and what the keys would do now."""

from collections.abc import Callable

from dsh_tui.config.keys import key_label
from dsh_tui.control.chooser import Chooser
from dsh_tui.control.controller import Controller
from dsh_tui.control.link import LinkState
from dsh_tui.document.document import Statistics, ViewDocument
from dsh_tui.document.entries import AssistantEntry, CompactionEntry, RetryEntry
from dsh_tui.foreign import one_line
from dsh_tui.view.formats import amount, duration, sparkline
from dsh_tui.view.look import Look
from dsh_tui.view.pages.image import Picture
from dsh_tui.view.pages.search import Search
from dsh_tui.view.palette import PLAIN
from dsh_tui.view.speed import Speedometer, streamed_tokens
from dsh_tui.view.text.rows import Row
from dsh_tui.view.text.spans import Spans, cells, joined, padded, width_of

SPINNER_SECONDS = 0.12

# Most important first. A hint shows only while its key would really run its action.
_HINTED = (
    "page.choose",
    "page.right",
    "picker.scope",
    "job.kill",
    "page.close",
    "trajectory.next_error",
    "trajectory.next_turn",
    "menu.complete",
    "menu.close",
    "entry.open",
    "entry.toggle",
    "entries.leave",
    "subagent.leave",
    "card.choose",
    "card.focus",
    "card.back",
    "card.reject",
    "card.toggle",
    "card.leave",
    "card.earlier_question",
    "entry.copy_rollback",
    "entry.show_job",
    "entry.copy",
    "entry.copy_code",
    "entry.fork",
    "entry.rate",
    "shell.interrupt",
    "turn.interrupt",
    "message.send",
    "message.send_other",
    "queue.take_back",
    "entries.previous",
    "help.keys",
)
_SEPARATOR = 3


def activity(control: Controller, look: Look) -> str:
    """What the spinner is spinning for, if anything."""
    words, document = look.words, control.document
    if control.link.state is LinkState.RECONNECTING:
        trouble = one_line(control.link.trouble)
        return words("status.reconnect_failed", cause=trouble) if trouble else words("status.reconnecting")
    if control.link.state is LinkState.STARTING:
        return words("status.starting")
    if control.deck.card is not None:
        return ""
    if control.sessions.is_opening:
        return words("status.opening")
    if not control.is_busy:
        return words("shell.running") if control.shell.is_running else ""
    if control.working_subagents and not document.turn.running:
        return words("status.subagents", count=control.working_subagents)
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
    started = document.turn.tally.started if document.turn.running else 0
    return f"{doing} {duration(look.now() * 1000 - started, precise=False)}" if started else doing


class StatusLine:
    def __init__(self, control: Controller, look: Look, shown: Callable[[], ViewDocument]) -> None:
        self._shown = shown
        self._control, self._look, self._words = control, look, look.words
        self._speed = Speedometer()

    def row(self, width: int, *, following: bool, walking: bool) -> Row:
        """Room goes to the news, then the hints that matter, then the figures, then the other hints."""
        palette, control = self._look.palette, self._control
        news, figures = self._news()
        hints = [hint for action_id in _HINTED if (hint := self._hint(action_id))]
        if not following and (key := control.actions.key_for("transcript.end")):
            back = [(f"↓ {key_label(key)} {self._words('hint.transcript.end')}", palette.accent)]
            hints.insert(len(hints) if walking else 0, back)
        urgent = walking or control.deck.card or control.pages.top or not control.fields.draft.is_empty
        first = len(hints) if urgent else 1 + (not following)
        left, right = [news], list[Spans]()
        room = width - width_of(news) + 1
        for side, part in [
            *((right, hint) for hint in hints[:first]),
            *((left, [(text, palette.muted)]) for text in figures),
            *((right, hint) for hint in hints[first:]),
        ]:
            if width_of(part) + _SEPARATOR <= room or (side is right and not right):
                side.append(part)
                room -= width_of(part) + _SEPARATOR
        return Row(joined(left, (" · ", palette.muted)), aside=joined(right, (" · ", palette.border)))

    def chord_row(self, first: str) -> Row:
        following = self._control.actions.following(first)
        text = self._words("hint.chord", key=key_label(first))
        if list(following) == [first]:
            text = self._words(
                "hint.again", key=key_label(first), action=self._words(f"action.{following[first].id}")
            )
        return Row([(text, self._look.palette.accent)])

    def _news(self) -> tuple[Spans, list[str]]:
        control, palette, words = self._control, self._look.palette, self._words
        queued = [words("status.queued", count=count)] if (count := len(control.outbox.waiting())) else []
        deciding = (
            [(words("status.deciding"), palette.warning if control.pages.top else palette.muted)]
            if control.deck.card and not control.deck.is_modal
            else []
        )
        if control.window.flashed:
            return [(one_line(control.window.flashed), palette.accent)], []
        if isinstance(page := control.pages.top, Search) and page.query:
            return joined([[(page.position, palette.accent)], deciding], (" · ", palette.muted)), []
        if doing := activity(control, self._look):
            frames = control.settings.spinner if control.settings.animation else ("●",)
            frame = padded(
                frames[int(self._look.now() / SPINNER_SECONDS) % len(frames)], max(map(cells, frames))
            )
            return [(f"{frame} ", palette.accent), (doing, PLAIN)], [*queued, *self._progress()]
        if deciding:
            return deciding, queued
        return (), [] if control.pages.last else self._totals(self._shown().session.statistics)

    def _progress(self) -> list[str]:
        document, rates = self._control.document, self._speed.rates
        streamed = streamed_tokens(document)
        self._speed.sample(streamed, self._look.now())
        tokens = streamed + (document.turn.tally.tokens if document.turn.running else 0)
        gauge = f"{sparkline(rates)} {self._words('status.speed', rate=round(rates[-1]))}" if rates else ""
        return [
            text
            for text in (gauge, self._words("status.tokens", tokens=amount(tokens)) if tokens else "")
            if text
        ]

    def _totals(self, counts: Statistics) -> list[str]:
        words, usage = self._words, counts.usage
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

    def _hint(self, action_id: str) -> Spans:
        control, words, muted = self._control, self._words, self._look.palette.muted
        if control.tabs.has_keys or (key := control.actions.key_for(action_id)) is None:
            return ()
        card, page = control.deck.card, control.pages.top
        match action_id:
            case "card.reject" if card:
                text = card.reject_hint
            case "card.back" if card and not card.choices:
                text = words("card.cancel_hint")
            case "card.choose" if card and card.writing:
                text = words("hint.card.submit")
            case "card.choose" if card and not card.choices:
                return ()
            case "card.choose" if card and card.highlighted is None and not card.ticked:
                return [
                    (f"1–{min(9, len(card.choices))}".removesuffix("–1"), PLAIN),
                    (f" {words('hint.card.pick')}", muted),
                ]
            case "card.focus" if control.actions.key_for("card.choose"):
                return ()
            case "turn.interrupt" if not control.outbox.is_open and not control.document.turn.running:
                text = words("hint.queue.take_back")
            case "message.send" if not control.is_busy:
                return ()
            case "message.send" | "message.send_other":
                steers = (action_id == "message.send") == (control.settings.busy_enter == "steer")
                text = words("hint.steer" if steers else "hint.queue")
            case "help.keys" if page or card or control.is_busy or control.actions.key_for("entries.leave"):
                return ()
            case "page.choose" if page and page.is_a_document:
                return ()
            case "page.choose" if page and page.choose_hint:
                text = words(page.choose_hint)
            case "page.choose" if isinstance(page, Chooser):
                text = words("hint.card.pick")
            case "page.right":
                what = page.step_hint if page else "hint.change"
                return [
                    ("←→", PLAIN),
                    (f" {words(what)}", muted),
                ]
            case "entries.previous" if control.actions.key_for("entries.leave"):
                return ()
            case "page.choose" if isinstance(page, Search):
                return [("↑↓", PLAIN), (f" {words('hint.search.move')}", muted)]
            case "page.choose" if isinstance(page, Picture):
                text = words("hint.picture.sharp")
            case _:
                text = words(f"hint.{action_id}")
        return [(key_label(key), PLAIN), (f" {text}", muted)]
