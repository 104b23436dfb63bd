"""The row under a terminal. What matters most comes first, and the hints take the room that is left."""

from collections.abc import Iterator

from dsh_tui.config.keys import key_label
from dsh_tui.control.core.actions import Actions
from dsh_tui.control.machines.tab_labels import ending_of, failure_in, place_of, state_of
from dsh_tui.control.pages.page import Page
from dsh_tui.control.window.chat import Chat
from dsh_tui.control.window.shared import Shared
from dsh_tui.sanitize import one_line
from dsh_tui.terminal.journal import State
from dsh_tui.terminal.terminal import Terminal
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.kit.palette import BOLD, PLAIN
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.spans import Span, Spans, joined, width_of


class TerminalBar:
    def __init__(self, shared: Shared, context: RenderContext) -> None:
        self._services = shared.services
        self._preferences = shared.preferences
        self._sessions = shared.sessions
        self._tabs = shared.tabs
        self._context = context

    def row(self, chat: Chat, terminal: Terminal, width: int, *, following: bool) -> Row:
        palette = self._context.palette
        flashed = self._services.flashed
        if flashed and self._tabs.is_focused:
            facts = [(one_line(flashed), palette.accent)]
        elif self._tabs.sends_next_key:
            facts = [(self._context.words("tabs.next_key"), palette.accent)]
        else:
            facts = joined(
                [[fact] for fact in self._facts(chat, terminal, following)], (" · ", palette.border)
            )
        hints: list[Spans] = []
        for key, text in self._keys(chat.actions, terminal):
            hint = [(key_label(key), PLAIN), (f" {self._context.words(text)}", palette.muted)]
            if width_of([*facts, *hint]) + sum(width_of(one) + 3 for one in hints) < width:
                hints.append(hint)
        aside = joined(hints, (" · ", palette.border))
        place = f" · {one_line(place_of(terminal))}"
        if width_of([*facts, *aside]) + len(place) < width and not (flashed or self._tabs.sends_next_key):
            facts = [*facts, (place, palette.muted)]
        return Row(facts, aside=aside, fill=palette.on_surface)

    def search_row(self, page: Page, actions: Actions) -> Row:
        palette = self._context.palette
        words = self._context.words
        typed = (one_line(page.query), PLAIN) if page.query else (words(page.placeholder), palette.muted)
        hints = [page.status, f"↑↓ {words('hint.search.move')}"]
        hints += [f"{key_label(key)} {words('hint.page.close')}" for key in actions.keys_of("page.close")[:1]]
        aside = [(" · ".join(filter(None, hints)), palette.muted)]
        return Row([typed], [("❯ ", palette.accent)], aside, palette.on_surface)

    def _facts(self, chat: Chat, terminal: Terminal, following: bool) -> Iterator[Span]:
        palette = self._context.palette
        words = self._context.words
        if chat.cards.card or self._sessions.parked_waiting:
            yield f"⚠ {words('status.deciding')}", palette.warning + BOLD
        if terminal.fault:
            yield words("tabs.fault", error=terminal.fault), palette.error
        if not following:
            yield words("tabs.scrolled"), palette.accent
        yield terminal.id, palette.muted
        state, *others = state_of(terminal, words)
        yield (
            state,
            palette.error if terminal.lost or (terminal.has_ended and terminal.code) else palette.muted,
        )
        last = terminal.journal.last
        if last and last.code and terminal.state is State.IDLE and not terminal.has_ended:
            yield ending_of(last.code, words), palette.error
        for text in others:
            yield text, palette.muted

    def _keys(self, actions: Actions, terminal: Terminal) -> Iterator[tuple[str, str]]:
        """Each with the message key of its hint."""
        if terminal.lost and self._tabs.has_keys:
            yield "enter", "hint.tab.reconnect"
        wanted = {
            "tab.reopen": terminal.has_ended and not terminal.lost,
            "tab.explain": failure_in(terminal, self._preferences.settings),
            "tab.close": terminal.has_ended,
            "tab.toggle": self._tabs.is_focused,
        }
        for action_id, is_wanted in wanted.items():
            if is_wanted and (keys := actions.keys_of(action_id)):
                yield keys[0], f"hint.{action_id}"
        if keys := actions.keys_of("tab.menu"):
            yield keys[0].partition(" ")[0], "hint.tab.menu"
