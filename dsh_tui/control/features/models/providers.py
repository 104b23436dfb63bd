"""Model providers and their keys."""

import re
from collections.abc import Awaitable, Callable
from functools import partial

from dsh_tui.control.cards.card import TextReply
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.chat.first_run import PLAUSIBLE_KEY
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.connection.models import ModelList
from dsh_tui.control.core.actions import Action
from dsh_tui.control.core.external_editor import edit_file
from dsh_tui.control.core.interfaces import OuterTerminal
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.models.choosing import ModelCommands
from dsh_tui.control.pages.chooser import Chooser, Option, open_loading
from dsh_tui.control.pages.page import Pages
from dsh_tui.document.entries import Level
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.errors import Refused
from dsh_tui.runtime.setup import ProviderSetup, key_name_for

_OLLAMA = "http://localhost:11434/v1"
_NAME = re.compile(r"[a-z][a-z0-9-]{0,39}")
_NO_KEY = "none"
"""DSH wants one even for a server that does not."""
_STORED = "file"


class Providers:
    def __init__(
        self,
        services: Services,
        connection: DshConnection,
        current: CurrentSession,
        models: ModelList,
        pages: Pages,
        dialogs: Dialogs,
        outer: OuterTerminal,
        choosing: ModelCommands,
    ) -> None:
        self._services = services
        self._connection = connection
        self._current = current
        self._models = models
        self._pages = pages
        self._dialogs = dialogs
        self._outer = outer
        self._words = services.words
        self._choosing = choosing

    def actions(self) -> list[Action]:
        return [Action("providers.list", self._list, commands=("config", "login"), takes_no_secret=True)]

    def _list(self) -> None:
        words = self._words

        async def load(api: Api) -> list[Option]:
            providers = await api.setup.providers()
            models = await api.models()
            counts = {group.id: len(group.models) for group in models.groups}
            failures = {one.id: one.message for one in models.failures}
            rows = [
                Option(
                    one.name,
                    partial(self._manage, one),
                    self._services.secrets.mask(failures.get(one.id, "")) or self._key_state(one),
                    words("provider.models", count=counts.get(one.id, 0)),
                )
                for one in providers
                if one.added
            ]
            edit = Option(words("provider.edit"), lambda: self._services.start(self._edit()))
            return [*rows, Option(words("provider.add"), self.offer_others), edit]

        open_loading(
            Chooser(self._pages, "provider.title"), load, self._services, self._connection, self._pages
        )

    def _key_state(self, provider: ProviderSetup) -> str:
        host = re.match(r"\w+://(?:[^/?#]*@)?([^/?#]*)", provider.url)
        state = "provider.key_in_environment" if provider.key_source else "provider.no_key"
        if provider.key_source == _STORED:
            state = "provider.key_stored"
        return " · ".join(filter(None, (host and host[1], self._words(state, name=provider.key_name))))

    def _manage(self, provider: ProviderSetup) -> None:
        words = self._words

        async def store(key: str, api: Api) -> None:
            await api.setup.store_key(provider.key_name, key)
            if provider.removable:
                await api.setup.save_provider(provider.id, provider.key_name)

        async def remove(api: Api) -> None:
            await api.setup.remove_provider(provider.id)
            if provider.custom and provider.key_name == key_name_for(provider.id):
                await api.setup.remove_key(provider.key_name)

        async def rediscover(api: Api) -> None:
            if not (found := await api.setup.discover(provider.url, provider=provider.id)):
                raise Refused("", words("provider.lists_none"))
            await api.setup.save_provider(provider.id, "", models=found)

        def confirmed(question: str, change: Callable[[Api], Awaitable[None]]) -> Callable[[], None]:
            return lambda: self._dialogs.confirm(
                question, "confirm.remove", lambda: self._change(change, "provider.removed"), provider.name
            )

        def ask_for_key() -> None:
            self._ask_for_key(provider.name, lambda key: self._change(partial(store, key), "setup.saved"))

        options = [Option(words("provider.set_key"), ask_for_key, provider.name)]
        if provider.key_source == _STORED:
            forget = confirmed("confirm.remove_key", lambda api: api.setup.remove_key(provider.key_name))
            options.append(Option(words("provider.remove_key"), forget))
        if provider.custom:
            options.append(
                Option(words("provider.rediscover"), lambda: self._change(rediscover, "provider.updated"))
            )
        if provider.removable:
            options.append(Option(words("provider.remove"), confirmed("confirm.remove_provider", remove)))
        self._pages.open(Chooser(self._pages, "provider.manage", lambda: options))

    def offer_others(self) -> None:
        async def load(api: Api) -> list[Option]:
            providers = await api.setup.providers()
            taken = {one.id for one in providers}
            server = Option(
                self._words("provider.server"),
                partial(self._ask_for_server, taken),
                self._words("provider.server_detail"),
            )
            found = self._words("provider.key_found")
            return [
                server,
                *(
                    Option(one.name, partial(self._add, one), found if one.key_source else "")
                    for one in providers
                    if not one.added
                ),
            ]

        open_loading(
            Chooser(self._pages, "provider.add_title", filtered=True),
            load,
            self._services,
            self._connection,
            self._pages,
        )

    def _add(self, provider: ProviderSetup) -> None:
        def save(url: str, key: str) -> None:
            async def change(api: Api) -> None:
                if key:
                    await api.setup.store_key(provider.key_name, key)
                await api.setup.save_provider(
                    provider.id, provider.key_name if key or provider.key_source else "", url
                )

            self._change(change, "provider.added", provider.id)

        def ask_for_key(url: str = "") -> None:
            self._ask_for_key(
                provider.name,
                partial(save, url),
                self._words("provider.key_optional", name=provider.key_name),
            )

        if provider.needs_url:
            self._ask_for_url(ask_for_key, "", optional=True)
        else:
            ask_for_key()

    def _ask_for_server(self, taken: set[str], written: str = _OLLAMA, trouble: str = "") -> None:
        words = self._words

        async def discover(url: str, key: str) -> None:
            self._services.flash(words("provider.asking"))
            try:
                if not (
                    found := await (await self._connection.connected()).setup.discover(url, key or _NO_KEY)
                ):
                    raise Refused("", words("provider.lists_none"))
            except Refused as error:
                self._ask_for_server(
                    taken, url, self._services.secrets.mask(words("provider.no_models", cause=error))
                )
                return
            finally:
                self._services.flash("")

            async def save(name: str, api: Api) -> None:
                await api.setup.store_key(key_name_for(name), key or _NO_KEY)
                await api.setup.save_provider(name, key_name_for(name), url, found)

            def named(name: str) -> None:
                if _NAME.fullmatch(name := name.lower()) and name not in taken:
                    self._change(partial(save, name), "provider.added", name)
                else:
                    ask_for_name(name, words("provider.bad_name"))

            def ask_for_name(name: str, text: str) -> None:
                self._dialogs.for_text(words("provider.name_title"), TextReply("", named), text, name)

            ask_for_name("ollama" if url == _OLLAMA else "local", words("provider.found", count=len(found)))

        def ask_for_key(url: str) -> None:
            self._ask_for_key(
                url, lambda key: self._services.start(discover(url, key)), words("provider.key_if_any")
            )

        self._ask_for_url(ask_for_key, written, trouble)

    def _ask_for_url(
        self, then: Callable[[str], object], written: str, trouble: str = "", *, optional: bool = False
    ) -> None:
        def check(url: str) -> None:
            if not url or re.fullmatch(r"https?://[^\s/@?#]+(/[^\s?#]*)?", url):
                then(url.rstrip("/"))
            else:
                self._ask_for_url(then, url, self._words("provider.bad_url"), optional=optional)

        text = trouble or self._words("provider.url_optional" if optional else "provider.url_text")
        self._dialogs.for_text(
            self._words("provider.url_title"), TextReply("https://…", check, optional), text, written
        )

    def _ask_for_key(
        self, name: str, then: Callable[[str], object], if_empty: str = "", trouble: str = ""
    ) -> None:
        def check(key: str) -> None:
            self._services.secrets.add(key)
            if not key or PLAUSIBLE_KEY.fullmatch(key):
                then(key)
            else:
                self._ask_for_key(name, then, if_empty, self._words("setup.implausible"))

        field = TextReply(self._words("setup.key_prompt"), check, optional=bool(if_empty), secret=True)
        self._dialogs.for_text(self._words("provider.key_title", name=name), field, trouble or if_empty)

    def _change(self, change: Callable[[Api], Awaitable[None]], done: str, added: str = "") -> None:
        async def run() -> None:
            api = await self._connection.connected()
            await change(api)
            self._services.flash(self._words(done))
            if added:
                await self._offer_models(api, added)
            else:
                await self._models.refresh(api)

        self._services.start(run())

    async def _offer_models(self, api: Api, provider: str) -> None:
        models = await api.models()
        is_first = self._models.is_empty
        chosen = list[str]()
        names = [name for name in models.names() if name.startswith(f"{provider}/")]

        async def go_on() -> None:
            # On the first run a message may be waiting, and DSH's default model has no key.
            for name in chosen or (names[:1] if is_first else ()):
                self._choosing.set_model(name, first=True)
            await self._models.refresh(api)

        if not names:
            self._services.notify(self._words("provider.unusable", name=provider), Level.WARNING)
            return
        options = self._choosing.options(models, chosen.append, provider)
        page = Chooser(self._pages, "model.title", lambda: options, note="model.note", filtered=True)
        page.closing.subscribe(lambda: self._services.start(go_on()))
        self._pages.open(page)

    async def _edit(self) -> None:
        if self._current.machine and not self._current.has_the_files():
            return
        await self._connection.connected()
        path = await self._connection.backend.bridge.configuration_file()
        if await edit_file(self._services, self._outer, path):
            await self._models.refresh(await self._connection.connected())
