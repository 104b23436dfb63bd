"""What a window or a script asks of the process that records, and its answers. They travel as JSON."""

from enum import StrEnum, auto
from typing import Any, ClassVar, TypeAlias

import msgspec

from dsh_tui.checkpoints.limits import Gap


class Counted(msgspec.Struct, frozen=True):
    """A changed file, by its absolute path."""

    path: str
    added: int = 0
    removed: int = 0
    how: str = "changed"
    """Or "created", or "deleted"."""


class Effect(StrEnum):
    RESTORE = auto()
    RECREATE = auto()
    DELETE = auto()


class Hold(StrEnum):
    """Why a file is left alone unless the person chooses it."""

    MERGE = auto()
    MOVED_IN = auto()
    SHARED = auto()
    UNWATCHED = auto()
    # The rest cannot be chosen.
    CHANGED = auto()
    NOT_KEPT = auto()
    BLOCKED = auto()


DOUBTS = (Hold.MOVED_IN, Hold.SHARED, Hold.UNWATCHED)
"""The change may not be the agent's, or may be all that is left of a file."""


class PlannedFile(msgspec.Struct, frozen=True):
    key: str
    """It stands for the file as it is now, so a choice lapses when the file changes again."""
    path: str
    effect: Effect
    hold: Hold | None = None
    added: int = 0
    removed: int = 0

    @property
    def can_be_chosen(self) -> bool:
        return self.hold in (None, Hold.MERGE, *DOUBTS)


class Plan(msgspec.Struct, frozen=True):
    files: tuple[PlannedFile, ...] = ()
    gaps: tuple[Gap, ...] = ()
    has_commands: bool = False

    @property
    def safe_keys(self) -> frozenset[str]:
        return frozenset(file.key for file in self.files if file.hold is None)

    @property
    def mergeable_keys(self) -> frozenset[str]:
        return frozenset(file.key for file in self.files if file.hold in (None, Hold.MERGE))


class Restored(msgspec.Struct, frozen=True):
    id: int = 0
    done: tuple[PlannedFile, ...] = ()
    left: tuple[PlannedFile, ...] = ()


class PastRestore(msgspec.Struct, frozen=True):
    id: int
    session: str
    """In which it was asked for."""
    files: int
    time: float


class Coverage(msgspec.Struct, frozen=True):
    gap: Gap | None = None
    large: tuple[str, ...] = ()
    """The first few of the files that are too large, or cannot be read."""
    large_count: int = 0
    cut_off: PastRestore | None = None


class Turns(msgspec.Struct, frozen=True):
    files: dict[int, tuple[Counted, ...]]
    coverage: Coverage


class Subject(msgspec.Struct, frozen=True):
    """What to take back: all that followed some of the person's messages, or an earlier restore."""

    messages: tuple[str, ...] = ()
    restore: int = 0


class _Request(msgspec.Struct, frozen=True, tag=True):
    gives: ClassVar[Any] = None
    directory: str
    """That in which the session began."""


class Prepare(_Request, frozen=True):
    """Take a checkpoint, so that the next is quick."""

    gives = Coverage


class Inspect(_Request, frozen=True):
    gives = Coverage


class FilesByTurn(_Request, frozen=True):
    """A fork knows the turns that it has taken over by their `messages`."""

    gives = Turns
    session: str
    messages: tuple[str, ...] = ()
    first_turn: int = 0


class FilesByMessage(_Request, frozen=True):
    """A message without a record is left out."""

    gives = dict[str, tuple[Counted, ...]]
    messages: tuple[str, ...]


class OtherWriters(_Request, frozen=True):
    """The sessions, of any window, that have changed files here since this turn first did."""

    gives = tuple[str, ...]
    session: str
    turn: int


class Preview(_Request, frozen=True):
    gives = Plan
    subject: Subject


class Restore(_Request, frozen=True):
    """With no keys it only notes the place, for a redo."""

    gives = Restored
    subject: Subject
    session: str
    keys: frozenset[str]


class GoOnIn(_Request, frozen=True):
    """Note the fork in which a restore can be redone."""

    restore: int
    session: str


class LastUndo(_Request, frozen=True):
    """The one that a redo would take back."""

    gives = PastRestore | None
    session: str


class Recover(_Request, frozen=True):
    """Finish a restore that was cut off, or take it back."""

    gives = Restored
    restore: int
    finish: bool


Request: TypeAlias = (
    Prepare
    | Inspect
    | FilesByTurn
    | FilesByMessage
    | OtherWriters
    | Preview
    | Restore
    | GoOnIn
    | LastUndo
    | Recover
)
