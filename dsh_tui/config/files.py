"""Reading the TOML files that people edit."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from dsh_tui.config.paths import bundled, home_relative

FORMAT_VERSION = 1
MAX_BYTES = 1024 * 1024
_SHARED = "common"
"""A bundled file that is there only to be extended."""

Table: TypeAlias = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Problem:
    """Something wrong in a file, as a message's key and its values. The rest of the file still counts."""

    message: str
    values: dict[str, object] = field(default_factory=dict)


class Explained(Exception):
    """An error that has a message."""

    def __init__(self, message: str, /, **values: object) -> None:
        super().__init__(message)
        self.problem = Problem(message, values)


class Unreadable(Exception):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.problem = problem


def problem(message: str, file: Path | str, **values: object) -> Problem:
    return Problem(message, {"file": home_relative(file) if isinstance(file, Path) else file, **values})


def lower_keys(table: Table) -> Table:
    return {name.lower(): value for name, value in table.items()}


def read_toml(path: Path) -> Table:
    """The file's table, with its own names in lower case and without its format version."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise Unreadable(problem("file.too_large", path))
        text = path.read_text(encoding="utf-8-sig")
        # UTF-16 without a BOM is valid UTF-8.
        if "\0" in text:
            raise Unreadable(problem("file.not_utf8", path))
        table = lower_keys(tomllib.loads(text))
    except UnicodeDecodeError as error:
        raise Unreadable(problem("file.not_utf8", path)) from error
    except (OSError, ValueError, RecursionError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise Unreadable(problem("file.unreadable", path, cause=cause)) from error
    if str(version := table.pop("version", FORMAT_VERSION)) != str(FORMAT_VERSION):
        raise Unreadable(problem("file.version", path, version=repr(version)))
    return table


@dataclass(frozen=True, slots=True)
class Shelf:
    """The themes or the keymaps: ours, and the user's, which extend ours or each other."""

    kind: str
    config: Path
    default: str

    def names(self) -> list[str]:
        found = {*_files(bundled(self.kind)), *_files(self.config / self.kind)} - {_SHARED}
        return sorted(found, key=lambda name: (name != self.default, name))

    def layers(self, name: str) -> list[tuple[Path, Table]]:
        """The file of that name, after those that it extends."""
        ours = _files(bundled(self.kind))
        theirs = _files(self.config / self.kind)
        found: list[tuple[Path, Table]] = []
        while name:
            # Each file is used once, so a user's `cc` can extend ours, and a circle ends.
            is_theirs = name in theirs
            if (path := (theirs if is_theirs else ours).pop(name, None)) is None:
                known = ", ".join(self.names())
                if found:
                    raise Unreadable(problem("file.bad_base", found[0][0], name=name, known=known))
                raise Unreadable(problem("file.missing", self.config / self.kind, name=name, known=known))
            table = read_toml(path)
            found.insert(0, (path, table))
            implied = ""
            if is_theirs:
                implied = name if name in ours else self.default
            name = str(table.pop("extends", "")).strip().lower().removesuffix(".toml") or implied
        return found


def _files(folder: Path) -> dict[str, Path]:
    return {path.stem.lower(): path for path in folder.glob("[!.]*.[tT][oO][mM][lL]")}


def section(path: Path, table: Table, name: str, problems: list[Problem]) -> Table:
    """Take a `[section]` out of a file's table."""
    if isinstance(found := table.pop(name, {}), dict):
        return found
    problems.append(problem("file.not_a_section", path, name=name))
    return {}


def unknown(source: Path | str, name: str, known: list[str]) -> Problem:
    return problem("file.unknown", source, name=name, known=nearest(name, known))


def nearest(name: str, known: list[str]) -> str:
    import difflib

    return ", ".join(difflib.get_close_matches(name, known, 1) or known[:24])
