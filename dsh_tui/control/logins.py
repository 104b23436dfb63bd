"""What a login asks of the person, as cards. Nothing that they answer here reaches the history."""

import asyncio
import uuid
from collections.abc import Callable
from functools import partial

from dsh_tui.config.files import Problem
from dsh_tui.control.deck import Card, Choice, Deck, Tone, Writing
from dsh_tui.control.window import Window
from dsh_tui.document.entries import Level
from dsh_tui.foreign import clean

_LONGEST_PROMPT = 2000


class CardAsker:
    def __init__(self, window: Window, deck: Deck, is_awaited: Callable[[], object]) -> None:
        """A question that `is_awaited` takes the keys. Any other waits, like an approval."""
        self._window, self._words, self._deck, self._is_awaited = window, window.words, deck, is_awaited
        self._key, self._has_keys = uuid.uuid4().hex, False

    async def secret(self, title: Problem, text: str) -> str | None:
        def fill(card: Card, give: Callable[[str | None], None]) -> None:
            def submit(secret: str) -> None:
                give(secret)
                self._hold_keys()

            writing = Writing(self._words("login.masked"), submit, optional=True, secret=True, verbatim=True)
            if card.modal:
                card.writing = writing
            else:
                card.on_typing, card.text = writing, f"{card.text}\n{self._words('login.enter')}".strip()

        return await self._ask(self._words.explain(title), clean(text[-_LONGEST_PROMPT:]).strip(), fill)

    def _hold_keys(self) -> None:
        """People type a password again before they are asked, and that must land nowhere."""
        checking = Card(self._key, self._words("login.checking"), [], reject=self.rest, modal=True)
        checking.reject_hint, self._has_keys = self._words("login.checking_hint"), True
        self._deck.add(checking, asked_for=True)

    def rest(self) -> None:
        self._has_keys = False
        self._deck.remove(self._key)

    async def trusts(self, host: str, address: str, fingerprint: str) -> bool:
        def fill(card: Card, give: Callable[[str | None], None]) -> None:
            # No comes first, as this may stand where an approval was expected.
            card.tone = Tone.WARNING
            card.choices = [
                Choice(self._words("login.distrust"), partial(give, None)),
                Choice(self._words("login.trust"), partial(give, "yes")),
            ]

        text = self._words("login.unknown_key", address=address, fingerprint=fingerprint)
        return await self._ask(self._words("login.new_host", host=host), text, fill) is not None

    def warn(self, problem: Problem) -> None:
        self._window.notify(self._words.explain(problem), Level.WARNING)

    async def _ask(
        self, title: str, text: str, fill: Callable[[Card, Callable[[str | None], None]], None]
    ) -> str | None:
        answer = asyncio.Future[str | None]()

        def give(value: str | None) -> None:
            self._deck.remove(card.key)
            if not answer.done():
                answer.set_result(value)

        card = Card(uuid.uuid4().hex, title, [], text=text, reject=partial(give, None))
        card.reject_hint, card.modal = (
            self._words("card.cancel_hint"),
            bool(self._is_awaited()) or self._has_keys,
        )
        self.rest()
        fill(card, give)
        self._deck.add(card, asked_for=card.modal)
        try:
            return await answer
        finally:
            self._deck.remove(card.key)
