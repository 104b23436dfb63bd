"""The cards that the window raises by itself, rather than for DSH."""

from collections.abc import Callable
from dataclasses import replace

from dsh_tui.config.catalog import Catalog
from dsh_tui.control.conversation import Access, Conversation
from dsh_tui.control.deck import Card, Choice, Deck, Tone, Writing
from dsh_tui.control.pages import Pages
from dsh_tui.control.targets import Existing, Target

_TEXT, _READ_ONLY = "text", "read-only"
_WHY_READ_ONLY = {
    Access.HELD: "read_only.held",
    Access.OLD_FORMAT: "read_only.old_format",
    Access.ARCHIVED: "read_only.archived",
    Access.SUBAGENT: "read_only.subagent",
}


class OwnCards:
    def __init__(self, deck: Deck, pages: Pages, words: Catalog, remember: Callable[[str], None]) -> None:
        self._deck, self._pages, self._words, self._remember = deck, pages, words, remember
        self._late: set[str] = set()

    def confirm(
        self,
        question: str,
        yes: str,
        then: Callable[[], object],
        text: str = "",
        otherwise: Callable[[], object] = lambda: None,
        *,
        late: bool = False,
        risky: bool = False,
        lasting: bool = False,
    ) -> None:
        """`question` and `yes` are message keys. The first is the card's key too. A card that comes
        `late`, after the key that asked for it, may find the person typing, and waits like any other.
        A `risky` one has Cancel first, as it may cover an approval, where 1 means yes.
        A `lasting` one is not withdrawn, as something waits for its answer."""
        choices = [self._choice(question, yes, then), self._choice(question, "confirm.cancel", otherwise)]
        self._late.update([question] * (late and not lasting))
        self.offer(question, question, choices[::-1] if risky else choices, text, otherwise, late=late)

    def withdraw(self) -> None:
        """The person has moved on. A question that they passed over must not wait for a stray digit."""
        while self._late:
            self._deck.remove(self._late.pop())

    def for_text(self, title: str, writing: Writing, text: str = "", written: str = "") -> None:
        """A card that is only a field. `written` is in it to begin with."""

        def submit(answer: str) -> None:
            self._deck.remove(_TEXT)
            writing.submit(answer)

        card = Card(_TEXT, title, [], text=text, writing=replace(writing, submit=submit), written=written)
        card.reject, card.modal = self._closing(_TEXT), self._pages.last is not None
        card.keeps_text = lambda left: None if left == written else self._remember(left)
        self._deck.add(card, asked_for=True)

    def offer(
        self,
        key: str,
        title: str,
        choices: list[Choice],
        text: str,
        on_cancel: Callable[[], object] = lambda: None,
        *,
        late: bool = False,
    ) -> None:
        """A card that the person asked for, and can cancel."""
        card = Card(key, self._words(title), choices, text=text, reject_hint=self._words("card.cancel_hint"))
        card.reject, card.modal = self._closing(key, on_cancel), not late and self._pages.last is not None
        self._deck.add(card, asked_for=not late, first=True)

    def explain_access(
        self,
        session: Conversation,
        switch: Callable[[Target], None],
        *,
        asked_for: bool = False,
        attach: Callable[[], object] | None = None,
    ) -> None:
        """Say why a session is read-only, and offer the ways on. For a writable one, stop saying so."""
        if session.access is Access.WRITABLE:
            self._deck.remove(_READ_ONLY)
            return
        choices = [
            self._choice(_READ_ONLY, "read_only.fork", lambda: switch(session.fork)),
            self._choice(_READ_ONLY, "read_only.stay"),
        ]
        if session.access is Access.ARCHIVED:
            again = Existing(session.id, unarchive=True)
            choices.insert(0, self._choice(_READ_ONLY, "read_only.unarchive", lambda: switch(again)))
        if session.access is Access.HELD:
            choices.append(self._choice(_READ_ONLY, "read_only.retry", lambda: switch(Existing(session.id))))
        if attach:
            choices.append(self._choice(_READ_ONLY, "read_only.attach", attach))
        title = "read_only.in_background" if attach else _WHY_READ_ONLY[session.access]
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
