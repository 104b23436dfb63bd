"""The typed values that cross the edge of the runtime package."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar

import msgspec

from dsh_tui.runtime.errors import Refused

T = TypeVar("T")
_OUTLINED_TURNS = 3

Frame: TypeAlias = Mapping[str, Any]
"""Raw JSON from DSH. Others carry it to the projection without looking inside."""


@dataclass(frozen=True, slots=True)
class Address:
    url: str
    token: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class SessionAddress:
    id: str
    parent: str = ""
    """A subagent's log is reached through its parent."""


class Wire(msgspec.Struct, frozen=True, rename="camel"):
    """Read from DSH's JSON. Unknown fields are ignored."""


def read(value: object, kind: type[T]) -> T:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise Refused("unreadable", f"DSH sent something unexpected: {error}") from error


class ModelChoice(Wire, frozen=True):
    provider: str
    model: str
    reasoning_effort: str = ""


class Effort(Wire, frozen=True):
    id: str
    description: str = ""


class Reasoning(Wire, frozen=True):
    efforts: tuple[Effort, ...] = ()
    default_effort: str = ""


class Model(Wire, frozen=True):
    id: str
    name: str
    description: str = ""
    reasoning: Reasoning = Reasoning()


class Provider(Wire, frozen=True):
    id: str
    models: tuple[Model, ...]


class Failure(Wire, frozen=True):
    id: str
    message: str


class ModelCatalog(Wire, frozen=True):
    default: ModelChoice
    groups: tuple[Provider, ...]
    """Only the providers that can be used now."""
    failures: tuple[Failure, ...] = ()

    def find(self, provider: str, model: str) -> Model | None:
        offered = (found for group in self.groups if group.id == provider for found in group.models)
        return next((found for found in offered if found.id == model), None)

    def names(self) -> list[str]:
        return [f"{group.id}/{model.id}" for group in self.groups for model in group.models]


class Usage(Wire, frozen=True):
    hint: str = ""


class DshCommand(Wire, frozen=True):
    """A command or a skill."""

    name: str
    description: str = ""
    input: Usage = Usage()


class FileReference(Wire, frozen=True):
    path: str
    kind: str


class McpServer(Wire, frozen=True):
    name: str
    place: str
    """Its program, or its host."""
    enabled: bool
    tools: tuple[DshCommand, ...]
    failure: str
    directories: tuple[str, ...] | None = None
    """Those whose sessions get it, unless all do."""
    entry: str = ""
    """Its id, if it is in DSH's own configuration."""


@dataclass(frozen=True, slots=True)
class Image:
    name: str
    media_type: str
    base64: str = field(repr=False)


class CommandResult(Wire, frozen=True):
    kind: str
    text: str = ""


class Job(Wire, frozen=True):
    id: str
    label: str
    status: str
    started_at: float
    finished_at: float = 0
    detail: str = ""
    kind: str = ""

    @property
    def is_running(self) -> bool:
        return self.status in ("running", "stopping")

    @property
    def has_failed(self) -> bool:
        """To DSH, a command has completed whatever its exit code."""
        return (
            self.status == "failed"
            or re.match(r"exit code: [1-9]|signal: SIG(?!TERM|KILL|INT|HUP)", self.detail) is not None
        )


@dataclass(frozen=True, slots=True)
class SessionRow:
    id: str
    cwd: str
    updated: int
    title: str
    turns: int
    blank: bool
    subagent: bool
    old_format: bool
    parent: str = ""
    """The session that it was forked from, or whose subagent it is."""
    running: bool = False
    archived: bool = False
    mode: str = ""
    outline: tuple[tuple[str, str], ...] = ()
    """The first words of the message and of the reply, for each of its last turns."""

    @property
    def needs_confirming(self) -> bool:
        """DSH lists from a cache. An old entry looks blank, and a missing one used but untitled."""
        return self.blank or not self.title


def outline_in(values: Frame) -> tuple[tuple[str, str], ...]:
    return tuple(
        (str(turn["prompt"]), str(turn["response"]))
        for turn in values.get("turnOutline", ())[-_OUTLINED_TURNS:]
    )


@dataclass(frozen=True, slots=True)
class SessionState:
    """A session's exact state, where a row in the list has only hints."""

    values: Frame
    old_format: bool

    @property
    def title(self) -> str:
        return str(self.values.get("title") or "")

    @property
    def permission(self) -> str:
        return str(self.values.get("permissions", {}).get("currentValue", ""))

    @property
    def children(self) -> list[str]:
        """Its subagents."""
        return [child["id"] for child in self.values.get("subagentCatalog", ())]


@dataclass(frozen=True, slots=True)
class Page:
    """A stretch of the log, as `event` frames."""

    records: list[Frame]
    has_more: bool

    @property
    def first_seq(self) -> int:
        return int(self.records[0]["event"]["seq"]) if self.records else 0


@dataclass(frozen=True, slots=True)
class ApprovalRequest:
    id: str
    session_id: str
    tool: str
    call_id: str
    reason: str


class Option(Wire, frozen=True):
    label: str
    description: str = ""


class Intent(Wire, frozen=True):
    kind: str = ""
    approve: str = ""


class Question(Wire, frozen=True):
    id: str
    question: str
    header: str = ""
    detail: str = ""
    options: tuple[Option, ...] = ()
    multi_select: bool = False
    intent: Intent = Intent()

    @property
    def is_plan_review(self) -> bool:
        return self.intent.kind == "plan-review"


@dataclass(frozen=True, slots=True)
class QuestionRequest:
    id: str
    session_id: str
    questions: tuple[Question, ...]


@dataclass(frozen=True, slots=True)
class Answer:
    question_id: str
    selected: tuple[str, ...] = ()
    custom: str = ""


@dataclass(frozen=True, slots=True)
class Withdrawn:
    """A request needs no answer any more."""

    id: str


@dataclass(frozen=True, slots=True)
class Activity:
    """An agent, a subagent included, has started or stopped working."""

    session_id: str
    running: bool


class Reconfigured:
    """The providers, their keys or the default model may have changed, also from another window."""


Request: TypeAlias = ApprovalRequest | QuestionRequest
