"""The file that keeps one directory's comments and marks. Every function blocks."""

import hashlib
import json
import time
from collections.abc import Callable
from pathlib import Path

import msgspec

from dsh_tui.config.files import Explained
from dsh_tui.config.paths import home_relative, replace_file
from dsh_tui.review.comments import Comment

VERSION = 1
_LOCK_SECONDS = 5.0


class Notes(msgspec.Struct):
    version: int = VERSION
    comments: list[Comment] = []
    viewed: dict[str, list[str]] = {}
    """By path, the versions that were marked. Two scopes can know one by different names."""
    looked: int | None = None
    """The mark of the newest listing that the person has seen."""


def path_of(state: Path, machine: str, directory: str) -> Path:
    return state / "reviews" / f"{hashlib.sha256(ascii((machine, directory)).encode()).hexdigest()[:24]}.json"


def read_notes(path: Path) -> Notes:
    """Raises Explained. A file that makes no sense is set aside, never overwritten."""
    try:
        found = json.loads(path.read_bytes())
        if isinstance(found, dict) and found.get("version", VERSION) != VERSION:
            raise Explained("file.version", file=home_relative(path), version=repr(found["version"]))
        return msgspec.convert(found, Notes)
    except FileNotFoundError:
        return Notes()
    except OSError as error:
        raise Explained("file.unreadable", file=home_relative(path), cause=error.strerror) from error
    except (ValueError, RecursionError) as error:
        aside = path.replace(path.with_suffix(f".damaged-{time.time_ns()}"))
        raise Explained("review.notes_damaged", file=home_relative(aside)) from error


def change_notes(path: Path, change: Callable[[Notes], object]) -> Notes:
    """On top of what another window has saved. Raises Explained or OSError."""
    from filelock import FileLock

    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock"), timeout=_LOCK_SECONDS):
        change(notes := read_notes(path))
        replace_file(path, json.dumps(msgspec.to_builtins(notes)).encode())
    return notes
