"""The terminal's side of the screen."""

from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

from textual.geometry import Offset, Size

from dsh_tui.config.themes import Theme
from dsh_tui.control.core.actions import Action
from dsh_tui.control.core.interfaces import OuterTerminal
from dsh_tui.control.pages.page import Page
from dsh_tui.control.window.chats import Chats
from dsh_tui.control.window.shared import Shared
from dsh_tui.sanitize import one_line
from dsh_tui.terminal.terminal import Terminal
from dsh_tui.view.chrome.menus import chord_rows
from dsh_tui.view.extensions import TerminalRow
from dsh_tui.view.kit.context import MARGIN, RenderContext
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.spans import cells
from dsh_tui.view.kit.widgets.boxes import Box
from dsh_tui.view.kit.widgets.rows import RowView
from dsh_tui.view.pages.view import PageView
from dsh_tui.view.terminal.bar import TerminalBar
from dsh_tui.view.terminal.pane import TerminalPane
from dsh_tui.view.terminal.reader import TerminalReader

_SMALLEST = Size(10, 2)


def _colours(theme: Theme) -> tuple[str, str]:
    """The ink and the paper, for a program that asks. A theme may leave either to the outer terminal."""
    ink, paper = ("#ffffff", "#000000") if theme.dark else ("#000000", "#ffffff")
    return (
        theme.text if theme.text.startswith("#") else ink,
        theme.background if theme.background.startswith("#") else paper,
    )


class TerminalSide(Box):
    """The first shows the current terminal. One that stands `beside` it shows another, and has no keys."""

    def __init__(
        self,
        shared: Shared,
        chats: Chats,
        context: RenderContext,
        outer: OuterTerminal,
        beside: "TerminalSide | None" = None,
    ) -> None:
        self._is_second = beside is not None
        self._tabs = shared.tabs
        self._chats = chats
        self.context = context
        self.pane = TerminalPane(context, outer.copy, self._pressed)
        self.room = Size(0, 0)
        """What it has, or would have if it were shown."""
        self._extra = RowView(context, "terminal-rows")
        self._bar = RowView(context, "terminal-bar")
        super().__init__(self.pane, self._extra, self._bar, id=None if beside else "side")
        self._bar_rows = TerminalBar(shared, context)
        self._readers: WeakKeyDictionary[Terminal, TerminalReader] = (
            beside._readers if beside else WeakKeyDictionary()
        )
        self._extras: Sequence[TerminalRow] = ()
        self._is_covered = False
        self.display = False
        self.pane.wheeled.subscribe(lambda rows: self._scroll(self.pane.terminal, rows))
        self._tabs.typed.subscribe(self._show_the_end)

    @property
    def cursor(self) -> tuple[Offset, int] | None:
        """Where the outer terminal's own cursor belongs, and its shape."""
        if page := self._page:
            caret = self._bar.region.offset + Offset(2 + cells(one_line(page.query)), 0)
            return (caret, 0) if page.placeholder else None
        terminal = self._tabs.current
        if terminal is None or not self._tabs.has_keys or terminal.has_ended or self._is_covered:
            return None
        screen = terminal.screen
        if screen.cursor.hidden or self.reader_of(terminal).viewport.top is not None:
            return None
        place = Offset(min(screen.cursor.x, screen.columns - 1), screen.cursor.y)
        return self.pane.region.offset + place, terminal.emulator.cursor_shape

    def reader_of(self, terminal: Terminal) -> TerminalReader:
        if terminal not in self._readers:
            self._readers[terminal] = TerminalReader(terminal.emulator)
        self._readers[terminal].catch_up()
        return self._readers[terminal]

    def selected_in(self, terminal: Terminal) -> str:
        return self.pane.selected_text() if terminal is self.pane.terminal else ""

    def actions(self) -> list[Action]:
        def scrolls(terminal: Terminal) -> bool:
            return self._tabs.shown is terminal and not terminal.screen.is_alternate

        return [
            self._tabs.action("page_up", lambda one: self._scroll(one, 2 - one.screen.lines), scrolls),
            self._tabs.action("page_down", lambda one: self._scroll(one, one.screen.lines - 2), scrolls),
        ]

    def place(self, room: Size, extras: Sequence[TerminalRow]) -> None:
        """Tell the terminals their size and their colours."""
        self.room = room
        self._extras = extras
        self.styles.width, self.styles.height = room
        rows = room.height - 1 - sum(extra.fits(room.height) for extra in extras)
        terminals = self._tabs.terminals
        size = max(_SMALLEST.width, room.width), max(_SMALLEST.height, rows)
        terminals.colours = _colours(self.context.palette.theme)
        if not self._is_second:
            terminals.size = size
        terminal = self.pane.terminal = self._tabs.shown_beside if self._is_second else self._tabs.shown
        self.display = terminal is not None
        if terminal is not None:
            terminal.emulator.colours = terminals.colours
            terminal.resize(*size)
            self.pane.selects_words = not terminal.emulator.input_modes.mouse

    def draw(self, top: PageView[Any] | None) -> None:
        if (terminal := self.pane.terminal) is None:
            return
        chat = self._chats.active
        width, height = self.room
        viewport = self.reader_of(terminal).viewport
        if self._is_second:
            self.pane.show(viewport, numbering=terminal.screen.is_alternate)
            self._bar.paint([Row([(one_line(terminal.title), self.context.palette.muted)], MARGIN)])
            return
        following = chat.actions.following(chat.keyboard.chord) if self._tabs.has_keys else {}
        cover = chord_rows(following, self.context, width) if following else []
        self._is_covered = bool(cover)
        self._extra.fit([extra.row(terminal, width) for extra in self._extras if extra.fits(height)])
        if top is not None and top.in_place_of_terminal:
            self.pane.show(top.in_place_of_terminal)
            palette = self.context.palette
            self._bar.paint([Row([(one_line(top.page.status), palette.accent)], fill=palette.on_surface)])
        elif top is not None and top.page.is_for_terminal:
            self.pane.show(viewport, decorate=top.decorated, numbering=terminal.screen.is_alternate)
            self._bar.paint([self._bar_rows.search_row(top.page, chat.actions)])
        else:
            self.pane.show(viewport, numbering=terminal.screen.is_alternate, cover=cover)
            self._bar.paint([self._bar_rows.row(chat, terminal, width, following=viewport.top is None)])

    def report(self) -> None:
        for extra in self._extras:
            extra.report(self.pane.terminal if extra.fits(self.room.height) else None)

    @property
    def _page(self) -> Page | None:
        """One that takes typing about the terminal."""
        page = self._chats.active.pages.top
        return page if page and page.is_for_terminal else None

    def _pressed(self) -> bool:
        """The second side then shows another terminal, so the click must select nothing there."""
        if self.pane.terminal is not None and self._page is None:
            self._tabs.focus(self.pane.terminal)
        return self._is_second

    def _scroll(self, terminal: Terminal | None, rows: int) -> None:
        if (page := self._page) and not page.placeholder:
            page.move(rows)
        elif terminal is not None:
            self.reader_of(terminal).viewport.scroll(rows)

    def _show_the_end(self) -> None:
        if self._tabs.current is not None:
            self.reader_of(self._tabs.current).viewport.top = None
            self.pane.clear_selection()
