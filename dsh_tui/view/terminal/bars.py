"""The strip of tabs, and the row under a terminal."""

from collections.abc import Callable
from functools import partial

from textual import events

from dsh_tui.config.keys import key_label
from dsh_tui.control.controller import Controller
from dsh_tui.control.features.explain import failure_in
from dsh_tui.control.tab_labels import ending_of, place_of, state_of
from dsh_tui.foreign import one_line
from dsh_tui.terminal.journal import State
from dsh_tui.terminal.terminal import Owner, Terminal
from dsh_tui.view.look import Look
from dsh_tui.view.palette import BOLD, PLAIN
from dsh_tui.view.text.rows import Row
from dsh_tui.view.text.spans import Span, Spans, joined, shortened, styled, width_of
from dsh_tui.view.widgets.rows import RowView, Touched

_TITLE_WIDTHS = (24, 16, 10)
_RIGHT_BUTTON = 3
_NEW = " + "


class Header(RowView):
    """The session's row, and under it the tabs once there is a terminal."""

    def __init__(self, look: Look, control: Controller) -> None:
        super().__init__(look, "header")
        self._control, self._tabs = control, control.tabs
        self._targets: list[tuple[int, int, Callable[[], object]]] = []
        """Of the last row: where each starts and ends, and what a click there does."""

    def show(self, session: Row, width: int, *, roomy: bool) -> None:
        actions, palette = self._control.actions, self.look.palette
        if not self._tabs.terminals.all:
            session.aside = [*session.aside, (f" {_NEW}", palette.muted)]
            self._targets = [(width - len(_NEW), width, actions["tab.new"].run)]
            self.fit([session] * roomy)
            return
        spans: list[Span] = []
        self._targets = []
        for label, act in self._labels(width):
            self._targets.append((width_of(spans), width_of([*spans, *label]), act))
            spans += [*label, ("│", palette.border)]
        self.fit([session, Row(spans[:-1], fill=palette.on_surface)] * roomy)

    def on_click(self, event: events.Click) -> None:
        has_badges = (
            event.y == 0
            and self.rows
            and self._control.remotes.has_fleet
            and self._control.remotes.fleet.board.hosts
        )
        if has_badges and len(_NEW) < self.size.width - event.x <= width_of(self.rows[0].aside):
            self._control.actions["show.fleet"].run()
            self.post_message(Touched())
        for start, end, act in self._targets if event.y == len(self.rows) - 1 else ():
            if start <= event.x < end:
                act()
                if event.button == _RIGHT_BUTTON and self._tabs.has_keys:
                    self._control.actions["tab.menu"].run()
                self.post_message(Touched())

    def _labels(self, width: int) -> list[tuple[Spans, Callable[[], object]]]:
        control, tabs, palette, every = self._control, self._tabs, self.look.palette, self._tabs.terminals.all
        news = [(" ⚠", palette.warning)] if control.deck.card else [(" ●", palette.accent)] * control.is_busy
        chat = self._label(1, [(self.look.words("tabs.chat"), PLAIN), *news], not tabs.is_focused)
        room = width - width_of(chat) - len(_NEW) - 1
        for title_width in _TITLE_WIDTHS:
            labels = [
                self._label(at, self._about(one, title_width), tabs.is_focused and one is tabs.current)
                for at, one in enumerate(every, 2)
            ]
            if sum(width_of(label) + 1 for label in labels) <= room:
                break
        first, end, current = (
            0,
            len(every),
            every.index(tabs.current) if tabs.current in every and tabs.current else 0,
        )

        def more() -> str:
            return f" +{len(every) - end + first} ▾ " * (end - first < len(every))

        while (
            end - first > 1
            and sum(width_of(label) + 1 for label in labels[first:end]) + len(more()) + bool(more()) > room
        ):
            first, end = (first, end - 1) if end - 1 > current else (first + 1, end)
        return [
            (chat, tabs.leave),
            *((labels[at], partial(tabs.focus, every[at])) for at in range(first, end)),
            *([([(more(), palette.accent)], control.actions["tab.list"].run)] if more() else []),
            ([(_NEW, palette.muted)], control.actions["tab.new"].run),
        ]

    def _label(self, number: int, about: Spans, is_active: bool) -> Spans:
        palette = self.look.palette
        spans = [
            ("▸" if is_active else " ", palette.accent),
            (f"{number} ", palette.muted),
            *about,
            (" ", PLAIN),
        ]
        return styled(spans, palette.on_user + BOLD if is_active else palette.muted)

    def _about(self, terminal: Terminal, title_width: int) -> Spans:
        palette, failure = self.look.palette, failure_in(self._control, terminal)
        marks = (
            (terminal.is_hidden, " ⊘", palette.muted),
            (terminal.state is State.RUNNING and not terminal.has_ended, " ●", palette.accent),
            (
                terminal.has_ended,
                " ✗" if terminal.code or terminal.lost else " ✓",
                palette.error if terminal.code or terminal.lost else palette.muted,
            ),
            (failure and not failure.explanation, " ?", palette.warning),
        )
        return [
            ("⚙ " * (terminal.recipe.owner is Owner.AGENT), palette.accent),
            *shortened([(one_line(terminal.title, 100), PLAIN)], title_width),
            *((mark, style) for shown, mark, style in marks if shown),
        ]


