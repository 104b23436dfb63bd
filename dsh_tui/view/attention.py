"""Telling someone who looks elsewhere: the terminal's title, and a bell or a notification."""

from collections.abc import Callable

from dsh_tui.config.catalog import Catalog
from dsh_tui.control.controller import Controller
from dsh_tui.foreign import one_line


class Attention:
    def __init__(self, control: Controller, words: Catalog, write: Callable[[str], None]) -> None:
        self._control, self._words, self._write = control, words, write
        self._title = ""
        self._was_busy = False
        self._card = ""

    def update(self, *, focused: bool) -> None:
        control = self._control
        busy, card = control.is_busy, control.deck.card.key if control.deck.card else ""
        name = one_line(control.document.session.title, 80) or "dsh-tui"
        if (title := f"{'⚠' if card else '●' if busy else '○'} {name}") != self._title:
            self._title = title
            self._write(f"\x1b]2;{title}\x07")
        news = (
            "attention.decision"
            if card and card != self._card
            else "attention.done"
            if self._was_busy and not busy
            else ""
        )
        self._was_busy, self._card = busy, card
        if news and not focused:
            match control.setup.settings.notifications:
                case "bell":
                    self._write("\x07")
                case "desktop":
                    self._write(f"\x1b]9;{self._words(news, title=name)}\x07\x07")
