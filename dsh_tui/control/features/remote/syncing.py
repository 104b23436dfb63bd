"""/sync: its form, which remembers each project's last wishes, and its preview."""

import asyncio
import contextlib
import shlex
from pathlib import Path

import msgspec

from dsh_tui.config.files import Explained
from dsh_tui.config.paths import home_relative, replace_file
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.core.actions import Declined
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.remote.copies import Copies
from dsh_tui.control.features.remote.records import NO_YES
from dsh_tui.control.machines.remotes import Remotes
from dsh_tui.control.pages.form import Form, FormField
from dsh_tui.control.pages.page import Note, Pages, Verb
from dsh_tui.document.entries import Level
from dsh_tui.remote.copy_words import outcome, preview
from dsh_tui.remote.files import absolute
from dsh_tui.remote.sync import Sync, SyncWish

_FROM = "--from"
_MOST_REMEMBERED = 200


class _Remembered(msgspec.Struct):
    version: int = 1
    forms: dict[str, dict[str, str]] = {}
    """By direction and project, the latest last."""


def _remembered(path: Path) -> _Remembered:
    """A file that is missing or damaged only costs the form its last values."""
    with contextlib.suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(path.read_bytes(), type=_Remembered)
    return _Remembered()


class SyncForm:
    def __init__(
        self,
        services: Services,
        current: CurrentSession,
        pages: Pages,
        dialogs: Dialogs,
        remotes: Remotes,
        copies: Copies,
    ) -> None:
        self._services = services
        self._current = current
        self._pages = pages
        self._dialogs = dialogs
        self._remotes = remotes
        self._copies = copies
        self._words = services.words
        self._file = services.paths.state / "sync.json"
        self._planning: asyncio.Task[None] | None = None

    def open(self, arguments: str) -> None:
        """`[--from] [HOST[:FOLDER]]`"""
        is_upload = arguments.split()[:1] != [_FROM]
        host, _, folder = arguments.strip().removeprefix(_FROM).strip().partition(":")
        hosts = tuple(self._remotes.machines.listing.names)
        if not hosts:
            raise Declined(self._words("tunnels.no_hosts"))
        if host and host not in hosts:
            raise Declined(self._words("ssh.unknown_name", name=host[:80], names=", ".join(hosts)))
        project = self._current.directory
        forms = _remembered(self._file).forms
        key = f"{'to' if is_upload else 'from'} {project}"
        pushed = {name: forms.get(f"to {project}", {}).get(name, "") for name in ("host", "remote")}
        values = {**pushed, **forms.get(key, {})}
        if values["host"] not in hosts or host not in ("", values["host"]):
            values |= {"host": host, "remote": ""}
        values["remote"] = folder or values["remote"] or f"~/{project.name}"
        values["local"] = values.get("local") or home_relative(project)
        fields = (
            FormField("host", "sync_form.host", "sync_form.host_hint", choices=hosts, has_names=True),
            FormField("remote", "sync_form.remote", "sync_form.remote_hint"),
            FormField(
                "local", "sync_form.local", "sync_form.up_hint" if is_upload else "sync_form.down_hint"
            ),
            FormField("only", "sync_form.only", "sync_form.only_hint"),
            FormField("exclude", "sync_form.exclude", "sync_form.exclude_hint"),
            FormField("delete", "sync_form.delete", "sync_form.delete_hint", choices=NO_YES),
        )
        title = "sync_form.up" if is_upload else "sync_form.down"
        form = Form(self._pages, title, fields, values, choose_hint="verb.preview")

        def submit() -> None:
            values["host"] = form.value_of(fields[0])
            self._preview(form, key, is_upload=is_upload)

        form.buttons["save"] = Verb("verb.preview", submit)
        self._pages.open(form)

    def _preview(self, form: Form, key: str, *, is_upload: bool) -> None:
        values = form.values
        patterns = {}
        for name in ("only", "exclude"):
            try:
                patterns[name] = tuple(shlex.split(values.get(name, "")))
            except ValueError as error:
                form.object_to(name, self._words("sync.bad_pattern", cause=error))
                return
        for name in ("remote", "local"):
            if not values[name].strip():
                label = self._words("sync_form.remote" if name == "remote" else "sync_form.local")
                form.object_to(name, self._words("form.empty", label=label))
                return
        machines = self._remotes.machines
        host = values["host"]

        async def plan() -> None:
            try:
                local = absolute(machines.here, values["local"].strip(), str(self._current.directory))
                delete = values.get("delete") == "true"
                wish = SyncWish(
                    local,
                    values["remote"].strip(),
                    is_upload,
                    **patterns,
                    delete=delete,
                    workspace=str(self._current.directory),
                )
                link = await machines.pool.connect(
                    host, self._remotes.asker(lambda: self._pages.last is form)
                )
                sync = await Sync.plan(wish, link, machines.here)
            except Explained as error:
                form.note = Note(self._words.explain(error.problem), Level.ERROR)
            else:
                await asyncio.to_thread(self._remember, key, values)
                self._offer(form, sync, host, is_upload=is_upload)
            self._services.changed()

        if self._planning:
            self._planning.cancel()
        form.note = Note(self._words("sync.comparing"))
        self._planning = self._services.start(plan())
        form.own(self._planning)

    def _remember(self, key: str, values: dict[str, str]) -> None:
        """Deleting has to be asked for each time."""
        known = _remembered(self._file)
        known.forms.pop(key, None)
        kept = {name: value for name, value in values.items() if name != "delete"}
        known.forms = dict([*known.forms.items(), (key, kept)][-_MOST_REMEMBERED:])
        with contextlib.suppress(OSError):
            replace_file(self._file, msgspec.json.encode(known))

    def _offer(self, form: Form, sync: Sync, host: str, *, is_upload: bool) -> None:
        words = self._words
        dialogs = self._dialogs
        form.note = Note()
        if sync.is_empty:
            form.note = Note(outcome(sync, words), Level.ERROR if sync.transfer.failures else Level.INFO)
            return
        label = f"{home_relative(sync.source)} → {host}:{sync.target}"
        if not is_upload:
            label = f"{host}:{sync.source} → {home_relative(sync.target)}"

        def start(*, replace_newer: bool) -> None:
            async def prepare() -> Sync:
                link = await self._remotes.dial(host, True)
                return await sync.checked_again(link, replace_newer=replace_newer)

            self._pages.close_all()
            self._copies.add(label, prepare)

        key = "confirm.sync"
        has_newer = any(job.is_newer_there for job in sync.transfer.changes)
        careful = "confirm.sync_older" if has_newer else "confirm.sync_yes"
        choices = [dialogs.choice(key, careful, lambda: start(replace_newer=False))]
        if has_newer:
            choices.append(dialogs.choice(key, "confirm.sync_all", lambda: start(replace_newer=True)))
        cancel = dialogs.choice(key, "confirm.cancel")
        choices = [cancel, *choices] if sync.deletions else [*choices, cancel]
        dialogs.offer(key, key, choices, f"{label}\n{preview(sync, words)}")
