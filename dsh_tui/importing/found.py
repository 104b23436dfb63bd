"""What another agent's files hold, in our terms."""

import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum, auto
from pathlib import Path
from typing import Any

from dsh_tui.config.command_files import read_text
from dsh_tui.config.files import Explained, Problem, problem
from dsh_tui.rules.judging import Rule

_LARGEST_SETTINGS = 64 * 1024 * 1024
"""Claude Code's `.claude.json` also holds history."""


class Kind(StrEnum):
    INSTRUCTIONS = auto()
    COMMAND = auto()
    SKILL = auto()
    SERVER = auto()
    RULE = auto()
    OTHER = auto()


@dataclass(frozen=True, slots=True)
class Folder:
    path: Path
    is_the_projects: bool = False


@dataclass(frozen=True, slots=True)
class TheirServer:
    name: str
    entry: object
    is_for_project: bool = False


@dataclass(frozen=True, slots=True)
class TheirRule:
    written: str
    rule: Rule
    trouble: Problem | None = None
    """Why we have no rule that means the same."""
    start: str | None = None
    """For a command's rule that is left: the text before its first wildcard."""
    remark: Problem | None = None


@dataclass(slots=True)
class Found:
    commands: list[Folder] = field(default_factory=list)
    skills: list[Folder] = field(default_factory=list)
    servers: list[TheirServer] = field(default_factory=list)
    rules: list[TheirRule] = field(default_factory=list)
    left: list[tuple[str, Problem]] = field(default_factory=list)
    """What has no place here, or cannot be read."""

    def table_in(self, path: Path, parse: Callable[[str], Any] = tomllib.loads) -> dict[str, Any]:
        """Empty for a file that is missing. One that cannot be read is noted."""
        try:
            text = read_text(path, _LARGEST_SETTINGS) if path.exists() else ""
            return dict(parse(text)) if text.strip() else {}
        except Explained as error:
            self.left.append((path.name, error.problem))
        except (OSError, ValueError, TypeError, RecursionError) as error:
            self.left.append((path.name, problem("file.unreadable", path, cause=error)))
        return {}


def table(value: object, *names: str) -> dict[str, Any]:
    """The table under these names. Anything else there counts as an empty one."""
    for name in names:
        value = value.get(name) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def items(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
