"""Getting to a usable model: the first run's set-up, and entering a key."""

import re

from dsh_tui.control.cards.card import Card, Choice, TextReply
from dsh_tui.control.cards.queue import CardQueue
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.connection.models import ModelList
from dsh_tui.control.core.services import Services
from dsh_tui.document.entries import Level
from dsh_tui.exits import Exit
from dsh_tui.runtime.errors import DshError
from dsh_tui.signals import Signal

KEY_NAME = "DEEPSEEK_API_KEY"
_CARD = "setup"
_KEY_SHAPE = re.compile(r"sk-[!-~]{8,}")
PLAUSIBLE_KEY = re.compile(r"[!-~]{1,4096}")


class FirstRun:
    def __init__(
        self, services: Services, connection: DshConnection, models: ModelList, cards: CardQueue
    ) -> None:
        self._services = services
        self._words = services.words
        self._connection = connection
        self._models = models
        self._cards = cards
        self.wants_other_provider = Signal[[]]()
        models.found_none.subscribe(lambda: cards.add(self._card()))
        models.found_some.subscribe(lambda: cards.remove(_CARD))

    def wants(self, text: str) -> bool:
        """Whether this is the awaited key, which must not be shown, saved or sent as a message."""
        return self._models.is_empty and _KEY_SHAPE.fullmatch(text.strip()) is not None

    def ask_for_key(self) -> None:
        card = self._card()
        card.writing = self._key_field()
        self._cards.add(card, asked_for=True)

    def _key_field(self) -> TextReply:
        return TextReply(self._words("setup.key_prompt"), self.store, secret=True)

    def _card(self) -> Card:
        words = self._words
        leave = self._services.leave
        enter = Choice(words("setup.key"), self._key_field(), words("setup.key_detail"))
        other = Choice(words("setup.other"), self.wants_other_provider.emit, words("setup.other_detail"))
        demo = Choice(words("setup.demo"), lambda: leave(Exit(demo=True)), words("setup.demo_detail"))
        choices = [enter, other, demo, Choice(words("setup.quit"), lambda: leave(Exit()))]
        if not self.wants_other_provider.has_listeners:
            choices.remove(other)
        return Card(_CARD, words("setup.title"), choices, text=words("setup.explain"))

    def store(self, key: str) -> None:
        async def save() -> None:
            try:
                api = self._connection.require()
                await api.setup.store_key(KEY_NAME, key)
                await self._models.refresh(api)
            except DshError as error:
                self._services.notify(self._words("setup.not_saved", cause=error), Level.ERROR)
                self.ask_for_key()
            else:
                self._cards.remove(_CARD)
                self._services.flash(self._words("setup.saved"))

        self._services.secrets.add(key)
        if PLAUSIBLE_KEY.fullmatch(key):
            self._services.start(save())
        else:
            self._services.notify(self._words("setup.implausible"), Level.ERROR)
            self.ask_for_key()
