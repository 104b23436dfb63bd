"""Adding a server that speaks OpenAI's protocol, such as one on this machine."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from msgspec.structs import replace

from dsh_tui.control.cards.card import TextReply
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.models.questions import Questions
from dsh_tui.runtime.errors import Refused
from dsh_tui.runtime.setup import Found, key_name_for

LOCAL_SERVERS = {
    "llama.cpp": "http://localhost:8080/v1",
    "Ollama": "http://localhost:11434/v1",
    "LM Studio": "http://localhost:1234/v1",
}
_NAME = re.compile(r"[a-z][a-z0-9-]{0,39}")
_NO_KEY = "none"
"""DSH wants one even for a server that does not."""


class ServerSetup:
    def __init__(
        self,
        services: Services,
        connection: DshConnection,
        current: CurrentSession,
        dialogs: Dialogs,
        on_added: Callable[[str], object],
    ) -> None:
        self._services = services
        self._words = services.words
        self._connection = connection
        self._current = current
        self._dialogs = dialogs
        self._ask = Questions(services, dialogs)
        self._on_added = on_added

    def begin(self, taken: set[str], url: str = "", trouble: str = "") -> None:
        self._ask.url(partial(self._ask_for_key, taken), url, trouble)

    def _ask_for_key(self, taken: set[str], url: str, trouble: str = "") -> None:
        if_empty = self._words("provider.key_if_any")
        self._ask.key(url, lambda key: self._services.start(self._look(taken, url, key)), if_empty, trouble)

    async def with_sizes(self, url: str, key: str, found: Sequence[Found]) -> list[Found]:
        from dsh_tui.runtime.context_size import context_sizes

        # Seen from another machine, the address could be another server's.
        if self._current.machine or all(one.context_window for one in found):
            return list(found)
        sizes = await context_sizes(url, key or _NO_KEY, [one.id for one in found])
        return [replace(one, context_window=sizes.get(one.id, one.context_window)) for one in found]

    async def _look(self, taken: set[str], url: str, key: str) -> None:
        words = self._words
        self._services.flash(words("provider.asking"))
        try:
            api = await self._connection.connected()
            found = await self.with_sizes(url, key, await api.setup.discover(url, key or _NO_KEY))
        except Refused as error:
            if re.search(r"\b40[13]\b", str(error)):
                trouble = self._services.secrets.mask(words("provider.key_refused", cause=error))
                self._ask_for_key(taken, url, trouble)
                return
            if not re.search(r"\b40[45]\b|model listing", str(error)):
                self.begin(taken, url, self._services.secrets.mask(words("provider.no_models", cause=error)))
                return
            found = []
        finally:
            self._services.flash("")
        go_on = partial(self._ask_for_size, taken, url, key)
        if found:
            go_on(found)
        else:
            self._ask.model_id(
                lambda typed: go_on([Found(typed)]), words("provider.lists_none_text", url=url)
            )

    def _ask_for_size(self, taken: set[str], url: str, key: str, found: list[Found]) -> None:
        def go_on(size: int) -> None:
            sized = [replace(one, context_window=one.context_window or size) for one in found]
            usual = next((name for name, known in LOCAL_SERVERS.items() if known == url), "local")
            text = self._words("provider.found", count=len(found))
            self._ask_for_name(
                taken, re.sub(r"\W", "-", usual.lower()), text, partial(self._save, url, key, sized)
            )

        if all(one.context_window for one in found):
            go_on(0)
        else:
            self._ask.context_size(go_on)

    def _ask_for_name(self, taken: set[str], written: str, text: str, then: Callable[[str], None]) -> None:
        def check(name: str) -> None:
            if _NAME.fullmatch(name := name.lower()) and name not in taken:
                then(name)
            else:
                self._ask_for_name(taken, name, self._words("provider.bad_name"), then)

        self._dialogs.for_text(self._words("provider.name_title"), TextReply("", check), text, written)

    def _save(self, url: str, key: str, found: list[Found], name: str) -> None:
        async def save() -> None:
            setup = (await self._connection.connected()).setup
            await setup.store_key(key_name_for(name), key or _NO_KEY)
            await setup.save_provider(name, key_name_for(name), url, found, is_server=True)
            self._on_added(name)

        self._services.start(save())
