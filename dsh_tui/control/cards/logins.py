"""What a login asks of the person, as cards. Nothing that they answer here reaches the history."""

import asyncio
import uuid
from collections.abc import Callable
from functools import partial

from dsh_tui.config.files import Problem
from dsh_tui.control.cards.card import Card, Choice, TextReply, Tone
from dsh_tui.control.cards.queue import CardQueue
from dsh_tui.control.core.services import Services
from dsh_tui.document.entries import Level
from dsh_tui.sanitize import clean

_LONGEST_PROMPT = 2000


class CardAsker:
    def __init__(self, services: Services, cards: CardQueue, is_awaited: Callable[[], object]) -> None:
        """A question that `is_awaited` takes the keys. Any other waits, like an approval."""
        self._services = services
        self._words = services.words
        self._cards = cards
        self._is_awaited = is_awaited
        self._key = uuid.uuid4().hex
        self._has_keys = False

    async def secret(self, title: Problem, text: str) -> str | None:
        def fill(card: Card, give: Callable[[str | None], None]) -> None:
            def submit(secret: str) -> None:
                give(secret)
                self._hold_keys()

            writing = TextReply(
                self._words("login.masked"), submit, optional=True, secret=True, verbatim=True
            )
            if card.modal:
                card.writing = writing
            else:
                card.on_typing = writing
                card.text = f"{card.text}\n{self._words('login.enter')}".strip()

        return await self._ask(self._words.explain(title), clean(text[-_LONGEST_PROMPT:]).strip(), fill)

    def _hold_keys(self) -> None:
        """People type a password again before they are asked, and that must land nowhere."""
        checking = Card(self._key, self._words("login.checking"), [], reject=self.rest, modal=True)
        checking.reject_hint = self._words("login.checking_hint")
        self._has_keys = True
        self._cards.add(checking, asked_for=True)

    def rest(self) -> None:
        self._has_keys = False
        self._cards.remove(self._key)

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
        self._services.notify(self._words.explain(problem), Level.WARNING)

    async def _ask(
        self, title: str, text: str, fill: Callable[[Card, Callable[[str | None], None]], None]
    ) -> str | None:
        answer = asyncio.Future[str | None]()

        def give(value: str | None) -> None:
            self._cards.remove(card.key)
            if not answer.done():
                answer.set_result(value)

        card = Card(uuid.uuid4().hex, title, [], text=text, reject=partial(give, None))
        card.reject_hint = self._words("card.cancel_hint")
        card.modal = bool(self._is_awaited()) or self._has_keys
        self.rest()
        fill(card, give)
        self._cards.add(card, asked_for=card.modal)
        try:
            return await answer
        finally:
            self._cards.remove(card.key)
