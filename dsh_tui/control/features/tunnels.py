"""What the person can do with a tunnel."""

import asyncio

from dsh_tui.control.controller import Controller
from dsh_tui.control.features.records import NAME_BLANK, NO_YES, RecordEditor
from dsh_tui.control.form import Blank
from dsh_tui.remote.book import LOOPBACK, Forward
from dsh_tui.remote.tunnels import State, clashes


def _tidy(values: dict[str, str]) -> dict[str, str]:
    port = values.get("port", "")
    return {"to_port": port, "name": f"{values.get('host', '')}-{port}"} | values


class TunnelCommands:
    def __init__(self, control: Controller) -> None:
        self._control, self._machines = control, control.remotes.machines
        self._editor = RecordEditor(
            control, self._machines.book.tunnels, lambda: self._machines.listing.tunnels
        )
        self._editor.tidy, self._editor.save = _tidy, self._save
        self.warning = ""
        """About the one that was saved last."""

    def edit(self, name: str = "") -> None:
        listing = self._machines.listing
        own = [listing.tunnels[name].host] if name else []
        if not (hosts := tuple(dict.fromkeys([*listing.names, *own]))):
            self.warning = self._control.words("tunnels.no_hosts")
            return
        blanks = (
            Blank("host", "tunnel_form.host", "tunnel_form.host_hint", choices=hosts),
            Blank("kind", "tunnel_form.kind", "tunnel_form.kind_hint", choices=("local", "remote")),
            Blank("port", "tunnel_form.port", "tunnel_form.port_hint"),
            Blank("to_port", "tunnel_form.to_port", "tunnel_form.to_port_hint"),
            NAME_BLANK,
            Blank("enabled", "tunnel_form.enabled", "tunnel_form.enabled_hint", choices=NO_YES),
            Blank(
                "to_host", "tunnel_form.to_host", "tunnel_form.to_host_hint", "localhost", is_advanced=True
            ),
            Blank("bind", "tunnel_form.bind", "tunnel_form.bind_hint", LOOPBACK, is_advanced=True),
        )
        self._editor.open(
            "tunnel_form.edit" if name else "tunnel_form.add", blanks, name, {"enabled": "true"}
        )

    def remove(self, name: str) -> None:
        route = self._machines.listing.tunnels[name].route(self._control.words("tunnel.here"))
        self._editor.remove(name, f"{name} · {route}")

    def switch(self, name: str, enabled: bool) -> None:
        control, page, self.warning = self._control, self._control.pages.last, ""

        async def switch() -> None:
            asker = control.remotes.asker(lambda: page and control.pages.last is page)
            await self._machines.switch_tunnel(name, enabled, asker)

        control.window.start(switch())

    async def _save(self, name: str, forward: Forward, old_name: str) -> None:
        machines, control = self._machines, self._control
        is_running = machines.tunnels.status(old_name).state in (State.ACTIVE, State.CONNECTING)
        clash = await asyncio.to_thread(clashes, old_name, forward, machines.listing, is_running=is_running)
        await self._editor.write(name, forward, old_name)
        self.warning = control.words.explain(clash) if clash else ""

        async def settle() -> None:
            await machines.tunnels.settle(name, control.remotes.asker(lambda: control.pages.last))

        control.window.start(settle())
