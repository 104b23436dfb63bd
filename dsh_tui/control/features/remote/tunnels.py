"""What the person can do with a tunnel."""

import asyncio

import msgspec

from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.remote.records import NAME_FIELD, NO_YES, RecordEditor
from dsh_tui.control.machines.remotes import Remotes
from dsh_tui.control.pages.form import FormField
from dsh_tui.control.pages.page import Pages
from dsh_tui.remote.store import LOOPBACK, Forward
from dsh_tui.remote.tunnels import State, clashes

_KINDS = ("local", "remote", "dynamic")


def _tidy(values: dict[str, str]) -> dict[str, str]:
    port = values.get("port", "")
    return {"to_port": port, "name": f"{values.get('host', '')}-{port}"} | values


class TunnelCommands:
    def __init__(
        self,
        services: Services,
        pages: Pages,
        dialogs: Dialogs,
        remotes: Remotes,
    ) -> None:
        self._services = services
        self._pages = pages
        self._dialogs = dialogs
        self._remotes = remotes
        self._words = services.words
        self._machines = self._remotes.machines
        self._editor = RecordEditor(
            self._services,
            self._pages,
            self._dialogs,
            self._remotes,
            self._machines.store.tunnels,
            lambda: self._machines.listing.tunnels,
            _tidy,
            self._save,
        )
        self.offered: dict[str, Forward] = {}
        """By the SSH configuration."""
        self.warning = ""
        """About the one that was saved last."""

    async def look_for_offers(self) -> None:
        await self._remotes.load()
        self.offered = await self._machines.offered_tunnels()
        self._services.changed()

    def accept(self, name: str) -> None:
        """One that is offered is saved, and started."""
        forward = msgspec.structs.replace(self.offered[name], enabled=True)
        self._services.start(self._save(name, forward, ""))

    def edit(self, name: str = "") -> None:
        listing = self._machines.listing
        own = [listing.tunnels[name].host] if name else []
        if not (hosts := tuple(dict.fromkeys([*listing.names, *own]))):
            self.warning = self._words("tunnels.no_hosts")
            return
        fields = (
            FormField("host", "tunnel_form.host", "tunnel_form.host_hint", choices=hosts, has_names=True),
            FormField("kind", "tunnel_form.kind", "tunnel_form.kind_hint", choices=_KINDS),
            FormField("port", "tunnel_form.port", "tunnel_form.port_hint"),
            FormField("to_port", "tunnel_form.to_port", "tunnel_form.to_port_hint"),
            NAME_FIELD,
            FormField("enabled", "tunnel_form.enabled", "tunnel_form.enabled_hint", choices=NO_YES),
            FormField(
                "to_host", "tunnel_form.to_host", "tunnel_form.to_host_hint", "localhost", is_advanced=True
            ),
            FormField("bind", "tunnel_form.bind", "tunnel_form.bind_hint", LOOPBACK, is_advanced=True),
        )
        self._editor.open(
            "tunnel_form.edit" if name else "tunnel_form.add", fields, name, {"enabled": "true"}
        )

    def remove(self, name: str) -> None:
        route = self._machines.listing.tunnels[name].route(self._words("tunnel.here"))
        self._editor.remove(name, f"{name} · {route}")

    def switch(self, name: str, enabled: bool) -> None:
        page = self._pages.last
        self.warning = ""

        async def switch() -> None:
            asker = self._remotes.asker(lambda: page and self._pages.last is page)
            await self._machines.switch_tunnel(name, enabled, asker)

        self._services.start(switch())

    async def _save(self, name: str, forward: Forward, old_name: str) -> None:
        machines = self._machines
        is_running = machines.tunnels.status(old_name).state in (State.ACTIVE, State.CONNECTING)
        clash = await asyncio.to_thread(clashes, old_name, forward, machines.listing, is_running=is_running)
        await self._editor.write(name, forward, old_name)
        self.warning = self._words.explain(clash) if clash else ""

        async def settle() -> None:
            await machines.tunnels.settle(name, self._remotes.asker(lambda: self._pages.last))

        self._services.start(settle())
