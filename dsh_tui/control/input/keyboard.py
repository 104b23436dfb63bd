"""Where each key goes. Keys are handled one at a time and to the end, so they apply in order."""

from dsh_tui.control.cards.queue import RETURN_SECONDS, CardQueue
from dsh_tui.control.core.actions import Action, Actions
from dsh_tui.control.core.interfaces import Alarm
from dsh_tui.control.core.key_owner import KeyOwner
from dsh_tui.control.core.services import Services
from dsh_tui.control.input.composer import Composer
from dsh_tui.control.input.focus import KeyFocus
from dsh_tui.control.input.vim_keys import VimKeys
from dsh_tui.control.machines.tabs import TerminalTabs
from dsh_tui.control.pages.page import Pages
from dsh_tui.sanitize import LONGEST_MESSAGE, unix_lines
from dsh_tui.signals import Signal
from dsh_tui.terminal.keys import InputModes, encode_key

LETTER_SECONDS = 0.35
CHORD_SECONDS = 2.0
STRAY_SECONDS = 0.6
_CANCELS = ("escape", "ctrl+c")


class Keyboard:
    def __init__(
        self,
        services: Services,
        actions: Actions,
        focus: KeyFocus,
        pages: Pages,
        cards: CardQueue,
        tabs: TerminalTabs,
        composer: Composer,
        vim: VimKeys,
    ) -> None:
        self._services = services
        self._actions = actions
        self._focus = focus
        self._pages = pages
        self._cards = cards
        self._tabs = tabs
        self._composer = composer
        self._vim = vim
        self._held_escape: Action | None = None
        self._letter: tuple[str, Action] | None = None
        self._letter_alarm = Alarm(services.clock, self._resolve_letter)
        self._chord_alarm = Alarm(services.clock, self._end_chord)
        self._straying = Alarm(services.clock, lambda: None)
        self.chord = ""
        """The first key of a chord, while the second is awaited."""
        self.last_key = ""
        self.presses = 0
        self.settled = Signal[[]]()
        """A key or a paste has been dealt with, so a field's text may have changed."""
        tabs.entered.subscribe(self._give_way_to_terminal)
        # A key that was meant for the terminal must not land on a card.
        tabs.left.subscribe(lambda: cards.typing(RETURN_SECONDS))

    def press(self, key: str, text: str | None) -> None:
        """`text` is what the key would type."""
        self._pages.update()
        if (ahead := self._tabs.typed_ahead) is not None:
            ahead.append(text or encode_key(key, InputModes()))
        elif self._focus.owner is KeyOwner.TERMINAL:
            self._press_in_terminal(key, text)
        elif not self.chord and self._pages.top and self._pages.top.take_key(key, text):
            self._services.changed()
        else:
            self._press_in_chat(key, text)

    def press_escape(self, *, is_certain: bool) -> None:
        """For an ESC byte that came alone: first at once, and again if no sequence has followed it."""
        action = None if self._vim.takes("escape", None) else self._actions.for_key("escape")
        if is_certain:
            if self._held_escape is not None and action is self._held_escape:
                self.press("escape", None)
            self._held_escape = None
            return
        self._held_escape = action if action and action.is_final else None
        if self._held_escape is None:
            self.press("escape", None)

    def paste(self, text: str) -> None:
        self._end_chord()
        if len(text) > LONGEST_MESSAGE:
            self._services.flash(self._services.words("composer.paste_too_long", limit=LONGEST_MESSAGE))
            return
        if self._focus.owner is KeyOwner.TERMINAL:
            self._tabs.paste(text)
            return
        self._cards.key_pressed()
        if self._is_choosing:
            self._cards.expect_text()
        if self._is_choosing and self._cards.is_modal:
            return
        self._resolve_letter(typed=True)
        self._composer.paste(unix_lines(text))
        self._settle()

    @property
    def _is_choosing(self) -> bool:
        return self._focus.owner is KeyOwner.CARD_CHOICES

    def _press_in_chat(self, key: str, text: str | None) -> None:
        first = self.chord
        if not first and self._press_in_vim(key, text):
            return
        self._cards.key_pressed()
        if text and self._is_choosing:
            self._cards.expect_text()
        self._resolve_letter(typed=bool(text))
        self._end_chord()
        if first and self._actions.for_key(f"{first} {key}"):
            key = f"{first} {key}"
            text = None
        elif first and key in _CANCELS and first not in _CANCELS:
            return
        self.last_key = key
        self.presses += 1
        was_away = self._focus.is_away
        action = self._actions.for_key(key)
        if text and self._pages.top and self._pages.top.takes_letters:
            self._press_letter(action)
        elif action:
            self._run(action, text)
        elif self._actions.following(key):
            self._start_chord(key)
        elif text:
            self._type(text)
        if was_away and not self._focus.is_away and not self._cards.is_held:
            # One Esc or Down too many must not land on a card that has only now got the keys.
            self._cards.typing(RETURN_SECONDS)
        self._settle()

    def _press_in_vim(self, key: str, text: str | None) -> bool:
        vim = self._vim
        held, _, letter = key.partition("+")
        is_letter = len(letter.removeprefix("shift+")) == 1
        if held == "alt" and is_letter and vim.takes("escape", None) and not self._actions.for_key(key):
            # Esc and a letter that follows it at once arrive as this.
            self._press_in_chat("escape", None)
            self._press_in_chat(letter, letter[-1].upper() if "+" in letter else letter)
        elif arrow := vim.as_arrow(key):
            self._press_in_chat(arrow, None)
        elif vim.takes(key, text):
            self._resolve_letter(typed=True)
            self.presses += 1
            vim.press(key, text)
            self._settle()
        else:
            return False
        return True

    def _press_letter(self, action: Action | None) -> None:
        """Someone who has forgotten the page and types a sentence must not run its letters."""
        if action is None or self._straying.is_set:
            self._straying.set(STRAY_SECONDS)
            self._services.flash(self._services.words("page.takes_no_text"))
        else:
            self._services.attempt(action.run)

    def _run(self, action: Action, text: str | None) -> None:
        if text and not text.isspace():
            self._letter = text, action
            self._letter_alarm.set(LETTER_SECONDS)
            return
        if self._cards.holds_digit and not action.takes_held_digit:
            # Any other key is a change of mind. To one that edits, the digit was text.
            if action.edits_text:
                self._cards.typing()
            else:
                self._cards.drop_digits()
        self._services.attempt(action.run)

    def _type(self, text: str) -> None:
        if self._is_choosing and self._cards.takes_digit(text):
            return
        if self._is_choosing and self._cards.is_modal:
            self._cards.stray()
        elif self._vim.is_commanding and self._focus.at_draft:
            self._vim.press(text, text)
        else:
            self._focus.editing().type(text)

    def _press_in_terminal(self, key: str, text: str | None) -> None:
        first = self.chord
        self._end_chord()
        if self._tabs.sends_next_key:
            self._tabs.press(key, text)
        elif action := self._actions.for_key(f"{first} {key}" if first else key):
            self._services.attempt(action.run)
            self._settle()
        elif not first and self._actions.following(key):
            self._start_chord(key)
        elif not first or key == first:
            self._tabs.press(key, text)

    def _give_way_to_terminal(self) -> None:
        self._pages.close_all()
        if self._cards.is_writing:
            self._cards.go_back()
        self._cards.typing()

    def _start_chord(self, key: str) -> None:
        """The tabs' keys are a menu to read, which waits for as long as that takes."""
        self.chord = key
        if not all(KeyOwner.TERMINAL in one.scope for one in self._actions.following(key).values()):
            self._chord_alarm.set(CHORD_SECONDS)

    def _end_chord(self) -> None:
        if self.chord:
            self.chord = ""
            self._chord_alarm.cancel()
            self._services.changed()

    def _resolve_letter(self, *, typed: bool = False) -> None:
        """A character that is bound to an action is the start of a word if more text follows at once."""
        if self._letter is None:
            return
        text, action = self._letter
        self._letter = None
        self._letter_alarm.cancel()
        if typed:
            self._focus.editing().type(text)
        elif self._actions.is_available(action):
            self._services.attempt(action.run)
        self._settle()

    def _settle(self) -> None:
        self._pages.take_query()
        self.settled.emit()
        self._services.changed()
