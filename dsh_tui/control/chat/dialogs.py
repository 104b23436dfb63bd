"""The cards that the window raises by itself, rather than for DSH."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from dsh_tui.config.catalog import Catalog
from dsh_tui.control.cards.card import Card, Choice, TextReply
from dsh_tui.control.cards.queue import CardQueue
from dsh_tui.control.pages.page import Pages
from dsh_tui.sanitize import one_line

_TEXT = "text"


def bullets(names: Sequence[str], most: int = 200) -> str:
    """For a card's text."""
    lines = [f"· {one_line(name)}" for name in names[:most]]
    return "\n".join([*lines, f"· … +{len(names) - most}"] if names[most:] else lines)


class Dialogs:
    def __init__(
        self, cards: CardQueue, pages: Pages, words: Catalog, remember: Callable[[str], None]
    ) -> None:
        self._cards = cards
        self._pages = pages
        self._words = words
        self._remember = remember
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
        choices = [self.choice(question, yes, then), self.choice(question, "confirm.cancel", otherwise)]
        if late and not lasting:
            self._late.add(question)
        self.offer(question, question, choices[::-1] if risky else choices, text, otherwise, late=late)

    async def choose(self, question: str, labels: Sequence[str], text: str) -> str:
        """For work that waits for the answer. The label that is chosen, or none if the card is cancelled."""
        answer = asyncio.get_running_loop().create_future()
        choices = [self.choice(question, label, partial(answer.set_result, label)) for label in labels]
        self.offer(question, question, choices, text, partial(answer.set_result, ""), late=True)
        try:
            return str(await answer)
        finally:
            self.remove(question)

    def offer_in_passing(self, question: str, choices: list[Choice], text: str) -> None:
        """Nobody has asked for it, so it goes when the person sends something instead."""
        self._late.add(question)
        self.offer(question, question, choices, text, late=True)

    def withdraw(self) -> None:
        """The person has moved on. A question that they passed over must not wait for a stray digit."""
        while self._late:
            self._cards.remove(self._late.pop())

    def remove(self, key: str) -> None:
        self._cards.remove(key)

    def is_asking(self, key: str) -> bool:
        return any(card.key == key for card in self._cards.all)

    def add(self, card: Card, *, asked_for: bool) -> None:
        self._cards.add(card, asked_for=asked_for)

    def for_text(
        self,
        title: str,
        writing: TextReply,
        text: str = "",
        written: str = "",
        on_leave: Callable[[str], object] = lambda _: None,
    ) -> None:
        """A card that is only a field. `written` is in it to begin with."""

        def submit(answer: str) -> None:
            self._cards.remove(_TEXT)
            writing.submit(answer)

        def keep(left: str) -> None:
            if left != written:
                self._remember(left)
                on_leave(left)

        card = Card(
            _TEXT,
            title,
            [],
            text=text,
            writing=replace(writing, submit=submit),
            written=written,
            reject=self.closing(_TEXT),
            modal=self._pages.last is not None,
            keeps_text=keep,
        )
        self._cards.add(card, asked_for=True)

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
        """A card that the person asked for, and can cancel. `title` is a message key."""
        self.offer_titled(key, self._words(title), choices, text, on_cancel, late=late)

    def offer_titled(
        self,
        key: str,
        title: str,
        choices: list[Choice],
        text: str,
        on_cancel: Callable[[], object] = lambda: None,
        *,
        late: bool = False,
        corner: str = "",
    ) -> None:
        card = Card(
            key, title, choices, corner=corner, text=text, reject_hint=self._words("card.cancel_hint")
        )
        card.reject = self.closing(key, on_cancel)
        card.modal = not late and self._pages.last is not None
        self._cards.add(card, asked_for=not late, first=True)

    def choice(self, key: str, label: str, then: Callable[[], object] = lambda: None) -> Choice:
        return Choice(self._words(label), self.closing(key, then))

    def closing(self, key: str, then: Callable[[], object] = lambda: None) -> Callable[[], None]:
        def act() -> None:
            self._cards.remove(key)
            then()

        return act
