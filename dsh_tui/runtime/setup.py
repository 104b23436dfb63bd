"""DSH's methods for what is not one session's: providers, keys, presets and plugins."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from dsh_tui.runtime.errors import Refused
from dsh_tui.runtime.values import Wire, read

if TYPE_CHECKING:
    from dsh_tui.runtime.connection import Connection

_OTHER_PROVIDERS = "llm-pi-ai"
_OPENAI = "openai-completions"
_PATIENCE_MS = 60 * 60 * 1000
"""A server without a GPU can be silent for longer than DSH's five minutes, while it reads a prompt."""
_USUAL_MAX_TOKENS = 32_768


@dataclass(frozen=True, slots=True)
class ProviderSetup:
    id: str
    name: str
    key_name: str
    """What its key is stored under, or would be."""
    key_source: str = ""
    """"file" for a key that DSH stores, another word for one from the environment, or empty."""
    added: bool = False
    removable: bool = False
    custom: bool = False
    """DSH knows it only from the user's configuration."""
    url: str = ""
    needs_url: bool = False
    models: "tuple[Found, ...]" = ()
    """Those that the user's configuration lists."""


class Found(Wire, frozen=True):
    """A model that a server lists."""

    id: str
    name: str = ""
    context_window: int = 0
    max_tokens: int = 0
    input_modalities: tuple[str, ...] = ()


class Mode(Wire, frozen=True):
    """An agent preset."""

    id: str
    name: str = ""
    description: str = ""
    is_default: bool = False
    broken: str = ""


class About(Wire, frozen=True):
    description: str | dict[str, str] = ""
    """By language, if it is a table."""


class Plugin(Wire, frozen=True):
    module_name: str
    enabled: bool | str = True
    fiber_phase: str | None = None
    meta: About = About()
    entry_id: str = ""


