"""The kinds of entry in a transcript. Times are milliseconds since the epoch, as DSH logs them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import TypeAlias

from dsh_tui.document.cost import NO_COST, Cost

NOT_APPROVED = "NOT_APPROVED"
"""The error code of a call that never ran, for want of approval."""


class Ending(StrEnum):
    """Why a turn stopped before it was done."""

    INTERRUPTED = auto()
    CRASHED = auto()
    TOKEN_LIMIT = auto()
    BLOCKED = auto()
    FAILED = auto()
    FORKED = auto()
    ELSEWHERE = auto()


@dataclass(frozen=True, slots=True)
class Outcome:
    ending: Ending
    message: str = ""
    code: str = ""


@dataclass(frozen=True, slots=True)
class Usage:
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0

    @property
    def total(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write


@dataclass(frozen=True, slots=True)
class Timing:
    """Zero stands for a moment that has not come, or that lies before the loaded window."""

    started: int = 0
    first_token: int = 0
    thinking_ended: int = 0
    finished: int = 0


@dataclass(frozen=True, slots=True)
class Attachment:
    name: str
    size: int = 0
    image_id: str = ""
    """DSH's id for it, if it is a picture."""
    width: int = 0
    height: int = 0


@dataclass(frozen=True, slots=True)
class FileChange:
    path: str
    added: int = 0
    removed: int = 0


@dataclass(frozen=True, slots=True)
class Tally:
    """What a turn came to, or has so far."""

    started: int = 0
    finished: int = 0
    first_token_ms: int = 0
    tokens: int = 0
    writing_ms: int = 0
    pace: tuple[int, ...] = ()
    """Characters written in equal slices of its last reply's time."""
    files: tuple[FileChange, ...] = ()
    turn: int = 0
    """Its number, once it has ended."""
    cost: Cost = NO_COST


@dataclass(frozen=True, slots=True)
class UserEntry:
    id: str
    text: str
    time: int = 0
    seq: int = -1
    request_id: str = ""
    attachments: tuple[Attachment, ...] = ()
    message_id: str = ""
    turn: int = 0


@dataclass(frozen=True, slots=True)
class UnfinishedCall:
    """A tool call that the model is still writing."""

    index: int
    name: str = ""
    arguments: str = ""
    """The start of a JSON text."""


@dataclass(frozen=True, slots=True)
class AssistantEntry:
    id: str
    text: str = ""
    thinking: str = ""
    streaming: bool = False
    calls: tuple[UnfinishedCall, ...] = ()
    """While it streams. Afterwards each is an entry of its own."""
    usage: Usage | None = None
    timing: Timing = Timing()
    outcome: Outcome | None = None
    tally: Tally | None = None
    """Set on the reply that ends a turn."""
    seq: int = -1
    message_id: str = ""


class Progress(StrEnum):
    RUNNING = auto()
    DONE = auto()
    FAILED = auto()
    STOPPED = auto()


@dataclass(frozen=True, slots=True)
class Child:
    """A subagent that a tool call started."""

    session_id: str
    label: str
    number: int = 0
    """Its place in a workflow."""
    outcome: str = ""


@dataclass(frozen=True, slots=True)
class ChildReport:
    """What a subagent's own log says of it."""

    calls: int = 0
    latest: "ToolEntry | None" = None
    """Its newest call."""
    answer: str = ""
    outcome: Outcome | None = None


@dataclass(frozen=True, slots=True)
class ToolEntry:
    id: str
    call_id: str
    name: str = ""
    arguments: str = ""
    """The model's JSON text, which need not be valid."""
    state: Progress = Progress.RUNNING
    output: str = ""
    printed: str = ""
    """By a command that was stopped, as far as this window saw it. DSH logs none of that."""
    error_code: str = ""
    meta: Mapping[str, object] = field(default_factory=dict)
    """The tool's own account of its result. Only the projection reads it."""
    started: int = 0
    """When it began to run: zero while it waits for approval."""
    finished: int = 0
    nested: bool = False
    job_id: str = ""
    exited_cleanly: bool = False
    """Its job ended with code 0, whatever its output says."""
    seq: int = -1
    images: tuple[Attachment, ...] = ()
    children: tuple[Child, ...] = ()
    presented: tuple[str, ...] = ()
    """Files that the agent handed to the user."""


class Verdict(StrEnum):
    WAITING = auto()
    ALLOWED = auto()
    REJECTED = auto()
    WITHDRAWN = auto()


@dataclass(frozen=True, slots=True)
class ApprovalEntry:
    id: str
    tool: str = ""
    call_id: str = ""
    access: str = ""
    """The sandbox mode that the call asks for, if that is what it is about."""
    reason: str = ""
    verdict: Verdict = Verdict.WAITING


@dataclass(frozen=True, slots=True)
class RetryEntry:
    id: str
    attempt: int
    limit: int
    """Zero when DSH retries without end."""
    due: int
    cause: str
    waiting: bool = True


@dataclass(frozen=True, slots=True)
class CompactionEntry:
    id: str
    state: Progress = Progress.RUNNING
    summary: str = ""
    tokens: int = 0
    error: str = ""
    is_asked_for: bool = False
    """Otherwise DSH has begun it, because the context is nearly full."""


@dataclass(frozen=True, slots=True)
class ContextEntry:
    """What DSH told the model on its own during one turn, for one kind of source."""

    id: str
    kind: str
    parts: tuple[str, ...]


class Level(StrEnum):
    INFO = auto()
    WARNING = auto()
    ERROR = auto()


@dataclass(frozen=True, slots=True)
class NoticeEntry:
    id: str
    text: str = ""
    level: Level = Level.INFO
    is_command: bool = False
    """The text is a slash command that DSH ran."""
    outcome: Outcome | None = None
    tally: Tally | None = None
    """Set when the notice closes a turn that has no reply to carry the news."""
    count: int = 1
    permission: str = ""
    """The preset, if it tells of a change to one."""


@dataclass(frozen=True, slots=True)
class ShellEntry:
    """A command that the person ran with `!`. It exists only in this window."""

    id: str
    command: str
    output: str = ""
    state: Progress = Progress.RUNNING
    code: int = 0
    """Negative for a signal."""
    cut: bool = False
    """The start of its output was dropped."""
    waits: bool = False
    """For the next message, to go with it."""


@dataclass(frozen=True, slots=True)
class GoalEntry:
    objective: str
    phase: str
    rounds: int = 0
    max_rounds: int = 0
    blocked_reason: str = ""
    id: str = "goal"


@dataclass(frozen=True, slots=True)
class Todo:
    text: str
    status: str


@dataclass(frozen=True, slots=True)
class TodoEntry:
    items: tuple[Todo, ...]
    id: str = "todo"


Entry: TypeAlias = (
    UserEntry
    | AssistantEntry
    | ToolEntry
    | ApprovalEntry
    | RetryEntry
    | CompactionEntry
    | ContextEntry
    | NoticeEntry
    | ShellEntry
)
"""An entry with a place in the transcript. The goal and the todo list stand beside it."""
