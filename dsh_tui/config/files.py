"""Reading the TOML files that people edit."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

FORMAT_VERSION = 1
MAX_BYTES = 1024 * 1024


@dataclass(frozen=True, slots=True)
class Problem:
    """Something wrong in a file, as a message's key and its values. The rest of the file still counts."""

    message: str
    values: dict[str, object] = field(default_factory=dict)


class Unreadable(Exception):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.problem = problem


def read_toml(path: Path) -> dict[str, Any]:
    """The file's table, without its format version."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise Unreadable(Problem("file.too_large", {"file": path}))
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        raise Unreadable(Problem("file.not_utf8", {"file": path})) from error
    except (OSError, tomllib.TOMLDecodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise Unreadable(Problem("file.unreadable", {"file": path, "cause": cause})) from error
    if str(version := table.pop("version", FORMAT_VERSION)) != str(FORMAT_VERSION):
        raise Unreadable(Problem("file.version", {"file": path, "version": repr(version)}))
    return table
