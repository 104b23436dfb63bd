"""The header: the session's row, and under it the strip of tabs once there are several."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

from textual import events

from dsh_tui.control.core.actions import Actions
from dsh_tui.control.core.preferences import Preferences
from dsh_tui.control.machines.tab_labels import failure_in
from dsh_tui.control.machines.tabs import TerminalTabs
from dsh_tui.control.window.chat import Chat
from dsh_tui.control.window.strip import Tab, TabState, TabStrip
from dsh_tui.sanitize import one_line
from dsh_tui.terminal.journal import State
from dsh_tui.terminal.terminal import Owner, Terminal
from dsh_tui.view.chrome.title import title_row
from dsh_tui.view.extensions import Badge
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.kit.palette import BOLD, PLAIN
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.spans import Span, Spans, cells, shortened, styled, width_of
from dsh_tui.view.kit.widgets.rows import RowView, Touched

_TITLE_WIDTHS = (24, 16, 10)
_MIDDLE_BUTTON = 2
_RIGHT_BUTTON = 3
_NEW = " + "
_BETWEEN_BADGES = len(" · ")

_Label: TypeAlias = tuple[Spans, Callable[[], object], Tab | None]


class Header(RowView):
    def __init__(
        self, context: RenderContext, strip: TabStrip, tabs: TerminalTabs, preferences: Preferences
    ) -> None:
        super().__init__(context, "header")
        self._strip = strip
        self._tabs = tabs
        self._preferences = preferences
        self._actions: Actions | None = None
        self._strip_as_of: object = None
        self._drawn_strip = Row()
        self._places: list[tuple[int, int, Tab]] = []

    @property
    def rows_needed(self) -> int:
        return 2 if self._strip.has_several else 1

    def show(self, chat: Chat, badges: Sequence[Badge], width: int) -> None:
        self._actions = chat.actions
        title = title_row(chat.current.session, chat.navigator.trail, badges, self.context)
        targets = []
        if not self._strip.has_several:
            title.aside = [*title.aside, (f" {_NEW}", self.context.palette.muted)]
            targets.append((width - len(_NEW), width, partial(chat.actions.run, "tab.new")))
        start = width - width_of(title.aside)
        for badge in badges:
            targets.append((start, start + cells(badge.text), partial(chat.actions.run, badge.action_id)))
            start += cells(badge.text) + _BETWEEN_BADGES
        title.targets = targets
        self.fit([title, self._strip_row(chat, width)] if self._strip.has_several else [title])

    def on_click(self, event: events.Click) -> None:
        """A right click on a tab goes to it, and then opens its menu. A middle click closes it."""
        event.prevent_default()
        if event.button == _MIDDLE_BUTTON:
            self._close_tab_at(event)
            return
        super().on_click(event)
        if event.button == _RIGHT_BUTTON and event.y == 1 and self._tabs.has_keys and self._actions:
            self._actions.run("tab.menu")

    def _close_tab_at(self, event: events.Click) -> None:
        for start, end, tab in self._places:
            if event.y == 1 and start <= event.x < end and self._actions and tab in self._strip.all:
                self._strip.close_by_click(tab)
                self.post_message(Touched())

    def _strip_row(self, chat: Chat, width: int) -> Row:
        palette = self.context.palette
        strip = self._strip
        tabs = [
            (tab, strip.title_of(tab), strip.state_of(tab))
            if isinstance(tab, Chat)
            else (tab, self._about(tab, width))
            for tab in strip.all
        ]
        if (
            as_of := (chat, width, palette, self.context.words("tabs.chat"), strip.current, tabs)
        ) == self._strip_as_of:
            return self._drawn_strip
        self._strip_as_of = as_of
        spans: list[Span] = []
        targets = []
        self._places = []
        for label, act, tab in self._labels(chat, width):
            targets.append((width_of(spans), width_of([*spans, *label]), act))
            if tab is not None:
                self._places.append((*targets[-1][:2], tab))
            spans += [*label, ("│", palette.border)]
        self._drawn_strip = Row(spans[:-1], fill=palette.on_surface, targets=targets)
        return self._drawn_strip

    def _labels(self, chat: Chat, width: int) -> list[_Label]:
        palette = self.context.palette
        every = self._strip.all
        current = self._strip.current
        room = width - len(_NEW)
        for title_width in _TITLE_WIDTHS:
            labels = [
                self._label(at, self._about(one, title_width), one is current)
                for at, one in enumerate(every, 1)
            ]
            if sum(width_of(label) + 1 for label in labels) <= room:
                break
        shown = _that_fit(labels, every.index(current), room)
        strip: list[_Label] = [(labels[at], partial(self._strip.go_to, every[at]), every[at]) for at in shown]
        if hidden := len(every) - len(shown):
            out_of_sight = (tab for at, tab in enumerate(every) if at not in shown and isinstance(tab, Chat))
            waits = any(self._strip.state_of(tab) is TabState.WAITING for tab in out_of_sight)
            more = (_more(hidden, "⚠"), palette.warning) if waits else (_more(hidden), palette.accent)
            strip.append(([more], partial(chat.actions.run, "tab.list"), None))
        return [*strip, ([(_NEW, palette.muted)], partial(chat.actions.run, "tab.new"), None)]

    def _label(self, number: int, about: Spans, is_active: bool) -> Spans:
        palette = self.context.palette
        spans = [
            ("▸" if is_active else " ", palette.accent),
            (f"{number} ", palette.muted),
            *about,
            (" ", PLAIN),
        ]
        return styled(spans, palette.on_user + BOLD if is_active else palette.muted)

    def _about(self, tab: Tab, title_width: int) -> Spans:
        return (
            self._about_chat(tab, title_width)
            if isinstance(tab, Chat)
            else self._about_terminal(tab, title_width)
        )

    def _about_chat(self, chat: Chat, title_width: int) -> Spans:
        palette = self.context.palette
        words = self.context.words
        is_alone = len(self._strip.chats) == 1
        title = words("tabs.chat") if is_alone else self._strip.title_of(chat)
        marks = {
            TabState.WAITING: [(" ⚠", palette.warning)],
            TabState.WORKING: [(" ●", palette.accent)],
            TabState.UNREAD: [(" ✓", palette.success)],
        }
        return [*shortened([(title, PLAIN)], title_width), *marks.get(self._strip.state_of(chat), ())]

    def _about_terminal(self, terminal: Terminal, title_width: int) -> Spans:
        palette = self.context.palette
        spans = [("⚙ ", palette.accent)] if terminal.recipe.owner is Owner.AGENT else []
        spans += shortened([(one_line(terminal.title, 100), PLAIN)], title_width)
        if terminal.is_hidden:
            spans.append((" ⊘", palette.muted))
        if terminal.has_ended:
            spans.append((" ✗", palette.error) if terminal.code or terminal.lost else (" ✓", palette.muted))
        elif terminal.state is State.RUNNING:
            spans.append((" ●", palette.accent))
        if terminal.has_failed and not terminal.has_ended:
            spans.append((" !", palette.error + BOLD))
        if terminal.has_rung:
            spans.append((" ♪", palette.warning + BOLD))
        if (failure := failure_in(terminal, self._preferences.settings)) and not failure.explanation:
            spans.append((" ?", palette.warning))
        return spans


def _more(hidden: int, mark: str = "▾") -> str:
    return f" +{hidden} {mark} "


def _that_fit(labels: Sequence[Spans], current: int, room: int) -> range:
    """Tabs drop off the end, and then off the start. The current one stays."""
    shown = range(len(labels))
    while len(shown) > 1:
        hidden = len(labels) - len(shown)
        needed = sum(width_of(labels[at]) + 1 for at in shown) + (len(_more(hidden)) + 1 if hidden else 0)
        if needed <= room:
            break
        shown = shown[:-1] if shown[-1] > current else shown[1:]
    return shown
