"""The form for a saved host."""

import asyncio
import re
from collections.abc import Mapping

from dsh_tui.config.files import Explained
from dsh_tui.control.controller import Controller
from dsh_tui.control.features.records import NAME_BLANK, NO_YES, RecordEditor
from dsh_tui.control.form import Blank, Form
from dsh_tui.control.pages import Verb
from dsh_tui.document.entries import Level
from dsh_tui.remote.book import Host, parse_target

_BLANKS = (
    Blank("host", "host_form.host", "host_form.host_hint"),
    Blank("user", "host_form.user", "host_form.inherited"),
    Blank("port", "host_form.port", "host_form.port_hint"),
    NAME_BLANK,
    Blank("key", "host_form.key", "host_form.key_hint"),
    Blank("secret", "host_form.secret", "host_form.secret_hint", is_advanced=True),
    Blank("jump", "host_form.jump", "host_form.jump_hint", is_advanced=True),
    Blank("proxy_command", "host_form.proxy", "host_form.proxy_hint", is_advanced=True),
    Blank("forward_agent", "host_form.agent", "host_form.agent_hint", choices=NO_YES, is_advanced=True),
    Blank("fleet", "host_form.fleet", "host_form.fleet_hint", choices=NO_YES[::-1], is_advanced=True),
    Blank("timeout", "host_form.timeout", "host_form.timeout_hint", is_advanced=True),
)


def _tidy(values: dict[str, str]) -> dict[str, str]:
    """People paste all of `user@host:port` as the address."""
    if (target := parse_target(values.get("host", ""))) is None:
        return values
    parts = {
        "user": target.user,
        "port": str(target.port or ""),
        "name": re.sub(r"[^\w.-]", "-", target.host),
    }
    return {key: text for key, text in parts.items() if text} | values | {"host": target.host}


class HostForm:
    def __init__(self, control: Controller) -> None:
        self._control, self._machines = control, control.remotes.machines
        self._editor = RecordEditor(control, self._machines.book.hosts, lambda: self._machines.listing.hosts)
        self._editor.tidy, self._editor.save = _tidy, self._save
        self._testing: asyncio.Task[None] | None = None

    def open(self, name: str = "", given: Mapping[str, str] | None = None) -> None:
        form = self._editor.open("host_form.edit" if name else "host_form.add", _BLANKS, name, given)
        form.buttons["toggle"] = Verb("verb.test", lambda: self._test(form, name))
        keep = form.on_close
        form.on_close = lambda: (keep(), self._testing and self._testing.cancel())

    def remove(self, name: str) -> None:
        listing = self._machines.listing
        tunnels = ", ".join(one for one, forward in listing.tunnels.items() if forward.host == name)
        about = [f"{name} · {listing.hosts[name].address}"]
        about += [self._control.words("host_form.has_tunnels", names=tunnels)] * bool(tunnels)
        self._editor.remove(name, "\n".join(about))

    async def _save(self, name: str, host: Host, old_name: str) -> None:
        book, listing = self._machines.book, self._machines.listing

        def save() -> None:
            book.hosts.save(name, host, instead_of=old_name)
            # What pointed at the old name follows it.
            if old_name != name and old_name in listing.hosts:
                for one in (one for one, forward in listing.tunnels.items() if forward.host == old_name):
                    book.tunnels.set(one, "host", name)
                for one in (one for one, other in listing.hosts.items() if other.jump == old_name):
                    book.hosts.set(one, "jump", name)

        await self._machines.edit(book.hosts.path, save)

    def _test(self, form: Form, old_name: str) -> None:
        control, words = self._control, self._control.words

        async def test(name: str, host: Host) -> None:
            try:
                await self._machines.pool.test(
                    name, host, control.remotes.asker(lambda: control.pages.last is form)
                )
                form.note = words("host_form.works"), Level.INFO
            except Explained as error:
                form.note = words.explain(error.problem), Level.ERROR
            control.window.changed()

        if found := self._editor.read(form, _BLANKS, old_name):
            if self._testing:
                self._testing.cancel()
            form.note, self._testing = (
                (words("host_form.testing"), Level.INFO),
                control.window.start(test(*found)),
            )
