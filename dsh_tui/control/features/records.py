"""Adding, editing and removing a saved host or tunnel."""

import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, Generic, TypeVar

import msgspec

from dsh_tui.config.files import Explained
from dsh_tui.config.records import NAME, Records
from dsh_tui.control.controller import Controller
from dsh_tui.control.form import Blank, Form
from dsh_tui.control.pages import Verb
from dsh_tui.document.entries import Level

R = TypeVar("R", bound=msgspec.Struct)
NAME_BLANK = Blank("name", "form.name", "form.name_hint")
NO_YES = ("false", "true")


class RecordEditor(Generic[R]):
    def __init__(
        self, control: Controller, records: Records[R], saved: Callable[[], Mapping[str, R]]
    ) -> None:
        self._control, self._words, self._records, self._saved = control, control.words, records, saved
        self._unsaved: dict[str, dict[str, str]] = {}
        """What was in a form when it closed, by the name that it was opened for."""
        self.tidy: Callable[[dict[str, str]], dict[str, str]] = dict
        self.save: Callable[[str, R, str], Awaitable[None]] = self.write

    def open(
        self, title: str, blanks: Sequence[Blank], name: str, given: Mapping[str, str] | None = None
    ) -> Form:
        """`given` is what a new one starts with."""
        pages, known = self._control.pages, msgspec.to_builtins(self._saved().get(name)) or {}
        fresh = {
            key: str(value).lower() if isinstance(value, bool) else str(value) for key, value in known.items()
        }
        fresh = {**({} if known else given or {}), **fresh, "name": name}
        form = Form(pages, title, blanks, self._unsaved.pop(name, dict(fresh)))

        def reset() -> None:
            form.values, form.note = dict(fresh), ("", Level.INFO)
            del form.buttons["refresh"]
            form.move(0)

        def closed() -> None:
            if (
                {*form.values.items()}
                - {*fresh.items()}
                - {(one.name, "") for one in blanks if one.name not in fresh}
            ):
                self._unsaved[name] = form.values

        async def save(new_name: str, record: R) -> None:
            try:
                await self.save(new_name, record, name)
            except Explained as error:
                form.note = self._words.explain(error.problem), Level.ERROR
            else:
                fresh.update(form.values)
                self._unsaved.pop(name, None)
                if pages.last is form:
                    pages.close()
            self._control.window.changed()

        def submit() -> None:
            if found := self.read(form, blanks, name):
                self._control.window.start(save(*found))

        form.buttons["save"], form.on_close = Verb("verb.save", submit), closed
        if form.values != fresh:
            form.note, form.buttons["refresh"] = (
                (self._words("form.restored"), Level.INFO),
                Verb("verb.reset", reset),
            )
        pages.push(form)
        return form

    def read(self, form: Form, blanks: Sequence[Blank], old_name: str) -> tuple[str, R] | None:
        """If the form is wrong, it says so instead."""
        chosen = {one.name: form.value_of(one) for one in blanks if one.choices}
        values: dict[str, Any] = self.tidy(
            {key: text.strip() for key, text in (form.values | chosen).items() if text.strip()}
        )
        name = values.pop("name", "")
        try:
            record = self._records.convert(values)
        except msgspec.ValidationError as error:
            wrong = next(one for one in blanks if re.search(rf"[`.]{one.name}`$", str(error)))
            told = "form.bad" if wrong.name in values else "form.empty"
            form.object_to(wrong.name, self._words(told, label=self._words(wrong.label)))
            return None
        if not NAME.fullmatch(name):
            form.object_to("name", self._words("form.bad", label=self._words(NAME_BLANK.label)))
        elif name != old_name and name in self._saved():
            form.object_to("name", self._words("form.taken", name=name))
        else:
            return name, record
        return None

    async def write(self, name: str, record: R | None, old_name: str = "") -> None:
        records = self._records
        await self._control.remotes.machines.edit(
            records.path, lambda: records.save(name, record, instead_of=old_name)
        )

    def remove(self, name: str, about: str) -> None:
        control = self._control

        async def remove() -> None:
            await self.write(name, None)
            if control.pages.last:
                control.pages.last.shown()

        control.ask.confirm(
            "confirm.forget", "confirm.forget_yes", lambda: control.window.start(remove()), about, risky=True
        )
