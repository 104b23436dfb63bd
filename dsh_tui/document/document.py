"""The ViewDocument: a window onto one session's log, and the session's present state."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from rpds import List

from dsh_tui.document.cost import NO_COST, Cost
from dsh_tui.document.entries import (
    ApprovalEntry,
    Ending,
    Entry,
    GoalEntry,
    Progress,
    Tally,
    TodoEntry,
    ToolEntry,
    Usage,
    UserEntry,
)
from dsh_tui.document.entry_list import EntryList


@dataclass(frozen=True, slots=True)
class Queued:
    """A message in DSH's inbox."""

    id: str
    text: str
    request_id: str
    typed: bool
    """A person wrote it. Plugins queue messages too."""


@dataclass(frozen=True, slots=True)
class Statistics:
    """DSH's own counts for the whole session, as of its last finished turn."""

    turns: int = 0
    steps: int = 0
    model_ms: int = 0
    tool_ms: int = 0
    usage: Usage = Usage()
    system_tokens: int = 0
    tool_tokens: int = 0
    message_tokens: int = 0
    first_token_ms: int = 0
    """The mean."""
    tokens_per_second: int = 0


@dataclass(frozen=True, slots=True)
class ImageLimits:
    """The defaults are DSH's, for the time before it has said."""

    bytes: int = 20 * 1024 * 1024
    count: int = 20
    total_bytes: int = 200 * 1024 * 1024
    pixels: int = 64_000_000
    side: int = 8192


@dataclass(frozen=True, slots=True)
class PluginChoice:
    """A plugin's projection that has options. The command of the same name sets it."""

    name: str
    value: str
    options: tuple[tuple[str, str], ...]
    """Each value with its label."""


@dataclass(frozen=True, slots=True)
class Session:
    id: str = ""
    parent: str = ""
    """The session that it was forked from, or whose subagent it is."""
    created: int = 0
    """What was logged before this, a fork has taken over from its parent."""
    mode: str = ""
    """DSH's agent preset."""
    root: str = ""
    """The directory that it was started in."""
    cwd: str = ""
    title: str = ""
    permission: str = ""
    planning: bool = False
    provider: str = ""
    model: str = ""
    effort: str = ""
    context_used: int = 0
    context_window: int = 0
    statistics: Statistics = Statistics()
    cost: Cost = NO_COST
    choices: tuple[PluginChoice, ...] = ()
    image_limits: ImageLimits = ImageLimits()
    agent_names: Mapping[str, str] = field(default_factory=dict)
    """Those of its subagents, by their ids."""
    steering: tuple[Queued, ...] = ()
    queued: tuple[Queued, ...] = ()

    @property
    def waiting(self) -> tuple[Queued, ...]:
        """What the person has sent and the agent has not taken yet, in the order that it will."""
        return tuple(item for item in self.steering + self.queued if item.typed)


@dataclass(frozen=True, slots=True)
class Turn:
    """What the fold remembers about the turn in progress, or the last one."""

    running: bool = False
    number: int = 0
    step: int = 0
    tally: Tally = Tally()
    step_started: int = 0
    after_seq: int = -1
    end_seq: int = -1
    """Where the turn before it ended, and where it did."""
    ending: Ending | None = None
    reply: str = ""
    """The id of its newest committed reply."""
    contexts: Mapping[str, str] = field(default_factory=dict)
    """The id of its context entry for each kind."""


@dataclass(frozen=True, slots=True)
class Window:
    """Which part of the log has been folded."""

    first_seq: int = -1
    last_seq: int = -1
    head: List[Mapping[str, Any]] = field(default_factory=List, compare=False)
    """The events up to the first turn's start, newest first. They are folded again behind an older
    page, which may hold the start of what they finish."""
    head_complete: bool = field(default=False, compare=False)

    @property
    def has_older(self) -> bool:
        return self.first_seq > 0


@dataclass(frozen=True, slots=True)
class ViewDocument:
    entries: EntryList = field(default_factory=EntryList)
    goal: GoalEntry | None = None
    todo: TodoEntry | None = None
    session: Session = Session()
    turn: Turn = field(default_factory=Turn)
    window: Window = field(default_factory=Window)
    unsettled: tuple[str, ...] = ()
    """The ids of the entries that still wait for an event to finish them."""
    recounts: int = field(default=0, compare=False)
    """It goes up when the files of a turn that has ended are corrected."""

    def upsert(self, entry: Entry, *, settled: bool = True) -> ViewDocument:
        unsettled = self.unsettled
        if settled == (entry.id in unsettled):
            unsettled = self._without(entry.id) if settled else (*unsettled, entry.id)
        return replace(self, entries=self.entries.upsert(entry), unsettled=unsettled)

    def remove(self, entry_id: str) -> ViewDocument:
        return replace(self, entries=self.entries.remove(entry_id), unsettled=self._without(entry_id))

    def with_session(self, **changes: Any) -> ViewDocument:
        return replace(self, session=replace(self.session, **changes))

    def with_turn(self, **changes: Any) -> ViewDocument:
        return replace(self, turn=replace(self.turn, **changes))

    def with_tally(self, **changes: Any) -> ViewDocument:
        return self.with_turn(tally=replace(self.turn.tally, **changes))

    def messages(self) -> list[UserEntry]:
        return [entry for entry in self.entries if isinstance(entry, UserEntry)]

    def last_turns_messages(self) -> list[UserEntry] | None:
        """The newest, and those that it steered. None if older events are needed to say."""
        messages = self.messages()
        last = [message for message in messages if message.turn == messages[-1].turn]
        return None if self.window.has_older and len(last) == len(messages) else last

    def in_progress(self) -> Iterator[Entry]:
        return (entry for key in self.unsettled if (entry := self.entries.get(key)) is not None)

    def running_tools(self) -> list[ToolEntry]:
        return [
            entry
            for entry in self.in_progress()
            if isinstance(entry, ToolEntry) and entry.state is Progress.RUNNING
        ]

    def running_tool(self, call_id: str) -> ToolEntry | None:
        return next((tool for tool in self.running_tools() if tool.call_id == call_id), None)

    def tool_awaiting_approval(self, call_id: str) -> ToolEntry | None:
        asked = any(
            isinstance(entry, ApprovalEntry) and entry.call_id == call_id for entry in self.in_progress()
        )
        return self.running_tool(call_id) if asked else None

    def _without(self, entry_id: str) -> tuple[str, ...]:
        return tuple(key for key in self.unsettled if key != entry_id)
