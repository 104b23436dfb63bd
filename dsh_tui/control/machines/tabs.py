"""The tabs: which terminal shows, and whether it has the keys."""

from collections.abc import Callable

from dsh_tui.control.core.actions import Action
from dsh_tui.control.core.key_owner import EVERYWHERE, KeyOwner
from dsh_tui.control.core.preferences import Preferences
from dsh_tui.control.core.services import Services
from dsh_tui.control.machines.remotes import Remotes
from dsh_tui.control.machines.tab_labels import has_failed
from dsh_tui.document.entries import Level
from dsh_tui.signals import Signal
from dsh_tui.terminal.keys import encode_key, encode_paste
from dsh_tui.terminal.program import Listener, Program
from dsh_tui.terminal.terminal import Owner, Recipe, Terminal
from dsh_tui.terminal.terminals import NotOpened, Terminals
from dsh_tui.terminal.tmux_server import TmuxServer

LAYOUTS = ("full", "beside", "under")
_ECHO_SECONDS = 0.1


class TerminalTabs:
    def __init__(
        self,
        services: Services,
        preferences: Preferences,
        remotes: Remotes,
        tmux_server: TmuxServer | None,
        key_owner: Callable[[], KeyOwner],
    ) -> None:
        self._services = services
        self._remotes = remotes
        self._key_owner = key_owner
        self.terminals = Terminals(
            services.environment, tmux_server, services.words.explain, self._start_on_host
        )
        self.terminals.settings = lambda: preferences.settings
        self.takes_paste: Callable[[Terminal, str], bool] = lambda *_: False
        """A feature may have a better use for one than typing it."""
        self.entered = Signal[[]]()
        self.left = Signal[[]]()
        self.listed = Signal[[]]()
        """A terminal has come or gone, or what is said of it has changed."""
        self.typed = Signal[[]]()
        self.current: Terminal | None = None
        """The one that shows, or did last."""
        self.beside: Terminal | None = None
        """It shows next to that one, where no chat does."""
        self.is_focused = False
        self.layout = LAYOUTS[0]
        self.sends_next_key = False
        self.typed_ahead: list[str] | None = None
        """While a terminal that the person asked for is on its way."""
        self._labels: dict[Terminal, object] = {}
        self._heard: dict[Terminal, tuple[int, object]] = {}
        """Each one's count of bells, and its last command."""
        self._echo_until = 0.0
        self._told_focus: Terminal | None = None
        self.terminals.changed.subscribe(self._changed)
        remotes.listed.subscribe(self._withhold_secrets)

    @property
    def has_keys(self) -> bool:
        return self._key_owner() is KeyOwner.TERMINAL

    @property
    def shown(self) -> Terminal | None:
        """In place of the chat, it steps back while a list or a question of ours is open."""
        in_front = self._key_owner() in (KeyOwner.TERMINAL, KeyOwner.TERMINAL_FIELD)
        return self.current if in_front or self.layout != "full" else None

    @property
    def shown_beside(self) -> Terminal | None:
        return (
            self.beside if self.shown and self.layout == "full" and self.beside is not self.current else None
        )

    def action(
        self, name: str, run: Callable[[Terminal], object], suits: Callable[[Terminal], object] = bool
    ) -> Action:
        """One that is about the current terminal."""
        return Action(
            f"tab.{name}",
            lambda: self.current and run(self.current),
            lambda: self.current and suits(self.current),
            scope=EVERYWHERE,
        )

    def focus(self, terminal: Terminal) -> None:
        self.entered.emit()
        if terminal is self.beside:
            self.beside = self.current
        self.current = terminal
        self.is_focused = True
        self.terminals.watch(terminal)
        self._services.changed()

    def leave(self) -> None:
        if self.is_focused:
            self.is_focused = self.sends_next_key = False
            self.left.emit()
            self.terminals.watch(self.shown)
            self._services.changed()

    def settle(self, *, window_has_focus: bool) -> None:
        """Call after any change, so that programs hear who is looking."""
        self.terminals.watch(self.current if self.is_focused else self.shown)
        for seen in filter(None, (self.shown, self.shown_beside)):
            seen.has_rung = seen.has_failed = False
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
            self._services.flash(self._services.words.explain(error.problem))
        self.focus(terminal)

    def press(self, key: str, text: str | None) -> None:
        if self.current is not None and self.current.lost and not self.current.is_hosted and key == "enter":
            self.reconnect(self.current)
        elif self.current is not None:
            self._send(self.current, text or encode_key(key, self.current.emulator.input_modes))

    def paste(self, text: str) -> None:
        if self.current is not None and not self.takes_paste(self.current, text):
            self.paste_into(self.current, text)

    def paste_into(self, terminal: Terminal, text: str) -> None:
        self._send(terminal, encode_paste(text, terminal.emulator.input_modes))

    def _send(self, terminal: Terminal, data: str) -> None:
        self.sends_next_key = False
        self.typed.emit()
        self._echo_until = self._services.clock.now() + _ECHO_SECONDS
        terminal.type(data)

    def _changed(self, terminal: Terminal) -> None:
        is_open = terminal in self.terminals.all
        if not is_open and terminal is self.current and self.beside:
            self.current = self.beside
        if self.beside is self.current or (terminal is self.beside and not is_open):
            self.beside = None
        if terminal is self.current and not is_open:
            self.leave()
            self.current = None
        self.current = self.current or next(reversed(self.terminals.all), None)
        self._mark_if_hidden(terminal, is_open=is_open)
        label = (
            terminal.has_rung,
            terminal.title,
            terminal.state,
            terminal.has_ended,
            terminal.is_connecting,
            terminal.is_hidden,
            terminal.directory,
            terminal.journal.last,
        )
        if label != self._labels.pop(terminal, None) or not is_open:
            self.listed.emit()
            self._services.changed()
        if is_open:
            self._labels[terminal] = label
        if terminal in (self.shown, self.shown_beside):
            # The answer to a key is drawn at once, like the key itself in the composer.
            is_echo = self._services.clock.now() < self._echo_until
            self._echo_until = 0.0
            if is_echo:
                self._services.key_echoed.emit()
            else:
                self._services.changed()

    def _mark_if_hidden(self, terminal: Terminal, *, is_open: bool) -> None:
        bells, last = self._heard.pop(terminal, (0, None))
        if is_open:
            self._heard[terminal] = terminal.emulator.bells, terminal.journal.last
        if terminal not in (self.shown, self.shown_beside):
            terminal.has_rung |= terminal.emulator.bells > bells
            terminal.has_failed |= terminal.journal.last is not last and has_failed(terminal)

    def _withhold_secrets(self) -> None:
        self.terminals.withheld = self._remotes.machines.secret_variables

    def _start_on_host(self, recipe: Recipe, listener: Listener) -> Program:
        from dsh_tui.remote.shell import RemoteProgram

        def is_awaited() -> bool:
            program.drop_typed_ahead()
            return self.has_keys and self.current is not None and self.current.program is program

        def ready(is_integrated: bool, is_kept: bool) -> None:
            if recipe.persist and not is_kept and recipe.owner is Owner.USER:
                text = self._services.words("remote.not_kept", host=recipe.host)
                self._services.notify(text, Level.WARNING)
                self._services.flash(text)
            listener.on_ready(is_integrated, is_kept)

        program: RemoteProgram = RemoteProgram(
            lambda: self._remotes.machines.pool.connect(
                recipe.host, None if recipe.only_attaches else self._remotes.asker(is_awaited)
            ),
            recipe,
            self.terminals.size,
            listener._replace(on_ready=ready),
        )
        return program
