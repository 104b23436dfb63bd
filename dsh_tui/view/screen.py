"""The only screen: the header, the chats side by side, and one or two terminals."""

from textual import events
from textual.app import ComposeResult
from textual.geometry import Offset, Size

from dsh_tui.control.core.interfaces import OuterTerminal
from dsh_tui.control.session.targets import Launch
from dsh_tui.control.window.chat import Chat
from dsh_tui.control.window.chats import Chats
from dsh_tui.control.window.shared import Shared
from dsh_tui.control.window.strip import TabStrip
from dsh_tui.view.chrome.title import session_badges
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.widgets.boxes import Box
from dsh_tui.view.kit.widgets.rows import RowView
from dsh_tui.view.platform.painted_screen import PaintedScreen
from dsh_tui.view.session_pane import SessionPane
from dsh_tui.view.terminal.header import Header
from dsh_tui.view.terminal.side import TerminalSide

_ROOMY_HEIGHT = 12
"""Below this, the header, the rules and the footer give way."""
_HEADER_ROWS = 2
"""With the strip of tabs."""


def _halves(whole: Size, layout: str) -> tuple[Size, Size]:
    """The chats' size, and the terminal's."""
    width, height = whole
    if layout == "beside":
        return Size(width - width // 2 - 1, height), Size(width // 2, height)
    if layout == "under":
        return Size(width, height - height // 2 - 1), Size(width, height // 2)
    return whole, whole


class MainScreen(PaintedScreen, inherit_bindings=False):
    AUTO_FOCUS = "#draft"

    def __init__(
        self, shared: Shared, chats: Chats, strip: TabStrip, context: RenderContext, outer: OuterTerminal
    ) -> None:
        super().__init__()
        self._shared = shared
        self._tabs = shared.tabs
        self._chats = chats
        self._strip = strip
        self._outer = outer
        self.context = context
        self.panes: dict[Chat, SessionPane] = {}
        self.header = Header(context, strip, shared.tabs, shared.preferences)
        self.terminal = TerminalSide(shared, chats, context, outer)
        self._second_terminal = TerminalSide(shared, chats, context, outer, beside=self.terminal)
        self._talk = Box(id="talk", classes="beside")
        self._divider = RowView(context, "divider")
        self._divider.display = False
        self._body = Box(self._talk, self._second_terminal, self._divider, self.terminal, id="body")
        self._arranged: list[SessionPane] = []

    @property
    def active(self) -> SessionPane:
        return self.panes[self._chats.active]

    @property
    def caret(self) -> Offset:
        return cursor[0] if (cursor := self.terminal.cursor) else self.active.editor.cursor_screen_offset

    def add_pane(self, launch: Launch) -> SessionPane:
        pane = SessionPane(self._shared, self._chats, launch, self.context, self._outer)
        pane.chat.actions.add(*self.terminal.actions())
        self.panes[pane.chat] = pane
        self._chats.add(pane.chat)
        if self._talk.is_attached:
            pane.display = False
            self._talk.mount(pane)
        else:
            self._talk.compose_add_child(pane)
        return pane

    def compose(self) -> ComposeResult:
        yield self.header
        yield self._body

    def on_screen_resume(self, event: events.ScreenResume) -> None:
        # The only screen resumes once, at the start, when each widget has just been styled.
        event.refresh_styles = False

    def sync(self) -> float | None:
        """One frame. Returns the seconds until something moves by itself, if anything will."""
        self.place()
        self.draw()
        self.report()
        return min(filter(None, (pane.moves_in for pane in self._shown_panes())), default=None)

    def place(self) -> None:
        tabs = self._tabs
        width, height = self.app.size
        roomy = height >= _ROOMY_HEIGHT
        tabs.settle(window_has_focus=self.app.app_focus)
        # Already with the strip's row, so that the first terminal starts at its true size.
        talk, side = _halves(Size(width, height - _HEADER_ROWS if roomy else height), self._layout)
        self._place_terminals(talk, side)
        is_split = tabs.shown is not None and tabs.layout != "full"
        self._talk.display = is_split or tabs.shown is None
        self._divider.display = is_split or tabs.shown_beside is not None
        self._body.set_class(self._layout == "beside", "beside")
        if not is_split:
            talk = Size(width, height - self.header.rows_needed if roomy else height)
        self._arrange([self._chats.active] if is_split else self._chats.shown)
        shown = self._shown_panes()
        for pane in shown:
            pane.place((talk.width + 1) // len(shown) - 1, talk.height, roomy=roomy)
        for chat in self._chats:
            chat.cards.watch(self.app.app_focus and chat.pages.top is None and self.panes[chat] in shown)
        self._strip.settle([pane.chat for pane in shown])

    def draw(self) -> None:
        """It changes nothing in the control layer."""
        width, height = self.app.size
        chat = self._chats.active
        if height >= _ROOMY_HEIGHT:
            badges = [badge for badges in self.active.extensions.badges for badge in badges()]
            badges += session_badges(chat.current, self._shared.sessions, self.context)
            self.header.show(chat, badges, width)
        else:
            self.header.fit([])
        self.terminal.draw(self.active.page_views.top)
        self._second_terminal.draw(None)
        line = ["│"] * height if self._layout == "beside" else ["─" * width]
        self._divider.fit(
            [Row([(text, self.context.palette.border)]) for text in line[: self.terminal.room.height]]
        )
        for pane in self._shown_panes():
            pane.draw()

    def report(self) -> None:
        self.terminal.report()
        for pane in self._shown_panes():
            pane.report()
        wanted = None if self._tabs.has_keys else self.active.editor
        if self.active in self._shown_panes() and self.app.app_focus and self.focused is not wanted:
            self.set_focus(wanted, scroll_visible=False)

    @property
    def _layout(self) -> str:
        return "beside" if self._tabs.shown_beside else self._tabs.layout

    def _place_terminals(self, left: Size, right: Size) -> None:
        """Two stand in the order of their tabs, whichever has the keys."""
        tabs = self._tabs
        sides = [self._second_terminal, self.terminal]
        if (other := tabs.shown_beside) and tabs.current in tabs.terminals.all[
            : tabs.terminals.all.index(other)
        ]:
            sides.reverse()
        for side, room in zip(sides, (left, right), strict=True):
            side.place(room, self.active.extensions.terminal_rows if side is self.terminal else ())
        if self._body.is_mounted and self._body.children[-1] is not sides[1]:
            self._body.move_child(sides[0], before=self._divider)
            self._body.move_child(sides[1], after=self._divider)

    def _shown_panes(self) -> list[SessionPane]:
        return self._arranged if self._talk.display else []

    def _arrange(self, chats: list[Chat]) -> None:
        """A new pane comes into view once Textual has mounted it, and that asks for another frame."""
        panes = [self.panes[chat] for chat in chats]
        if panes == self._arranged or (self._arranged and not all(pane.is_mounted for pane in panes)):
            return
        self._arranged = panes
        for pane in self.panes.values():
            pane.display = pane in panes
            pane.styles.margin = (0, 0, 0, 1 if pane in panes[1:] else 0)
        if panes[1:]:
            self._talk.move_child(panes[1], after=panes[0])
