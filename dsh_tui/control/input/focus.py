"""Working out who has the keys. Nothing is stored: it follows from what is open."""

from dsh_tui.control.cards.queue import CardQueue
from dsh_tui.control.chat.navigator import SubagentNavigator
from dsh_tui.control.core.interfaces import Field, Fields, Transcript
from dsh_tui.control.core.key_owner import KeyOwner
from dsh_tui.control.machines.tabs import TerminalTabs
from dsh_tui.control.pages.page import Pages


class KeyFocus:
    def __init__(
        self,
        fields: Fields,
        pages: Pages,
        cards: CardQueue,
        tabs: TerminalTabs,
        transcript: Transcript,
        navigator: SubagentNavigator,
    ) -> None:
        self._fields = fields
        self._pages = pages
        self._cards = cards
        self._tabs = tabs
        self._transcript = transcript
        self._navigator = navigator

    @property
    def owner(self) -> KeyOwner:
        if (page := self._pages.top) is not None:
            if page.is_for_terminal:
                return KeyOwner.TERMINAL_FIELD
            return KeyOwner.PAGE_FIELD if page.placeholder else KeyOwner.PAGE
        cards = self._cards
        if cards.is_held or (cards.has_keys and not self.is_away):
            return KeyOwner.CARD_FIELD if cards.is_writing else KeyOwner.CARD_CHOICES
        if self._tabs.is_focused:
            return KeyOwner.TERMINAL
        return KeyOwner.COMPOSER if self._transcript.walked is None else KeyOwner.TRANSCRIPT

    @property
    def is_away(self) -> bool:
        """From the composer, so that a card waits until the person goes to it."""
        is_reading = self._transcript.walked is not None or bool(self._navigator.trail)
        return self._tabs.is_focused or self._pages.top is not None or is_reading

    @property
    def field(self) -> Field:
        """Where text goes now."""
        if (page := self._pages.top) and page.placeholder:
            return self._fields.file if page.is_a_document else self._fields.query
        return self._fields.answer if self._cards.is_writing else self._fields.draft

    @property
    def at_draft(self) -> bool:
        return self.field is self._fields.draft

    def editing(self) -> Field:
        """The field, for a change by the person. A change to the draft brings the keys back to it."""
        if self.at_draft and not self._cards.is_modal:
            self.return_to_chat()
            self._cards.typing()
        return self.field

    def return_to_chat(self) -> None:
        self._pages.close_all()
        self._tabs.leave()
        self._transcript.stop_walking()
