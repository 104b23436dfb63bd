"""The pane that shows a terminal. The mouse is the program's if it asks for it, and with Shift ours."""

from collections.abc import Callable

from textual import events

from dsh_tui.terminal.keys import NO_BUTTON, WHEEL_DOWN, WHEEL_UP, encode_key, encode_mouse
from dsh_tui.terminal.terminal import Terminal
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.kit.widgets.pane import Pane
from dsh_tui.view.kit.widgets.rows import WHEEL_ROWS, Touched

_ALT = 8
_CTRL = 16


class TerminalPane(Pane):
    right_margin = 0

    def __init__(
        self, context: RenderContext, copy: Callable[[str], None], on_pressed: Callable[[], bool]
    ) -> None:
        """`on_pressed` says whether it has used the click up."""
        super().__init__(context, copy, "terminal")
        self._on_pressed = on_pressed
        self.terminal: Terminal | None = None

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self.post_message(Touched())
        if self._on_pressed():
            event.prevent_default()
        elif self._report(event, event.button - 1):
            self.capture_mouse()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        self._report(event, event.button - 1 if event.button else NO_BUTTON, moved=True)

    def on_mouse_up(self, event: events.MouseUp) -> None:
        self.release_mouse()
        self._report(event, event.button - 1, released=True)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._turn(event, WHEEL_UP, "up")

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._turn(event, WHEEL_DOWN, "down")

    def _turn(self, event: events.MouseEvent, button: int, key: str) -> None:
        if not self._report(event, button) and (terminal := self.terminal) and terminal.screen.is_alternate:
            # There is no scrollback, and a pager scrolls by its arrow keys.
            terminal.send(encode_key(key, terminal.emulator.input_modes) * WHEEL_ROWS)

    def _report(
        self, event: events.MouseEvent, button: int, *, moved: bool = False, released: bool = False
    ) -> bool:
        """True if the event is the program's. Textual then skips the pane's own handlers."""
        terminal = self.terminal
        if (
            terminal is None
            or terminal.has_ended
            or event.shift
            or self.is_selecting
            or not (modes := terminal.emulator.input_modes).mouse
        ):
            return False
        x = max(0, min(event.x, terminal.screen.columns - 1))
        y = max(0, min(event.y, terminal.screen.lines - 1))
        button = max(0, button) + (_ALT if event.meta else 0) + (_CTRL if event.ctrl else 0)
        terminal.program.write(encode_mouse(button, x, y, modes, moved=moved, released=released))
        event.prevent_default()
        return True
