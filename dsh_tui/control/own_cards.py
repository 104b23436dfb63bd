"""The cards that the window raises by itself, rather than for DSH."""

from collections.abc import Callable

from dsh_tui.config.catalog import Catalog
from dsh_tui.control.conversation import Access, Conversation
from dsh_tui.control.deck import Card, Choice, Deck, Tone
from dsh_tui.control.targets import Existing, Target

_CONFIRM, _READ_ONLY = "confirm", "read-only"


class OwnCards:
    def __init__(self, deck: Deck, words: Catalog) -> None:
        self._deck, self._words = deck, words

    def confirm(
        self,
        question: str,
        yes: str,
        then: Callable[[], object],
        text: str = "",
        otherwise: Callable[[], object] = lambda: None,
    ) -> None:
        """`question` and `yes` are message keys."""
        choices = [self._choice(_CONFIRM, yes, then), self._choice(_CONFIRM, "confirm.cancel", otherwise)]
        self.offer(_CONFIRM, question, choices, text, otherwise)

    def offer(
        self,
        key: str,
        title: str,
        choices: list[Choice],
        text: str,
        on_cancel: Callable[[], object] = lambda: None,
    ) -> None:
        """A card that the person asked for, and can cancel."""
        card = Card(key, self._words(title), choices, text=text, reject_hint=self._words("card.cancel_hint"))
        card.reject = self._closing(key, on_cancel)
        self._deck.add(card, asked_for=True)

    def explain_access(
        self, session: Conversation, switch: Callable[[Target], None], *, asked_for: bool = False
    ) -> None:
        """Say why a session is read-only, and offer the ways on. For a writable one, stop saying so."""
        if session.access is Access.WRITABLE:
            self._deck.remove(_READ_ONLY)
            return
        choices = [
            self._choice(_READ_ONLY, "read_only.fork", lambda: switch(session.fork)),
            self._choice(_READ_ONLY, "read_only.stay"),
        ]
        if held := session.access is Access.HELD:
            choices.append(self._choice(_READ_ONLY, "read_only.retry", lambda: switch(Existing(session.id))))
        title = "read_only.held" if held else "read_only.old_format"
        card = Card(_READ_ONLY, self._words(title), choices, Tone.WARNING, self._words("read_only.explain"))
        card.reject, card.reject_hint = self._closing(_READ_ONLY), self._words("read_only.stay_hint")
        self._deck.add(card, asked_for=asked_for)

    def _choice(self, key: str, label: str, then: Callable[[], object] = lambda: None) -> Choice:
        return Choice(self._words(label), self._closing(key, then))

    def _closing(self, key: str, then: Callable[[], object] = lambda: None) -> Callable[[], None]:
        def act() -> None:
            self._deck.remove(key)
            then()

        return act
