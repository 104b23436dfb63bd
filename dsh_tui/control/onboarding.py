"""Getting to a usable model: the first run's set-up, and entering a key."""

import asyncio
import contextlib
import re
from collections.abc import Callable

from dsh_tui.control.deck import Card, Choice, Deck, Writing
from dsh_tui.control.window import Window
from dsh_tui.document.entries import Level
from dsh_tui.exits import Exit
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.errors import Disconnected, DshError
from dsh_tui.runtime.values import ModelCatalog

KEY_NAME = "DEEPSEEK_API_KEY"
_CARD = "setup"
_KEY_SHAPE = re.compile(r"sk-[!-~]{8,}")
PLAUSIBLE_KEY = re.compile(r"[!-~]{1,4096}")


class Onboarding:
    def __init__(self, window: Window, deck: Deck, api: Callable[[], Api | None]) -> None:
        self._window, self._words = window, window.words
        self._deck = deck
        self._api = api
        self._key_stored = asyncio.Event()
        self._following = asyncio.Lock()
        self.models: ModelCatalog | None = None
        self.on_other_provider: Callable[[], None] = lambda: None

    @property
    def is_needed(self) -> bool:
        return self.models is not None and not self.models.groups

    async def usable_models(self, api: Api) -> ModelCatalog:
        """Wait until there is a model to talk to."""
        while True:
            self._key_stored.clear()
            self.models = await api.models()
            if self.models.groups:
                self._deck.remove(_CARD)
                return self.models
            self._deck.add(self._card())
            await self._key_stored.wait()

    async def refresh(self, api: Api) -> None:
        """After a change of providers or keys."""
        self.models = await api.models()
        if self.models.groups:
            self._key_stored.set()
        self._window.changed()

    def follow_change(self) -> None:
        """The footer must name the model that a message would go to. The first run moves on by itself."""

        async def refresh(api: Api) -> None:
            with contextlib.suppress(Disconnected):
                async with self._following:
                    await self.refresh(api)

        if self.models is not None and not self.is_needed and (api := self._api()):
            self._window.start(refresh(api))

    def wants(self, text: str) -> bool:
        """Whether this is the awaited key, which must not be shown, saved or sent as a message."""
        return self.is_needed and _KEY_SHAPE.fullmatch(text.strip()) is not None

    def ask_for_key(self) -> None:
        card = self._card()
        card.writing = self._key_field()
        self._deck.add(card, asked_for=True)

    def _key_field(self) -> Writing:
        return Writing(self._words("setup.key_prompt"), self.store, secret=True)

    def _card(self) -> Card:
        words, leave = self._words, self._window.leave
        enter = Choice(words("setup.key"), self._key_field(), words("setup.key_detail"))
        other = Choice(words("setup.other"), self.on_other_provider, words("setup.other_detail"))
        demo = Choice(words("setup.demo"), lambda: leave(Exit(demo=True)), words("setup.demo_detail"))
        choices = [enter, other, demo, Choice(words("setup.quit"), lambda: leave(Exit()))]
        return Card(_CARD, words("setup.title"), choices, text=words("setup.explain"))

    def store(self, key: str) -> None:
        async def save() -> None:
            try:
                if (api := self._api()) is None:
                    raise DshError(self._words("error.not_connected"))
                await api.setup.store_key(KEY_NAME, key)
                await self.refresh(api)
            except DshError as error:
                self._window.notify(self._words("setup.not_saved", cause=error), Level.ERROR)
                self.ask_for_key()
            else:
                self._deck.remove(_CARD)
                self._window.flash(self._words("setup.saved"))

        self._window.secrets.add(key)
        if PLAUSIBLE_KEY.fullmatch(key):
            self._window.start(save())
        else:
            self._window.notify(self._words("setup.implausible"), Level.ERROR)
            self.ask_for_key()
