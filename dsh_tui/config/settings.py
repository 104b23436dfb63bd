"""Every setting, declared once. Reading, validation, the flags and the panel come from the declaration."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from dsh_tui.config.files import Problem, Table, Unreadable, problem, read_toml, section, unknown

if TYPE_CHECKING:
    from dsh_tui.config.prices import Price

SPINNERS = {"dots": "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏", "star": "·✢✳✶✻✽✻✶✳✢", "moon": "◐◓◑◒", "line": "|/-\\"}
_MOST_FRAMES = 100
_WIDEST_FRAME = 12
_SWITCH = dict.fromkeys(("true", "on", "yes", "1"), True) | dict.fromkeys(("false", "off", "no", "0"), False)


def _word(raw: object) -> str:
    return str(raw).strip().lower()


class Accepts(Protocol):
    @property
    def offered(self) -> tuple[object, ...]:
        """The values that the panel lists."""

    def read(self, raw: object) -> object:
        """None for a value that is not accepted."""


@dataclass(frozen=True, slots=True)
class OneOf:
    offered: tuple[str, ...]

    def read(self, raw: object) -> str | None:
        return _word(raw) if _word(raw) in self.offered else None

    def __str__(self) -> str:
        return ", ".join(self.offered)


class Language(OneOf):
    def read(self, raw: object) -> str | None:
        """Also as a locale is written, such as zh_CN.UTF-8."""
        word = {"english": "en", "chinese": "zh", "中文": "zh", "简体中文": "zh"}.get(_word(raw), _word(raw))
        return super().read(re.split("[-_.]", word)[0])


@dataclass(frozen=True, slots=True)
class Between:
    low: int
    high: int
    offered: tuple[int, ...]

    def read(self, raw: object) -> int | None:
        try:
            number = float(str(raw))
        except ValueError:
            return None
        return int(number) if number.is_integer() and self.low <= number <= self.high else None

    def __str__(self) -> str:
        return f"{self.low}–{self.high}"


class Amount:
    offered = (0.0, 1.0, 5.0, 20.0)

    def read(self, raw: object) -> float | None:
        try:
            number = float(str(raw).strip().lstrip("$¥€£"))
        except ValueError:
            return None
        return number if 0 <= number < math.inf else None

    def __str__(self) -> str:
        return "0, 0.5, 20, …"


class Switch:
    offered = (True, False)

    def read(self, raw: object) -> bool | None:
        return _SWITCH.get(_word(raw))

    def __str__(self) -> str:
        return "true, false"


class ShellCommand:
    offered = ("",)

    def read(self, raw: object) -> str | None:
        return raw.strip() if isinstance(raw, str) and "\0" not in raw else None

    def __str__(self) -> str:
        return '"COMMAND"'


class TerminalType:
    offered = ("xterm-256color", "tmux-256color", "xterm")

    def read(self, raw: object) -> str | None:
        return raw.strip() if isinstance(raw, str) and re.fullmatch(r"[\w.+-]{1,64}", raw.strip()) else None

    def __str__(self) -> str:
        return "xterm-256color, …"


class FileName:
    """Of a theme or a keymap. Whether there is such a file shows when it is loaded."""

    offered = ()

    def read(self, raw: object) -> str | None:
        return (_word(raw).removesuffix(".toml") or None) if isinstance(raw, str) else None

    def __str__(self) -> str:
        return '"NAME"'


class Frames:
    """A list, or a string with a character for each frame."""

    offered = tuple(map(tuple, SPINNERS.values()))

    def read(self, raw: object) -> tuple[str, ...] | None:
        frames = tuple(raw) if isinstance(raw, str | list | tuple) else ()
        fit = all(isinstance(one, str) and one.isprintable() and len(one) <= _WIDEST_FRAME for one in frames)
        return frames if fit and 0 < len(frames) <= _MOST_FRAMES else None

    def __str__(self) -> str:
        return f'"◐◓◑◒", [".", "..", "..."] (≤ {_MOST_FRAMES} × {_WIDEST_FRAME})'


@dataclass(frozen=True, slots=True)
class Declared:
    accepts: Accepts
    variable: str = ""
    flag: str = ""


def setting(default: object, accepts: Accepts, variable: str = "", flag: str = "") -> Any:
    return field(default=default, metadata={"declared": Declared(accepts, variable, flag)})


@dataclass(frozen=True, slots=True)
class Settings:
    language: str = setting("auto", Language(("auto", "en", "zh")), "DSH_TUI_LANG", "--lang")
    theme: str = setting("web", FileName(), "DSH_TUI_THEME_PRESET", "--theme")
    appearance: str = setting("auto", OneOf(("auto", "dark", "light")), "DSH_TUI_THEME", "--appearance")
    keymap: str = setting("cc", FileName(), "DSH_TUI_KEYMAP", "--keymap")
    busy_enter: str = setting("queue", OneOf(("queue", "steer")), "DSH_TUI_ENTER", "--busy-enter")
    editor: str = setting("plain", OneOf(("plain", "vim")))
    shell_output: str = setting("send", OneOf(("send", "wait")))
    detail: str = setting("normal", OneOf(("compact", "normal", "full")), "DSH_TUI_DETAIL", "--detail")
    thinking: str = setting("folded", OneOf(("folded", "shown")))
    animation: bool = setting(True, Switch(), "DSH_TUI_ANIM", "--animation")
    spinner: tuple[str, ...] = setting(Frames.offered[0], Frames())
    footer: str = setting("full", OneOf(("full", "compact", "minimal")))
    diff_layout: str = setting("auto", OneOf(("auto", "split", "unified")))
    sidebar: bool = setting(True, Switch())
    checkpoints: bool = setting(True, Switch())
    mouse: bool = setting(True, Switch(), "DSH_TUI_MOUSE", "--mouse")
    regular: bool = setting(False, Switch(), "DSH_TUI_REGULAR")
    screen_reader: bool = setting(False, Switch(), "DSH_TUI_SCREEN_READER")
    notifications: str = setting("bell", OneOf(("bell", "desktop", "off")))
    terminal_shell: str = setting("", ShellCommand())
    terminal_type: str = setting("xterm-256color", TerminalType())
    most_terminals: int = setting(16, Between(1, 200, (8, 16, 32, 64)))
    terminal_stats: bool = setting(True, Switch())
    explain_failure: bool = setting(False, Switch())
    approval_timeout: int = setting(120, Between(0, 86_400, (0, 30, 60, 120, 300, 600)))
    keep_warm: int = setting(0, Between(0, 1440, (0, 10, 30, 120)))
    keep_running: bool = setting(False, Switch())
    hook: str = setting("", ShellCommand())
    footer_command: str = setting("", ShellCommand())
    budget: float = setting(0.0, Amount())


DECLARED: dict[str, Declared] = {one.name: one.metadata["declared"] for one in fields(Settings)}


@dataclass(frozen=True, slots=True)
class Loaded:
    settings: Settings
    keys: Table
    """The `[keys]` section, which is laid over the keymap."""
    overruled: dict[str, str]
    """For each setting that does not come from the file, the variable or flag that gives it."""
    problems: list[Problem]
    prices: Mapping[str, "Price"] = field(default_factory=dict)


def load_settings(path: Path, environment: Mapping[str, str], flags: Mapping[str, object]) -> Loaded:
    """Flags beat the environment, which beats the file. A bad value leaves the one below it in force."""
    problems: list[Problem] = []
    try:
        table = read_toml(path) if path.exists() else {}
    except Unreadable as error:
        table = {}
        problems.append(error.problem)
    except OSError as error:
        table = {}
        problems.append(problem("file.unreadable", path, cause=error.strerror))
    keys = section(path, table, "keys", problems)
    prices = {}
    if priced := section(path, table, "prices", problems):
        from dsh_tui.config.prices import read_prices

        prices = read_prices(path, priced, problems)
    given: list[tuple[Path | str, str, object]] = [(path, name, raw) for name, raw in table.items()]
    given += [
        (one.variable, name, raw) for name, one in DECLARED.items() if (raw := environment.get(one.variable))
    ]
    given += [(DECLARED[name].flag, name, value) for name, value in flags.items()]
    values: dict[str, Any] = {}
    overruled: dict[str, str] = {}
    for source, name, written in given:
        if name not in DECLARED:
            problems.append(unknown(source, name, [*DECLARED, "keys", "prices"]))
        elif (value := DECLARED[name].accepts.read(written)) is None:
            problems.append(bad_value(source, name, written, DECLARED[name].accepts))
        else:
            values[name] = value
            overruled |= {name: source} if isinstance(source, str) else {}
    return Loaded(Settings(**values), keys, overruled, problems, prices)


def bad_value(source: Path | str, name: str, value: object, accepts: object) -> Problem:
    return problem("file.bad_value", source, name=name, value=repr(value)[:80], accepts=accepts)
