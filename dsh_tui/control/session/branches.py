"""The git branch that each session last worked on. DSH does not record it."""

import contextlib
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

import msgspec

from dsh_tui.config.paths import Paths, replace_file


class _Record(msgspec.Struct, frozen=True):
    branch: str
    version: int = 1


def _file(paths: Paths, session_id: str) -> Path:
    return paths.state / "branches" / f"{quote(session_id, safe='')}.json"


def note_branch(paths: Paths, session_id: str, branch: str) -> None:
    """Blocks. The list of sessions does without one that cannot be saved."""
    if branches_of(paths, [session_id]).get(session_id, "") != branch:
        with contextlib.suppress(OSError, UnicodeError):
            (file := _file(paths, session_id)).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            replace_file(file, msgspec.json.encode(_Record(branch)))


def branches_of(paths: Paths, session_ids: Iterable[str]) -> dict[str, str]:
    """Blocks."""
    found = {}
    for session_id in session_ids:
        with contextlib.suppress(OSError, msgspec.DecodeError):
            found[session_id] = msgspec.json.decode(
                _file(paths, session_id).read_bytes(), type=_Record
            ).branch
    return found
