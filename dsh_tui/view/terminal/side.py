"""The terminal's side of the screen, and the actions that need what it shows."""

from weakref import WeakKeyDictionary

from textual.geometry import Offset, Size

from dsh_tui.config.keys import key_label
from dsh_tui.control.actions import Action
from dsh_tui.control.controller import Controller
from dsh_tui.control.features.explain import Explanations, failure_in, suggestion_in
from dsh_tui.control.features.tabs import send_to_chat
from dsh_tui.control.tab_labels import latest_in
from dsh_tui.foreign import one_line
from dsh_tui.terminal.journal import State
from dsh_tui.terminal.terminal import Terminal
from dsh_tui.view.look import Look
from dsh_tui.view.menus import chord_rows
from dsh_tui.view.pages.answer import AnswerPage
from dsh_tui.view.palette import PLAIN
from dsh_tui.view.terminal.bars import terminal_bar
from dsh_tui.view.terminal.pane import TerminalPane
from dsh_tui.view.terminal.reader import TerminalReader, TerminalSearch
from dsh_tui.view.text.rows import Row
from dsh_tui.view.text.spans import cells
from dsh_tui.view.widgets.boxes import Box
from dsh_tui.view.widgets.rows import RowView

_SMALLEST = Size(10, 2)
_STATS_FROM_ROWS = 10


