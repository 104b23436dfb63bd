"""Telling someone who looks elsewhere: the terminal's title, and a bell or a notification."""

from collections.abc import Callable
from weakref import WeakKeyDictionary

from dsh_tui.control.window.chats import Chats
from dsh_tui.control.window.shared import Shared
from dsh_tui.sanitize import one_line
from dsh_tui.terminal.terminal import Terminal

AWAY_SECONDS = 30.0
"""Where focus is not reported, someone who has pressed no key for this long may be elsewhere."""


class Attention:
    def __init__(self, shared: Shared, chats: Chats, write: Callable[[str], None]) -> None:
        self._services = shared.services
        self._words = shared.services.words
        self._preferences = shared.preferences
        self._sessions = shared.sessions
        self._tabs = shared.tabs
        self._chats = chats
        self._write = write
        self._title = ""
        self._chat: object = None
        self._was_busy = False
        self._card = ""
        self._last_key = self._services.clock.now()
        self._bells: WeakKeyDictionary[Terminal, int] = WeakKeyDictionary()
        self._waiting: set[str] = set()
        self._alerts: list[str] = []
        self._services.alerted.subscribe(self._alerts.append)

    def key_pressed(self) -> None:
        self._last_key = self._services.clock.now()

    def update(self, *, focused: bool | None) -> None:
        """`focused` is None in a terminal that does not report it, such as tmux as it comes."""
        chat = self._chats.active
        card = chat.cards.card
        is_busy = chat.current.is_busy
        name = one_line(chat.current.document.session.title, 80) or "dsh-tui"
        self._set_title(
            name,
            is_busy=any(one.current.is_busy for one in self._chats),
            has_card=any(one.cards.card for one in self._chats),
        )
        if chat is not self._chat:
            # What another tab was doing is no news of this one.
            self._chat = chat
            self._was_busy = is_busy
            self._card = card.key if card else ""
        self._pass_on_bell()

        new_card = card if card and card.key != self._card else None
        newly_waiting = [one for one in self._sessions.parked_waiting if one.id not in self._waiting]
        for session in newly_waiting:
            name = one_line(session.title, 80)
            self._services.flash(self._words("attention.decision", title=name))
        if focused is None:
            needs_person = (new_card and new_card.is_from_agent) or newly_waiting or self._alerts
            focused = not needs_person and self._services.clock.now() - self._last_key < AWAY_SECONDS
        if new_card or newly_waiting:
            self._alerts.insert(0, self._words("attention.decision", title=name))
        elif self._was_busy and not is_busy:
            self._alerts.insert(0, self._words("attention.done", title=name))
        if self._alerts and not focused:
            self._notify(self._alerts[0])

        self._alerts.clear()
        self._was_busy = is_busy
        self._card = card.key if card else ""
        self._waiting = {one.id for one in self._sessions.parked_waiting}

    def _set_title(self, name: str, *, is_busy: bool, has_card: bool) -> None:
        mark = "○"
        if has_card or self._sessions.parked_waiting:
            mark = "⚠"
        elif is_busy or self._sessions.parked_busy:
            mark = "●"
        if (title := f"{mark} {name}") != self._title:
            self._title = title
            self._write(f"\x1b]2;{title}\x07")

    def _pass_on_bell(self) -> None:
        terminal = self._tabs.shown
        if terminal and self._bells.get(terminal, 0) != terminal.emulator.bells:
            self._bells[terminal] = terminal.emulator.bells
            if self._preferences.settings.notifications != "off":
                self._write("\x07")

    def _notify(self, text: str) -> None:
        match self._preferences.settings.notifications:
            case "bell":
                self._write("\x07")
            case "desktop":
                self._write(f"\x1b]9;{one_line(text, 200)}\x07\x07")