def terminal_bar(control: Controller, look: Look, terminal: Terminal, width: int, *, following: bool) -> Row:
    """What matters most comes first, and the hints take the room that is left."""
    palette, words, tabs, failure = look.palette, look.words, control.tabs, failure_in(control, terminal)
    state, *others = state_of(terminal, words)
    last = terminal.journal.last
    if control.window.flashed and tabs.is_focused:
        facts = [(one_line(control.window.flashed), palette.accent)]
    elif tabs.sends_next_key:
        facts = [(words("tabs.next_key"), palette.accent)]
    else:
        failed = last.code if last and terminal.state is State.IDLE and not terminal.has_ended else None
        parts = [
            (
                f"⚠ {words('status.deciding')}" * bool(control.deck.card or control.parked.waiting),
                palette.warning + BOLD,
            ),
            (words("tabs.fault", error=terminal.fault) * bool(terminal.fault), palette.error),
            (words("tabs.scrolled") * (not following), palette.accent),
            (terminal.id, palette.muted),
            (
                state,
                palette.error if terminal.lost or (terminal.has_ended and terminal.code) else palette.muted,
            ),
            (ending_of(failed, words) * bool(failed), palette.error),
            *((text, palette.muted) for text in others),
        ]
        facts = joined([[part] for part in parts], (" · ", palette.border))
    hinted = {
        "tab.reopen": terminal.has_ended and not terminal.lost,
        "tab.explain": failure,
        "tab.close": terminal.has_ended,
        "tab.toggle": tabs.is_focused,
    }
    keys = [("enter", words("hint.tab.reconnect"))] * bool(terminal.lost and tabs.has_keys)
    keys += [
        (key, words(f"hint.{name}"))
        for name, wanted in hinted.items()
        if wanted
        for key in control.actions.keys_of(name)[:1]
    ]
    keys += [
        (key.partition(" ")[0], words("hint.tab.menu")) for key in control.actions.keys_of("tab.menu")[:1]
    ]
    hints: list[Spans] = []
    for key, text in keys:
        hint = [(key_label(key), PLAIN), (f" {text}", palette.muted)]
        if width_of([*facts, *hint]) + sum(width_of(one) + 3 for one in hints) < width:
            hints.append(hint)
    aside = joined(hints, (" · ", palette.border))
    place = f" · {one_line(place_of(terminal))}"
    roomy = width_of([*facts, *aside]) + len(place) < width and not (
        control.window.flashed or tabs.sends_next_key
    )
    return Row([*facts, (place * roomy, palette.muted)], aside=aside, fill=palette.on_surface)