class Setup:
    def __init__(self, connection: "Connection") -> None:
        self._call = connection.call

    async def permission_presets(self) -> list[str]:
        return [option["value"] for option in (await self._call("permissionPresets/catalog"))["options"]]

    async def modes(self) -> tuple[Mode, ...]:
        return read((await self._call("agentPresets/list"))["presets"], tuple[Mode, ...])

    async def mode_source(self, mode: str = "") -> str:
        """The plugin list of an agent preset, or of the default one, as YAML."""
        mode = mode or next((one.id for one in await self.modes() if one.is_default), "")
        return str((await self._call("agentPresets/read", agentPreset=mode))["content"])

    async def plugins(self, mode: str) -> tuple[Plugin, ...]:
        """The host's, and those of one agent preset."""
        found = await self._call("pluginInventory/list")
        rows = [row for one in found.get("agentPresets", ()) if one["id"] == mode for row in one["rows"]]
        return read([*found["entries"], *rows], tuple[Plugin, ...])

    async def switchable_plugins(self) -> set[str]:
        """The ids of the entries that the user's profile can turn on and off."""
        return {one["entryId"] for one in await self._call("pluginManager/listPlugins") if one.get("patchId")}

    async def switch_plugin(self, entry_id: str, *, is_on: bool) -> None:
        """It is saved, and applies at once."""
        done = await self._call("pluginManager/setPluginEnabled", id=entry_id, enabled=is_on)
        if trouble := done.get("error"):
            raise Refused("plugin", str(trouble.get("diagnostic") or trouble.get("code")))

    async def providers(self) -> list[ProviderSetup]:
        """Every one that takes a key, whether it was added or not."""
        values = {one["ns"]: one["value"] for one in (await self._call("settings/describe"))["namespaces"]}
        listed = []
        for one in await self._call("llm/listConfigurableProviders"):
            profile = values.get(one["settingsNs"])
            for step in one["settingsPath"]:
                profile = (profile or {}).get(step)
            variables = one.get("nativeAuth", {}).get("env", [])
            usual = next((name for name in variables if name.endswith("_API_KEY")), next(iter(variables), ""))
            key_name = (profile or {}).get("apiKeyEnv") or usual
            if key_name or one["settingsPath"]:
                listed.append((one, profile, key_name or key_name_for(one["provider"])))
        keys = await self._call("credentials/describe", refs=sorted({name for *_, name in listed}))
        return [
            ProviderSetup(
                one["provider"],
                one["displayName"],
                key_name,
                keys[key_name].get("source", ""),
                added=profile is not None,
                removable=one["settingsNs"] == _OTHER_PROVIDERS,
                custom=one.get("declared", False),
                url=(profile or {}).get("baseURL", ""),
                needs_url="baseURLEnv" in one,
                models=read((profile or {}).get("models") or (), tuple[Found, ...]),
            )
            for one, profile, key_name in listed
        ]

    async def store_key(self, name: str, value: str) -> None:
        await self._call("credentials/set", ref=name, value=value)

    async def remove_key(self, name: str) -> None:
        await self._call("credentials/unset", ref=name)

    async def discover(self, url: str, key: str = "", provider: str = "") -> tuple[Found, ...]:
        """Ask an OpenAI-compatible server for its models. An added `provider` uses its stored key."""
        request = {"baseURL": url, "api": _OPENAI, "apiKey": key, "provider": provider}
        request = {name: value for name, value in request.items() if value}
        found = await self._call("llm/discoverModels", settingsNs=_OTHER_PROVIDERS, request=request)
        return read(found, tuple[Found, ...])

    async def save_provider(
        self,
        provider: str,
        key_name: str,
        url: str = "",
        models: Sequence[Found] = (),
        *,
        is_server: bool = False,
    ) -> None:
        """Add it, or change what is given and keep the rest."""
        profile = {"apiKeyEnv": key_name, "baseURL": url, "models": list(map(_profile, models))}
        patch: dict[str, object] = {name: value for name, value in profile.items() if value}
        if is_server:
            patch |= {"api": _OPENAI, "streamIdleTimeoutMs": _PATIENCE_MS, "timeoutMs": _PATIENCE_MS}
        await self._call("settings/update", ns=_OTHER_PROVIDERS, patch={"providers": {provider: patch}})

    async def add_model(self, provider: str, listed: Sequence[str], model: Found) -> None:
        """A list in the configuration replaces DSH's own, so the ids that are `listed` now go into it."""
        values = {one["ns"]: one["value"] for one in (await self._call("settings/describe"))["namespaces"]}
        kept = values[_OTHER_PROVIDERS]["providers"][provider].get("models") or [
            {"id": one} for one in listed
        ]
        models = [*(one for one in kept if one["id"] != model.id), _profile(model)]
        await self._call(
            "settings/update", ns=_OTHER_PROVIDERS, patch={"providers": {provider: {"models": models}}}
        )

    async def set_default_mode(self, mode: str) -> None:
        await self._call("settings/update", ns="agent-preset-registry", patch={"selectedDefault": mode})

    async def remove_provider(self, provider: str) -> None:
        change = {"op": "unset", "path": ["providers", provider]}
        await self._call("settings/mutate", ns=_OTHER_PROVIDERS, ops=[change])


def key_name_for(provider: str) -> str:
    """The prefix keeps a server that the user calls "gemini" from taking another provider's key."""
    return f"CUSTOM_{''.join(char if char.isalnum() else '_' for char in provider).upper()}_API_KEY"


def _profile(model: Found) -> Mapping[str, object]:
    fields = {
        "id": model.id,
        "name": model.name,
        "contextWindow": model.context_window,
        # DSH sets its usual amount aside for the reply, which leaves a small context nothing.
        "maxTokens": model.max_tokens or min(_USUAL_MAX_TOKENS, model.context_window // 4),
        "input": model.input_modalities,
    }
    return {name: value for name, value in fields.items() if value}
