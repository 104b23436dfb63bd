"""A file of named records, such as `[hosts.gpu]`, which people and windows both edit."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec

from dsh_tui.config.files import Problem, Unreadable, lower_keys, problem, read_toml, section, unknown

R = TypeVar("R", bound=msgspec.Struct)
NAME = re.compile(r"\w[\w.-]{0,63}")


class Records(Generic[R]):
    def __init__(self, path: Path, heading: str, kind: type[R]) -> None:
        self.path = path
        self._heading = heading
        self._kind = kind

    def read(self) -> tuple[dict[str, R], dict[str, Problem]]:
        """Blocks. The good ones, and what is wrong with the others. The file's own fault has no name."""
        try:
            table = read_toml(self.path) if self.path.exists() else {}
        except Unreadable as error:
            return {}, {"": error.problem}
        except OSError as error:
            return {}, {"": problem("file.unreadable", self.path, cause=error.strerror)}
        faults: list[Problem] = []
        named = section(self.path, table, self._heading, faults)
        records = {}
        faults += [unknown(self.path, name, [self._heading]) for name in table]
        problems = {"": faults[0]} if faults else {}
        for name, values in named.items():
            try:
                if not NAME.fullmatch(name):
                    problems[name] = problem("file.bad_name", self.path, name=name)
                    continue
                records[name] = self.convert(lower_keys(values) if isinstance(values, dict) else values)
            except msgspec.ValidationError as error:
                # It names the field and never its value, which could be a secret.
                problems[name] = problem("file.bad_record", self.path, name=name, cause=error)
        return records, problems

    def convert(self, values: object) -> R:
        """Raises msgspec.ValidationError."""
        return msgspec.convert(values, self._kind, strict=False)

    def save(self, name: str, record: R | None, *, instead_of: str = "") -> None:
        """Blocks. None removes it. Raises Unreadable or OSError."""
        values = msgspec.to_builtins(record) or {}

        def change(named: Any) -> None:
            if instead_of != name and instead_of in named:
                named[name] = named.pop(instead_of)
            if record is None:
                named.pop(name, None)
                return
            table = named.setdefault(name, {})
            for key in [key for key in table if key not in values]:
                del table[key]
            table.update({key: value for key, value in values.items() if table.get(key) != value})

        self._edit(change)

    def set(self, name: str, key: str, value: object) -> None:
        """One field, whatever another window has made of the rest."""

        def change(named: Any) -> None:
            if name in named:
                named[name][next((one for one in named[name] if one.lower() == key), key)] = value

        self._edit(change)

    def _edit(self, change: Callable[[Any], None]) -> None:
        import tomlkit

        from dsh_tui.config.saving import edit_toml

        def edit(document: tomlkit.TOMLDocument) -> None:
            heading = next((one for one in document if one.lower() == self._heading), self._heading)
            if not isinstance(named := document.setdefault(heading, tomlkit.table(True)), dict):
                raise Unreadable(problem("file.not_a_section", self.path, name=heading))
            change(named)

        edit_toml(self.path, edit)
