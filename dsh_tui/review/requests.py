"""What a review asks of the machine that has the files, and its answers. They travel as JSON."""

from enum import StrEnum, auto
from typing import Any, ClassVar, TypeAlias

import msgspec

from dsh_tui.checkpoints.limits import Gap
from dsh_tui.checkpoints.requests import Restored

LARGEST_SHOWN = 8 * 1024**2
SUBMODULE = 0o160000


class ScopeKind(StrEnum):
    UNCOMMITTED = auto()
    TURN = auto()
    SESSION = auto()
    NEW = auto()
    """Since the person last looked."""
    STAGED = auto()
    UNSTAGED = auto()
    BRANCH = auto()
    REF = auto()


RECORDED = (ScopeKind.TURN, ScopeKind.SESSION, ScopeKind.NEW)
"""These come from the checkpoints."""


class Scope(msgspec.Struct, frozen=True):
    kind: ScopeKind = ScopeKind.UNCOMMITTED
    ref: str = ""
    turn: int = 0
    """Zero for the newest that has changed a file."""
    after: int = 0
    """An earlier listing's `mark`."""


class Status(StrEnum):
    ADDED = "A"
    MODIFIED = "M"
    DELETED = "D"
    RENAMED = "R"
    CONFLICT = "U"
    UNCHANGED = "="
    """It is listed for its comments."""
    FOLDER = "?"
    """It stands for very many new files, or for a repository."""


class Staged(StrEnum):
    NO = auto()
    PARTLY = auto()
    ALL = auto()


class Entry(msgspec.Struct, frozen=True, omit_defaults=True):
    """One changed file. Its path is relative to the directory, or absolute if it lies outside."""

    path: str
    status: Status
    old_path: str = ""
    added: int = 0
    removed: int = 0
    old_mode: int = 0
    new_mode: int = 0
    old_blob: str = ""
    new_blob: str = ""
    stamp: str = ""
    """If the new side is the file on disk, its size and time."""
    is_recorded: bool = False
    """Its blobs are in the checkpoints' store."""
    is_binary: bool = False
    is_large: bool = False
    is_generated: bool = False
    staged: Staged = Staged.NO
    files: int = 0
    """In a FOLDER."""

    @property
    def version(self) -> str:
        """It changes when the new side does."""
        return f"{self.stamp or self.new_blob}:{self.new_mode}:{self.files}"

    @property
    def paths(self) -> list[str]:
        return [self.old_path, self.path] if self.old_path else [self.path]

    @property
    def has_lines(self) -> bool:
        is_submodule = SUBMODULE in (self.old_mode, self.new_mode)
        return not (self.is_binary or self.is_large or is_submodule or self.status is Status.FOLDER)


class Listing(msgspec.Struct, frozen=True):
    scope: Scope
    files: tuple[Entry, ...] = ()
    mark: int = 0
    """How far the checkpoints had got."""
    gap: Gap | None = None
    is_in_repository: bool = True


Lines: TypeAlias = tuple[int, int]
"""The numbers of the first and the last."""


class FileText(msgspec.Struct, frozen=True):
    patch: str = ""
    """All lines of both sides, each behind its sign."""
    trouble: str = ""
    """Its message is `unshown.<trouble>`."""
    unstaged: tuple[Lines, ...] = ()
    """Of a file that is partly staged."""


class Hunk(msgspec.Struct, frozen=True):
    old: Lines
    new: Lines


class CommitFacts(msgspec.Struct, frozen=True):
    files: tuple[Entry, ...]
    is_all: bool
    """Nothing is staged."""
    log: str
    patch: str
    distrusted: tuple[str, ...]
    """The hooks and settings that have changed since the agent could first change them."""
    digest: str
    """Of all hooks and settings."""
    versions: str
    """A digest of the files' versions."""


class _Request(msgspec.Struct, frozen=True, tag=True):
    gives: ClassVar[Any] = None
    directory: str


class ListChanges(_Request, frozen=True):
    gives = Listing
    scope: Scope
    session: str = ""
    messages: tuple[str, ...] = ()
    ignores_space: bool = False


class ReadFiles(_Request, frozen=True):
    gives = tuple[FileText, ...]
    files: tuple[Entry, ...]
    ignores_space: bool = False


class FindText(_Request, frozen=True):
    """The paths of the files that may have it on either side, whatever its case."""

    gives = frozenset[str]
    files: tuple[Entry, ...]
    text: str


class WritePatch(_Request, frozen=True):
    """For a model, with line numbers."""

    gives = str
    files: tuple[Entry, ...]


class Stage(_Request, frozen=True):
    file: Entry
    is_wanted: bool
    hunk: Hunk | None = None


class Revert(_Request, frozen=True):
    gives = Restored
    file: Entry
    session: str
    hunk: Hunk | None = None
    ignores_space: bool = False
    unstages: bool = False


class Unrevert(_Request, frozen=True):
    gives = Restored
    restore: int
    session: str


class PrepareCommit(_Request, frozen=True):
    gives = CommitFacts


class BeginCommit(_Request, frozen=True):
    """Gives the shell command that commits. It needs a terminal, as signing may."""

    gives = str
    message: str
    digest: str
    versions: str


Request: TypeAlias = (
    ListChanges | ReadFiles | FindText | WritePatch | Stage | Revert | Unrevert | PrepareCommit | BeginCommit
)
