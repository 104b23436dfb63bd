"""Every setting, declared once. Reading and validation come from the declaration."""

import difflib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from dsh_tui.config.files import Problem, Unreadable, read_toml


@dataclass(frozen=True, slots=True)
class OneOf:
    values: tuple[str, ...]

    def read(self, raw: object) -> str | None:
        word = str(raw).strip().lower()
        return word if word in self.values else None

    def __str__(self) -> str:
        return ", ".join(self.values)


@dataclass(frozen=True, slots=True)
class Between:
    low: int
    high: int

    def read(self, raw: object) -> int | None:
        try:
            number = float(str(raw))
        except ValueError:
            return None
        return int(number) if number.is_integer() and self.low <= number <= self.high else None

    def __str__(self) -> str:
        return f"{self.low}–{self.high}"


@dataclass(frozen=True, slots=True)
class Switch:
    def read(self, raw: object) -> bool | None:
        word = str(raw).strip().lower()
        return (
            True
            if word in ("true", "on", "yes", "1")
            else False
            if word in ("false", "off", "no", "0")
            else None
        )

    def __str__(self) -> str:
        return "true, false"


def setting(default: object, accepts: OneOf | Between | Switch, variable: str = "") -> Any:
    return field(default=default, metadata={"accepts": accepts, "variable": variable})


@dataclass(frozen=True, slots=True)
class Settings:
    appearance: str = setting("dark", OneOf(("dark", "light")), "DSH_TUI_THEME")
    approval_timeout: int = setting(120, Between(0, 86_400))
    diff_layout: str = setting("auto", OneOf(("auto", "split", "unified")))
    mouse: bool = setting(True, Switch(), "DSH_TUI_MOUSE")
    notifications: str = setting("bell", OneOf(("bell", "desktop", "off")))


def load_settings(path: Path, environment: Mapping[str, str]) -> tuple[Settings, list[Problem]]:
    """The environment beats the file. A bad value is reported and leaves the one below it in force."""
    problems: list[Problem] = []
    try:
        table = read_toml(path) if path.exists() else {}
    except Unreadable as error:
        table = {}
        problems.append(error.problem)
    declared = {one.name: one.metadata for one in fields(Settings)}
    given: list[tuple[object, str, object]] = [(path, name.lower(), raw) for name, raw in table.items()]
    for name, about in declared.items():
        if raw := environment.get(about["variable"]):
            given.append((about["variable"], name, raw))
    values: dict[str, Any] = {}
    for source, name, written in given:
        if name not in declared:
            known = difflib.get_close_matches(name, declared, 1) or list(declared)
            problems.append(
                Problem("settings.unknown", {"file": source, "name": name, "known": ", ".join(known)})
            )
        elif (value := declared[name]["accepts"].read(written)) is None:
            details = {
                "file": source,
                "name": name,
                "value": repr(written),
                "accepts": declared[name]["accepts"],
            }
            problems.append(Problem("settings.bad_value", details))
        else:
            values[name] = value
    return Settings(**values), problems
