"""The status line: what is going on, and what the keys would do now."""

from dsh_tui.control.controller import Controller
from dsh_tui.control.keyboard import key_label
from dsh_tui.control.link import LinkState
from dsh_tui.document.entries import AssistantEntry, CompactionEntry, RetryEntry
from dsh_tui.foreign import one_line
from dsh_tui.view.formats import duration
from dsh_tui.view.look import Look
from dsh_tui.view.palette import PLAIN
from dsh_tui.view.text.rows import Row
from dsh_tui.view.text.spans import Span, Spans, joined, width_of

SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
SPINNER_SECONDS = 0.1

# Most important first. A hint shows only while its key would really run its action.
_HINTED = (
    "picker.choose",
    "picker.scope",
    "picker.close",
    "menu.complete",
    "menu.close",
    "entries.toggle",
    "entries.leave",
    "card.choose",
    "card.focus",
    "card.back",
    "card.reject",
    "card.toggle",
    "card.leave",
    "card.earlier_question",
    "turn.interrupt",
    "message.send",
    "message.steer",
    "queue.take_back",
    "entries.previous",
)


def activity(control: Controller, look: Look) -> str:
    """What the spinner is spinning for, if anything."""
    words, document = look.words, control.document
    if control.link.state is LinkState.RECONNECTING:
        trouble = one_line(control.link.trouble)
        return words("status.reconnect_failed", cause=trouble) if trouble else words("status.reconnecting")
    if control.link.state is LinkState.STARTING:
        return words("status.starting")
    if control.deck.card is not None or control.picker is not None:
        return ""
    if control.sessions.is_opening:
        return words("status.opening")
    if not control.is_busy:
        return ""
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
    started = document.turn.started if document.turn.running else 0
    return f"{doing} {duration(look.now() * 1000 - started, precise=False)}" if started else doing


def status_row(control: Controller, look: Look, width: int, *, following: bool) -> Row:
    palette, words = look.palette, look.words
    left: list[Span] = []
    if control.window.flashed:
        left = [(one_line(control.window.flashed), palette.accent)]
    elif doing := activity(control, look):
        frame = SPINNER[int(look.now() / SPINNER_SECONDS) % len(SPINNER)]
        left = [(f"{frame} ", palette.accent), (doing, PLAIN)]
    elif control.deck.card is not None and control.picker is None:
        left = [(words("status.deciding"), palette.muted)]
    if queued := len(control.outbox.waiting()):
        left = joined([left, [(words("status.queued", count=queued), palette.muted)]], (" · ", palette.muted))
    hints: list[Spans] = []
    if not following and control.picker is None and (key := control.actions.key_for("transcript.end")):
        hints.append([(f"↓ {key_label(key)} {words('hint.transcript.end')}", palette.accent)])
    hints += [hint for action_id in _HINTED if (hint := _hint(control, look, action_id))]
    room = min(width - width_of(left) - 2, width * 2 // 3)
    while len(hints) > 1 and width_of(joined(hints, (" · ", PLAIN))) > room:
        hints.pop()
    return Row(left, aside=joined(hints, (" · ", palette.border)))


def _hint(control: Controller, look: Look, action_id: str) -> Spans:
    if (key := control.actions.key_for(action_id)) is None:
        return ()
    card = control.deck.card
    match action_id:
        case "card.reject" if card:
            text = card.reject_hint
        case "card.choose" if card and card.writing:
            text = look.words("hint.card.submit")
        case "card.choose" if card and card.highlighted is None and not card.ticked:
            return [
                (f"1–{min(9, len(card.choices))}", PLAIN),
                (f" {look.words('hint.card.pick')}", look.palette.muted),
            ]
        case "card.focus" if control.actions.key_for("card.choose"):
            return ()
        case "message.send" if not control.is_busy:
            return ()
        case _:
            text = look.words(f"hint.{action_id}")
    return [(key_label(key), PLAIN), (f" {text}", look.palette.muted)]
