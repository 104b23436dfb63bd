"""The form for a saved host."""

import asyncio
import re
from collections.abc import Mapping

from dsh_tui.config.files import Explained
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.remote.records import NAME_FIELD, NO_YES, RecordEditor
from dsh_tui.control.machines.remotes import Remotes
from dsh_tui.control.pages.form import Form, FormField
from dsh_tui.control.pages.page import Note, Pages, Verb
from dsh_tui.document.entries import Level
from dsh_tui.remote.store import SavedHost, parse_target

_SCHEDULERS = ("none", "slurm")
_FIELDS = (
    FormField("host", "host_form.host", "host_form.host_hint"),
    FormField("user", "host_form.user", "host_form.inherited"),
    FormField("port", "host_form.port", "host_form.port_hint"),
    NAME_FIELD,
    FormField("key", "host_form.key", "host_form.key_hint"),
    FormField("secret", "host_form.secret", "host_form.secret_hint", is_advanced=True),
    FormField("jump", "host_form.jump", "host_form.jump_hint", is_advanced=True),
    FormField("proxy_command", "host_form.proxy", "host_form.proxy_hint", is_advanced=True),
    FormField("forward_agent", "host_form.agent", "host_form.agent_hint", choices=NO_YES, is_advanced=True),
    FormField("fleet", "host_form.fleet", "host_form.fleet_hint", choices=NO_YES[::-1], is_advanced=True),
    FormField("timeout", "host_form.timeout", "host_form.timeout_hint", is_advanced=True),
    FormField("setup", "host_form.setup", "host_form.setup_hint", is_advanced=True),
    FormField(
        "scheduler", "host_form.scheduler", "host_form.scheduler_hint", choices=_SCHEDULERS, is_advanced=True
    ),
    FormField("partition", "host_form.partition", "host_form.partition_hint", is_advanced=True),
    FormField("gpus", "host_form.gpus", "host_form.count_hint", is_advanced=True),
    FormField("cpus", "host_form.cpus", "host_form.count_hint", is_advanced=True),
    FormField("memory", "host_form.memory", "host_form.memory_hint", is_advanced=True),
    FormField("time", "host_form.time", "host_form.time_hint", is_advanced=True),
    FormField("sbatch", "host_form.sbatch", "host_form.sbatch_hint", is_advanced=True),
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
            self._machines.store.hosts,
            lambda: self._machines.listing.hosts,
            _tidy,
            self._save,
        )
        self._testing: asyncio.Task[None] | None = None

    def open(self, name: str = "", given: Mapping[str, str] | None = None) -> None:
        form = self._editor.open("host_form.edit" if name else "host_form.add", _FIELDS, name, given)
        form.buttons["toggle"] = Verb("verb.test", lambda: self._test(form, name))

    def remove(self, name: str) -> None:
        listing = self._machines.listing
        tunnels = ", ".join(one for one, forward in listing.tunnels.items() if forward.host == name)
        about = [f"{name} · {listing.hosts[name].address}"]
        if tunnels:
            about.append(self._words("host_form.has_tunnels", names=tunnels))
        self._editor.remove(name, "\n".join(about))

    async def _save(self, name: str, host: SavedHost, old_name: str) -> None:
        store = self._machines.store
        listing = self._machines.listing

        def save() -> None:
            store.hosts.save(name, host, instead_of=old_name)
            # What pointed at the old name follows it.
            if old_name != name and old_name in listing.hosts:
                for one in (one for one, forward in listing.tunnels.items() if forward.host == old_name):
                    store.tunnels.set(one, "host", name)
                for one in (one for one, other in listing.hosts.items() if other.jump == old_name):
                    store.hosts.set(one, "jump", name)

        await self._machines.edit(store.hosts.path, save)

    def _test(self, form: Form, old_name: str) -> None:
        words = self._words

        async def test(name: str, host: SavedHost) -> None:
            try:
                await self._machines.pool.test(
                    name, host, self._remotes.asker(lambda: self._pages.last is form)
                )
                form.note = Note(words("host_form.works"))
            except Explained as error:
                form.note = Note(words.explain(error.problem), Level.ERROR)
            self._services.changed()

        if found := self._editor.read(form, _FIELDS, old_name):
            if self._testing:
                self._testing.cancel()
            form.note = Note(words("host_form.testing"))
            self._testing = self._services.start(test(*found))
            form.own(self._testing)
