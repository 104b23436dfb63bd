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

    async def secret(self, title: Problem, text: str) -> str | None:
        def fill(card: Card, give: Callable[[str | None], None]) -> None:
            writing = Writing(self._words("login.masked"), give, optional=True, secret=True, verbatim=True)
            if card.modal:
                card.writing = writing
            else:
                cancel = Choice(self._words("confirm.cancel"), partial(give, None))
                card.choices = [Choice(self._words("login.enter"), writing), cancel]

        return await self._ask(self._words.explain(title), clean(text[-_LONGEST_PROMPT:]).strip(), fill)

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
        card.reject_hint, card.modal = self._words("card.cancel_hint"), bool(self._is_awaited())
        fill(card, give)
        self._deck.add(card, asked_for=card.modal)
        try:
            return await answer
        finally:
            self._deck.remove(card.key)
