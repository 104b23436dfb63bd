"""Model providers and their keys."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial

import msgspec

from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.connection.models import ModelList
from dsh_tui.control.core.actions import Action
from dsh_tui.control.core.external_editor import edit_file
from dsh_tui.control.core.interfaces import OuterTerminal
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.models.checking import ModelChecks
from dsh_tui.control.features.models.choosing import ModelCommands
from dsh_tui.control.features.models.questions import Questions
from dsh_tui.control.features.models.servers import LOCAL_SERVERS, ServerSetup
from dsh_tui.control.pages.chooser import Chooser, Option, open_loading
from dsh_tui.control.pages.page import Pages
from dsh_tui.document.entries import Level
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.errors import Refused
from dsh_tui.runtime.setup import Found, ProviderSetup, key_name_for

_COMMON = {
    "openai": "OpenAI",
    "anthropic": "Anthropic",
    "google": "Google Gemini",
    "openrouter": "OpenRouter",
    "moonshotai": "Moonshot Kimi",
}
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
        self._ask = Questions(services, dialogs)
        self._checks = ModelChecks(services, connection, current, dialogs)
        self._servers = ServerSetup(services, connection, current, dialogs, self._added)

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
                    _COMMON.get(one.id, one.name),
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
            Chooser(self._pages, "provider.title", filtered=True),
            load,
            self._services,
            self._connection,
            self._pages,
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
            found: Sequence[Found] = await api.setup.discover(provider.url, provider=provider.id)
            if not found:
                raise Refused("", words("provider.lists_none"))
            known = {one.id: one.context_window for one in provider.models}
            found = await self._servers.with_sizes(provider.url, "", found)
            found = [
                msgspec.structs.replace(one, context_window=one.context_window or known.get(one.id, 0))
                for one in found
            ]
            await api.setup.save_provider(provider.id, "", models=found, is_server=True)

        def confirmed(question: str, change: Callable[[Api], Awaitable[None]]) -> Callable[[], None]:
            return lambda: self._dialogs.confirm(
                question, "confirm.remove", lambda: self._change(change, "provider.removed"), provider.name
            )

        def ask_for_key() -> None:
            self._ask.key(provider.name, lambda key: self._change(partial(store, key), "setup.saved"))

        options = [Option(words("provider.set_key"), ask_for_key, provider.name)]
        if provider.key_source == _STORED:
            forget = confirmed("confirm.remove_key", lambda api: api.setup.remove_key(provider.key_name))
            options.append(Option(words("provider.remove_key"), forget))
        if provider.custom:
            options.append(
                Option(words("provider.rediscover"), lambda: self._change(rediscover, "provider.updated"))
            )
        options.append(Option(words("provider.test"), lambda: self._services.start(self._test(provider))))
        if provider.removable:
            options.append(Option(words("provider.add_model"), partial(self._add_model, provider)))
            options.append(Option(words("provider.remove"), confirmed("confirm.remove_provider", remove)))
        self._pages.open(Chooser(self._pages, "provider.manage", lambda: options))

    def offer_others(self) -> None:
        async def load(api: Api) -> list[Option]:
            providers = await api.setup.providers()
            taken = {one.id for one in providers}
            words = self._words

            def option(one: ProviderSetup) -> Option:
                found = words("provider.key_found") if one.key_source else ""
                return Option(_COMMON.get(one.id, one.name), partial(self._add, one), found, hidden=one.id)

            others = {one.id: one for one in providers if not one.added}
            first = [
                *(key for key in _COMMON if key in others),
                *(key for key in others if others[key].key_source),
            ]
            shown = [option(others.pop(key)) for key in dict.fromkeys(first)]
            shown += [
                Option(name, partial(self._servers.begin, taken, url), words("provider.on_this_machine"))
                for name, url in LOCAL_SERVERS.items()
            ]
            shown.append(
                Option(
                    words("provider.server"),
                    partial(self._servers.begin, taken),
                    words("provider.server_detail"),
                )
            )
            return [*shown, *(replace(option(one), only_if_searched=True) for one in others.values())]

        open_loading(
            Chooser(self._pages, "provider.add_title", note="provider.add_note", filtered=True),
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
            self._ask.key(
                provider.name,
                partial(save, url),
                self._words("provider.key_optional", name=provider.key_name),
            )

        if provider.needs_url:
            self._ask.url(ask_for_key, "", optional=True)
        else:
            ask_for_key()

    def _added(self, provider: str) -> None:
        self._services.flash(self._words("provider.added"))
        self._services.start(self._offer_models(provider))

    def _add_model(self, provider: ProviderSetup) -> None:
        async def add(model: Found) -> None:
            api = await self._connection.connected()
            groups = (await api.models()).groups
            listed = [one.id for group in groups if group.id == provider.id for one in group.models]
            await api.setup.add_model(provider.id, listed, model)
            await self._models.refresh(api)
            self._choosing.set_model(f"{provider.id}/{model.id}")
            await self._checks.test(provider.id, model.id)

        def ask_for_size(typed: str) -> None:
            self._ask.context_size(lambda size: self._services.start(add(Found(typed, context_window=size))))

        self._ask.model_id(ask_for_size)

    async def _test(self, provider: ProviderSetup) -> None:
        models = await (await self._connection.connected()).models()
        ids = [one.id for group in models.groups if group.id == provider.id for one in group.models]
        chosen = self._models.choice_for(self._current.document.session)
        if ids:
            await self._checks.test(provider.id, chosen.model if chosen and chosen.model in ids else ids[0])
        else:
            self._services.notify(self._words("provider.unusable", name=provider.name), Level.WARNING)

    def _change(self, change: Callable[[Api], Awaitable[None]], done: str, added: str = "") -> None:
        async def run() -> None:
            api = await self._connection.connected()
            await change(api)
            self._services.flash(self._words(done))
            if added:
                await self._offer_models(added)
            else:
                await self._models.refresh(api)

        self._services.start(run())

    async def _offer_models(self, provider: str) -> None:
        api = await self._connection.connected()
        models = await api.models()
        is_first = self._models.is_empty
        chosen = list[str]()
        names = [name for name in models.names() if name.startswith(f"{provider}/")]

        async def go_on() -> None:
            # On the first run a message may be waiting, and DSH's default model has no key.
            for name in chosen or (names[:1] if is_first else ()):
                await self._checks.offer_small_mode(api, provider, name.partition("/")[2])
                self._choosing.set_model(name, first=True)
            await self._models.refresh(api)
            for name in chosen:
                await self._checks.test(provider, name.partition("/")[2])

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
