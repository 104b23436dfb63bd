"""Telling someone who looks elsewhere: the terminal's title, and a bell or a notification."""

from collections.abc import Callable
from weakref import WeakKeyDictionary

from dsh_tui.config.catalog import Catalog
from dsh_tui.control.controller import Controller
from dsh_tui.foreign import one_line
from dsh_tui.terminal.terminal import Terminal

AWAY_SECONDS = 30.0
"""Where focus is not reported, someone who has pressed no key for this long may be elsewhere."""


class Attention:
    def __init__(self, control: Controller, words: Catalog, write: Callable[[str], None]) -> None:
        self._control, self._words, self._write = control, words, write
        self._title = ""
        self._was_busy = False
        self._card = ""
        self._last_key = control.window.clock.now()
        self._bells: WeakKeyDictionary[Terminal, int] = WeakKeyDictionary()
        self._waiting: set[str] = set()

    def key_pressed(self) -> None:
        self._last_key = self._control.window.clock.now()

    def update(self, *, focused: bool | None) -> None:
        """`focused` is None in a terminal that does not report it, such as tmux as it comes."""
        control = self._control
        busy, card = control.is_busy, control.deck.card.key if control.deck.card else ""
        waiting = set(control.parked.waiting)
        name = one_line(control.document.session.title, 80) or "dsh-tui"
        if (
            title := f"{'⚠' if card or waiting else '●' if busy or control.parked.busy else '○'} {name}"
        ) != self._title:
            self._title = title
            self._write(f"\x1b]2;{title}\x07")
        news = (
            "attention.decision"
            if (card and card != self._card) or waiting - self._waiting
            else "attention.done"
            if self._was_busy and not busy
            else ""
        )
        if focused is None:
            is_asked = card != self._card and control.decisions.is_from_dsh(card)
            needs_person = is_asked or waiting - self._waiting or control.window.alerts
            focused = not needs_person and control.window.clock.now() - self._last_key < AWAY_SECONDS
        for session_id in waiting - self._waiting:
            name = one_line(control.parked.title_of(session_id), 80)
            control.window.flash(self._words("attention.decision", title=name))
        self._was_busy, self._card, self._waiting = busy, card, waiting
        if (terminal := control.tabs.shown) and self._bells.get(terminal, 0) != terminal.emulator.bells:
            self._bells[terminal] = terminal.emulator.bells
            self._write("\x07" * (control.settings.notifications != "off"))
        texts = [*([self._words(news, title=name)] if news else []), *control.window.alerts]
        control.window.alerts.clear()
        if texts and not focused:
            match control.settings.notifications:
                case "bell":
                    self._write("\x07")
                case "desktop":
                    self._write(f"\x1b]9;{one_line(texts[0], 200)}\x07\x07")
