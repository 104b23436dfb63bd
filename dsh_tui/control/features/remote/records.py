"""Adding, editing and removing a saved host or tunnel."""

import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, Generic, TypeVar

import msgspec

from dsh_tui.config.files import Explained
from dsh_tui.config.records import NAME, Records
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.core.services import Services
from dsh_tui.control.machines.remotes import Remotes
from dsh_tui.control.pages.form import Form, FormField
from dsh_tui.control.pages.page import Note, Pages, Verb
from dsh_tui.document.entries import Level

R = TypeVar("R", bound=msgspec.Struct)
NAME_FIELD = FormField("name", "form.name", "form.name_hint")
NO_YES = ("false", "true")


class RecordEditor(Generic[R]):
    def __init__(
        self,
        services: Services,
        pages: Pages,
        dialogs: Dialogs,
        remotes: Remotes,
        records: Records[R],
        saved: Callable[[], Mapping[str, R]],
        tidy: Callable[[dict[str, str]], dict[str, str]],
        save: Callable[[str, R, str], Awaitable[None]],
    ) -> None:
        """`tidy` completes what was typed. `save` gets the name, the record and its old name."""
        self._services = services
        self._pages = pages
        self._dialogs = dialogs
        self._remotes = remotes
        self._words = services.words
        self._records = records
        self._saved = saved
        self._unsaved: dict[str, dict[str, str]] = {}
        """What was in a form when it closed, by the name that it was opened for."""
        self._tidy = tidy
        self._save = save

    def open(
        self, title: str, fields: Sequence[FormField], name: str, given: Mapping[str, str] | None = None
    ) -> Form:
        """`given` is what a new one starts with."""
        pages = self._pages
        known = msgspec.to_builtins(self._saved().get(name)) or {}
        fresh = {
            key: str(value).lower() if isinstance(value, bool) else str(value) for key, value in known.items()
        }
        fresh = {**({} if known else given or {}), **fresh, "name": name}
        form = Form(pages, title, fields, self._unsaved.pop(name, dict(fresh)))

        def reset() -> None:
            form.values = dict(fresh)
            form.note = Note()
            del form.buttons["refresh"]
            form.move(0)

        def closed() -> None:
            if (
                {*form.values.items()}
                - {*fresh.items()}
                - {(one.name, "") for one in fields if one.name not in fresh}
            ):
                self._unsaved[name] = form.values

        async def save(new_name: str, record: R) -> None:
            try:
                await self._save(new_name, record, name)
            except Explained as error:
                form.note = Note(self._words.explain(error.problem), Level.ERROR)
            else:
                fresh.update(form.values)
                self._unsaved.pop(name, None)
                if pages.last is form:
                    pages.close()
            self._services.changed()

        def submit() -> None:
            if found := self.read(form, fields, name):
                self._services.start(save(*found))

        form.buttons["save"] = Verb("verb.save", submit)
        form.closing.subscribe(closed)
        if form.values != fresh:
            form.note = Note(self._words("form.restored"))
            form.buttons["refresh"] = Verb("verb.reset", reset)
        pages.push(form)
        return form

    def read(self, form: Form, fields: Sequence[FormField], old_name: str) -> tuple[str, R] | None:
        """If the form is wrong, it says so instead."""
        chosen = {one.name: form.value_of(one) for one in fields if one.choices}
        values: dict[str, Any] = self._tidy(
            {key: text.strip() for key, text in (form.values | chosen).items() if text.strip()}
        )
        name = values.pop("name", "")
        try:
            record = self._records.convert(values)
        except msgspec.ValidationError as error:
            wrong = next(one for one in fields if re.search(rf"[`.]{one.name}`$", str(error)))
            told = "form.bad" if wrong.name in values else "form.empty"
            form.object_to(wrong.name, self._words(told, label=self._words(wrong.label)))
            return None
        if not NAME.fullmatch(name):
            form.object_to("name", self._words("form.bad", label=self._words(NAME_FIELD.label)))
        elif name != old_name and name in self._saved():
            form.object_to("name", self._words("form.taken", name=name))
        else:
            return name, record
        return None

    async def write(self, name: str, record: R | None, old_name: str = "") -> None:
        records = self._records
        await self._remotes.machines.edit(
            records.path, lambda: records.save(name, record, instead_of=old_name)
        )

    def remove(self, name: str, about: str) -> None:

        async def remove() -> None:
            await self.write(name, None)
            if self._pages.last:
                self._pages.last.shown()

        self._dialogs.confirm(
            "confirm.forget", "confirm.forget_yes", lambda: self._services.start(remove()), about, risky=True
        )