class TerminalSide(Box):
    def __init__(self, control: Controller, look: Look) -> None:
        self._control, self._look, self._tabs = control, look, control.tabs
        self.pane = TerminalPane(look, control.desk.copy, self._pressed)
        self._stats, self._bar = RowView(look, "stats"), RowView(look, "terminal-bar")
        super().__init__(self.pane, self._stats, self._bar, id="side")
        self._readers: WeakKeyDictionary[Terminal, TerminalReader] = WeakKeyDictionary()
        self._explanations = Explanations(control)
        self._inputs = 0
        self._covered = False
        self.pane.on_wheel = lambda rows: self._scroll(self._tabs.shown, rows)
        self.display = False

    @property
    def cursor(self) -> tuple[Offset, int] | None:
        """Where the outer terminal's own cursor belongs, and its shape."""
        if isinstance(page := self._control.pages.top, TerminalSearch):
            return self._bar.region.offset + Offset(2 + cells(one_line(page.query)), 0), 0
        terminal = self._tabs.current
        if terminal is None or not self._tabs.has_keys or terminal.has_ended or self._covered:
            return None
        screen = terminal.screen
        if screen.cursor.hidden or self._reader(terminal).viewport.top is not None:
            return None
        return self.pane.region.offset + Offset(
            min(screen.cursor.x, screen.columns - 1), screen.cursor.y
        ), terminal.emulator.cursor_shape

    def sync(self, size: Size, chord: str) -> None:
        """`size` is what it has, or would have if it were shown."""
        control, look, tabs, theme = self._control, self._look, self._tabs, self._look.palette.theme
        has_stats = control.settings.terminal_stats and size.height >= _STATS_FROM_ROWS
        rows = size.height - 1 - has_stats
        grid = tabs.terminals.size = max(_SMALLEST.width, size.width), max(_SMALLEST.height, rows)
        self._sync_stats(tabs.shown if has_stats else None, size.width)
        usual = ("#ffffff", "#000000")[:: 1 if theme.dark else -1]
        ink, paper = (
            own if own.startswith("#") else other
            for own, other in zip((theme.text, theme.background), usual, strict=True)
        )
        tabs.terminals.colours = ink, paper
        terminal = self.pane.terminal = tabs.shown
        self.display = terminal is not None
        if terminal is None:
            return
        terminal.emulator.colours = ink, paper
        self.pane.selects_words = not terminal.emulator.input_modes.mouse
        terminal.resize(*grid)
        reader, search = self._reader(terminal), control.pages.top
        if self._inputs != tabs.inputs:
            self._inputs, reader.viewport.top = tabs.inputs, None
            self.pane.clear_selection()
        following = control.actions.following(chord) if tabs.has_keys else {}
        cover = chord_rows(following, look, size.width) if following else []
        self._covered = bool(cover)
        decorate = search.decorated if isinstance(search, TerminalSearch) else lambda _, row: row
        self.pane.show(
            reader.viewport, decorate=decorate, numbering=terminal.screen.is_alternate, cover=cover
        )
        if isinstance(search, TerminalSearch):
            typed = (
                (one_line(search.query), PLAIN)
                if search.query
                else (look.words(search.placeholder), look.palette.muted)
            )
            closes = (
                f"{key_label(key)} {look.words('hint.page.close')}"
                for key in control.actions.keys_of("page.close")[:1]
            )
            hints = search.position, f"↑↓ {look.words('hint.search.move')}", *closes
            aside = [(" · ".join(filter(None, hints)), look.palette.muted)]
            self._bar.paint([Row([typed], [("❯ ", look.palette.accent)], aside, look.palette.on_surface)])
        else:
            self._bar.paint(
                [terminal_bar(control, look, terminal, size.width, following=reader.viewport.top is None)]
            )

    def actions(self) -> list[Action]:
        tabs = self._tabs

        def scrolls(terminal: Terminal) -> bool:
            return tabs.shown is terminal and not terminal.screen.is_alternate

        return [
            tabs.action("page_up", lambda one: self._scroll(one, 2 - one.screen.lines), scrolls),
            tabs.action("page_down", lambda one: self._scroll(one, one.screen.lines - 2), scrolls),
            tabs.action(
                "search", lambda one: self._control.pages.open(TerminalSearch(self._reader(one), self._look))
            ),
            tabs.action("copy", lambda one: self._control.desk.copy(self._of_interest(one))),
            tabs.action("to_chat", lambda one: send_to_chat(self._control, self._of_interest(one))),
            tabs.action("explain", self._explain, lambda one: failure_in(self._control, one)),
        ]

    def _sync_stats(self, terminal: Terminal | None, width: int) -> None:
        control, page = self._control, self._control.pages.last
        if not control.remotes.is_loaded:
            self._stats.fit([Row()] * bool(terminal))
            return
        from dsh_tui.view.terminal.stats import StatsPage, stats_bar

        monitors = control.remotes.machines.monitors
        is_up = terminal is not None and not (terminal.is_connecting or terminal.lost)
        if isinstance(page, StatsPage):
            monitors.show(page.host, in_detail=True)
        else:
            monitors.show(terminal.recipe.host if terminal and is_up else None)
        row = stats_bar(monitors, terminal.recipe.host, self._look, width) if terminal and is_up else Row()
        row.on_click = control.actions["tab.stats"].run
        self._stats.fit([row] * bool(terminal))

    def _pressed(self) -> None:
        if self._tabs.current is not None and not isinstance(self._control.pages.top, TerminalSearch):
            self._tabs.focus(self._tabs.current)

    def _reader(self, terminal: Terminal) -> TerminalReader:
        if terminal not in self._readers:
            self._readers[terminal] = TerminalReader(terminal.screen)
        self._readers[terminal].catch_up()
        return self._readers[terminal]

    def _scroll(self, terminal: Terminal | None, rows: int) -> None:
        if terminal is not None:
            self._reader(terminal).viewport.scroll(rows)

    def _of_interest(self, terminal: Terminal) -> str:
        selected = self.pane.selected_text() if terminal is self.pane.terminal else ""
        return selected or latest_in(terminal, self._look.words)

    def _explain(self, terminal: Terminal) -> None:
        control = self._control
        if (failure := failure_in(control, terminal)) is None:
            return
        page = AnswerPage(
            self._look, control.window, "action.tab.explain", "tabs.explain_note", f"$ {failure.command}"
        )

        def put_on_prompt() -> None:
            self._tabs.focus(terminal)
            self._tabs.paste(suggestion_in(failure.explanation))

        page.offer = lambda: (
            put_on_prompt
            if suggestion_in(failure.explanation)
            and terminal.state is State.IDLE
            and not (terminal.has_ended or terminal.is_half_typed)
            else None
        )
        page.choose_hint = "hint.tab.on_prompt"
        control.pages.open(page)
        self._explanations.explain(failure, page.show)
