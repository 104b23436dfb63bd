"""The record of a worktree that we have made. It lies beside the worktree, out of the agent's reach."""

import hashlib
import os
from pathlib import Path

import msgspec

from dsh_tui.config.paths import replace_file, top_of

PORT_VARIABLE = "WORKTREE_PORT"
RECORD_PATTERN = ".*.worktree.json"
_VERSION = 1


class RaceResult(msgspec.Struct, frozen=True):
    milliseconds: int = 0
    tokens: int = 0
    ending: str = ""
    check_code: int | None = None
    check_line: str = ""
    """The last that the check printed."""


class RaceEntry(msgspec.Struct, frozen=True):
    number: int
    """The same for all worktrees of one race."""
    prompt: str
    check: str
    model: str
    result: RaceResult | None = None


class Worktree(msgspec.Struct, frozen=True, kw_only=True):
    """`runtime/plugin/repository.mjs` reads the port too."""

    version: int = _VERSION
    branch: str
    owns_branch: bool
    """It was made with the worktree, and goes with it."""
    path: str
    directory: str
    """Where sessions start: as deep in `path` as `source` is in its checkout."""
    source: str
    """The directory that it was made from."""
    git_directory: str
    """The one that all of the repository's checkouts share."""
    base: str
    """The branch that it came from. Empty if the source was on none."""
    start: str
    port: int
    made: float
    is_complete: bool = False
    setup: str = ""
    """The project's set-up command, until it has run."""
    copied: dict[str, str] = {}
    """The fingerprint of each uncommitted change that was brought along, by path."""
    lent: dict[str, str] = {}
    """The same for untracked instruction files and skills, which are no part of the work."""
    race: RaceEntry | None = None

    def save(self) -> None:
        replace_file(record_file(Path(self.path)), msgspec.json.encode(self))

    def is_only_lent(self, path: str) -> bool:
        return path in self.lent and self.lent[path] == fingerprint(Path(self.path, path))


def fingerprint(path: Path) -> str:
    """Empty unless it is a file or a link."""
    if path.is_symlink():
        return f"link {hashlib.sha256(os.fsencode(path.readlink())).hexdigest()}"
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return f"{path.stat().st_mode & 0o100:o} {hashlib.file_digest(file, 'sha256').hexdigest()}"


def record_file(path: Path) -> Path:
    return path.parent / RECORD_PATTERN.replace("*", path.name)


def read_record(file: Path) -> Worktree | None:
    """One that cannot be read, or is of a later version, leaves its worktree to git."""
    try:
        worktree = msgspec.json.decode(file.read_bytes(), type=Worktree) if file.is_file() else None
    except (OSError, msgspec.DecodeError):
        return None
    is_valid = worktree and worktree.version == _VERSION and record_file(Path(worktree.path)) == file
    return worktree if is_valid else None


def worktree_at(directory: str | Path) -> Worktree | None:
    path = Path(os.path.realpath(directory))
    # From the outside in, as the agent can write such a file within its worktree.
    found = (read_record(record_file(folder)) for folder in (*reversed(path.parents), path))
    return next(filter(None, found), None)


def variables_at(directory: str | Path) -> dict[str, str]:
    return {PORT_VARIABLE: str(worktree.port)} if (worktree := worktree_at(directory)) else {}


def project_of(directory: str | Path) -> Path:
    """A worktree of ours belongs to the project that it was made from."""
    if (worktree := worktree_at(directory)) is None:
        return top_of(directory)
    shared = Path(worktree.git_directory)
    return shared.parent if shared.name == ".git" else shared
