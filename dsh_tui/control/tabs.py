"""The tabs: which terminal shows, and whether it has the keys."""

from collections.abc import Callable, Mapping

from dsh_tui.control.actions import Action
from dsh_tui.control.deck import RETURN_SECONDS, Deck
from dsh_tui.control.pages import Pages
from dsh_tui.control.window import Window
from dsh_tui.document.entries import Level
from dsh_tui.terminal.keeper import Keeper
from dsh_tui.terminal.keys import encode_key, encode_paste
from dsh_tui.terminal.terminal import Terminal
from dsh_tui.terminal.terminals import NotOpened, Terminals

LAYOUTS = ("full", "beside", "under")
_ECHO_SECONDS = 0.1


class Tabs:
    def __init__(
        self,
        window: Window,
        pages: Pages,
        deck: Deck,
        environment: Mapping[str, str],
        keeper: Keeper | None,
    ) -> None:
        self._window, self._pages, self._deck = window, pages, deck
        self.terminals = Terminals(environment, keeper)
        self.terminals.on_change, self.terminals.explain = self._changed, window.words.explain
        self.current: Terminal | None = None
        """The one that shows, or did last."""
        self.is_focused = False
        self.layout = LAYOUTS[0]
        self.sends_next_key = False
        self.inputs = 0
        """Counts what the person has typed into terminals."""
        self.typed_ahead: list[str] | None = None
        """While a terminal that the person asked for is on its way."""
        self.on_listing: Callable[[], None] = lambda: None
        self._labels: dict[Terminal, object] = {}
        self._echo_until = 0.0
        self._told_focus: Terminal | None = None

    @property
    def has_keys(self) -> bool:
        return self.is_focused and self._pages.top is None and not self._deck.is_held

    @property
    def shown(self) -> Terminal | None:
        """In place of the chat, it steps back while a list or a question of ours is open."""
        in_front = self.has_keys or (self._pages.top is not None and self._pages.top.is_for_terminal)
        return self.current if in_front or self.layout != "full" else None

    def start(self) -> None:
        async def reattach() -> None:
            try:
                await self.terminals.reattach()
            except NotOpened as error:
                self._window.notify(self._window.words.explain(error.problem), Level.WARNING)

        self._window.start(reattach())

    def action(
        self, name: str, run: Callable[[Terminal], object], suits: Callable[[Terminal], object] = bool
    ) -> Action:
        """One that is about the current terminal."""
        return Action(
            f"tab.{name}",
            lambda: self.current and run(self.current),
            lambda: self.current and suits(self.current),
        )

    def focus(self, terminal: Terminal) -> None:
        self._pages.close_all()
        if self._deck.is_writing:
            self._deck.go_back()
        self._deck.typing()
        self.current, self.is_focused = terminal, True
        self.terminals.watch(terminal)
        self._window.changed()

    def leave(self) -> None:
        if self.is_focused:
            self.is_focused = self.sends_next_key = False
            # A key that was meant for the terminal must not land on a card.
            self._deck.typing(RETURN_SECONDS)
            self.terminals.watch(self.shown)
            self._window.changed()

    def settle(self, *, window_has_focus: bool) -> None:
        """Call after any change, so that programs hear who is looking."""
        self.terminals.watch(self.current if self.is_focused else self.shown)
        at = self.current if self.has_keys and window_has_focus else None
        if at is not self._told_focus:
            for terminal, report in ((self._told_focus, b"\x1b[O"), (at, b"\x1b[I")):
                if terminal is not None and terminal.emulator.input_modes.focus:
                    terminal.program.write(report)
            self._told_focus = at

    def reconnect(self, terminal: Terminal) -> None:
        try:
            self.terminals.reconnect(terminal)
        except NotOpened as error:
            self._window.flash(self._window.words.explain(error.problem))
        self.focus(terminal)

    def press(self, key: str, text: str | None) -> None:
        if self.current is not None and self.current.lost and key == "enter":
            self.reconnect(self.current)
        elif self.current is not None:
            self._send(self.current, text or encode_key(key, self.current.emulator.input_modes))

    def paste(self, text: str) -> None:
        if self.current is not None:
            self._send(self.current, encode_paste(text, self.current.emulator.input_modes))

    def _send(self, terminal: Terminal, data: str) -> None:
        self.sends_next_key, self.inputs = False, self.inputs + 1
        self._echo_until = self._window.clock.now() + _ECHO_SECONDS
        terminal.type(data)

    def _changed(self, terminal: Terminal) -> None:
        is_open = terminal in self.terminals.all
        if terminal is self.current and not is_open:
            self.leave()
            self.current = None
        self.current = self.current or next(reversed(self.terminals.all), None)
        label = (
            terminal.title,
            terminal.state,
            terminal.has_ended,
            terminal.is_connecting,
            terminal.is_hidden,
            terminal.directory,
            terminal.journal.last,
        )
        if label != self._labels.pop(terminal, None) or not is_open:
            self.on_listing()
            self._window.changed()
        if is_open:
            self._labels[terminal] = label
        if terminal is self.shown:
            # The answer to a key is drawn at once, like the key itself in the composer.
            is_echo, self._echo_until = self._window.clock.now() < self._echo_until, 0.0
            (self._window.on_echo if is_echo else self._window.changed)()
