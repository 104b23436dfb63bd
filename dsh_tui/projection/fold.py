"""From frames to a document. Folding live, replaying and loading by pages give the same one."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import TypeAlias

from dsh_tui.document import ids
from dsh_tui.document.cost import Cost
from dsh_tui.document.document import ViewDocument, Window
from dsh_tui.document.entries import FileChange, Level, NoticeEntry, ShellEntry
from dsh_tui.document.entry_list import EntryList
from dsh_tui.projection import replies, session, tools, turns
from dsh_tui.projection.wire import Event, Frame, Node

Rule: TypeAlias = Callable[[ViewDocument, Event], ViewDocument]

RULES: dict[str, Rule] = {
    "turn/start": turns.started,
    "step/start": turns.step_started,
    "user/message": turns.user_message,
    "turn/end": turns.ended,
    "assistant/message": replies.committed,
    "assistant/attempt": replies.attempt_failed,
    "llm/retry": replies.retry_scheduled,
    "llm/retry-started": replies.retry_started,
    "tool/call": tools.called,
    "tool/result": tools.returned,
    "tool/ptc-dispatch-start": tools.nested_called,
    "tool/ptc-dispatch": tools.nested_returned,
    "job/registered": tools.job_registered,
    "job/settled": tools.job_settled,
    "deliverables/presented": tools.presented,
    "subagent/catalog": tools.subagent_started,
    "tool-workflow/run-start": tools.workflow_started,
    "tool-workflow/agent-start": tools.workflow_agent,
    "tool-workflow/agent-end": tools.workflow_agent,
    "approval/asked": tools.approval_asked,
    "approval/decided": tools.approval_decided,
    "agent/inbox/spliced": session.inbox_spliced,
    "session/title": session.titled,
    "permission/preset": session.permission_set,
    "agent-preset/selected": session.mode_selected,
    "plan/mode": session.plan_mode_set,
    "working-directory/change": session.directory_changed,
    "model/selection": session.model_selected,
    "request/header": session.request_made,
    "request/context": session.context_sized,
    "goal/change": session.goal_changed,
    "todo/write": session.todos_written,
    "command/run": session.command_run,
    "command/done": session.command_done,
    "compaction/start": session.compaction_started,
    "compaction/summary": session.compaction_summarised,
    "compaction/end": session.compaction_ended,
}

# Events that DSH logs only inside a turn, and that name it. They place a window that starts mid-turn.
_IN_TURN = ("step/start", "step/end", "assistant/message", "llm/retry", "tool/call", "tool/result")


@dataclass(frozen=True, slots=True)
class Notice:
    """A local event: a message that exists only in this window."""

    key: str
    text: str
    level: Level = Level.INFO


@dataclass(frozen=True, slots=True)
class Measured:
    """A local event: DSH's own, fresher counts of the context and of the session's statistics."""

    values: Frame


@dataclass(frozen=True, slots=True)
class Recorded:
    """A local event: by turn, the changed files as the checkpoints have them."""

    files: Mapping[int, tuple[FileChange, ...]]


@dataclass(frozen=True, slots=True)
class Costed:
    """A local event: what the session and its turns have cost. DSH's log lacks most calls."""

    total: Cost
    by_turn: Mapping[int, Cost]


@dataclass(frozen=True, slots=True)
class HeldElsewhere:
    """A local event: another process is writing this log."""


@dataclass(frozen=True, slots=True)
class JobOutput:
    """A local event: what a running command has printed so far. Its result will replace it."""

    job_id: str
    text: str


@dataclass(frozen=True, slots=True)
class Shell:
    """A local event: the state of a `!` command. Once it is `sent`, a message stands in its place."""

    entry: ShellEntry
    sent: bool = False


Local: TypeAlias = Notice | Shell
"""The local events that make an entry."""
Input: TypeAlias = Frame | Local | JobOutput | Measured | Recorded | Costed | HeldElsewhere


def fold(doc: ViewDocument, frame: Input) -> ViewDocument:
    match frame:
        case Notice(key, text, level):
            last = next(reversed(doc.entries), None)
            if isinstance(last, NoticeEntry) and last.id.startswith(ids.LOCAL) and last.text == text:
                return doc.upsert(replace(last, count=last.count + 1))
            return doc.upsert(NoticeEntry(ids.local(key), text, level))
        case Shell(entry, sent):
            return doc.remove(entry.id) if sent else doc.upsert(entry)
        case JobOutput(job_id, text):
            return tools.job_printed(doc, job_id, text)
        case Measured(values):
            return session.measured(doc, Node(values))
        case Recorded(files):
            return turns.recorded(doc, files)
        case Costed(total, by_turn):
            return turns.costed(doc.with_session(cost=total), by_turn)
        case HeldElsewhere():
            return turns.held_elsewhere(doc)
        case {"type": "assistant-stream"}:
            return replies.streamed(doc, Node(frame)["frame"])
        case {"type": "event"}:
            return _event(doc, frame)
        case {"type": "snapshot"}:
            return _snapshot(doc, Node(frame))
    return doc


def replay(frames: Iterable[Input], doc: ViewDocument | None = None) -> ViewDocument:
    return reduce(fold, frames, doc or ViewDocument())


def prepend(doc: ViewDocument, page: Sequence[Frame]) -> ViewDocument:
    """Put the stretch of log that lies just before the window in front of it."""
    head = list(doc.window.head)[::-1]
    older = replay([*page, *head])
    guessed = replay(head).entries
    entries: EntryList = older.entries
    for entry in doc.entries:
        if guessed.get(entry.id) is None:
            entries = entries.upsert(entry)
    window = replace(older.window, last_seq=doc.window.last_seq)
    if doc.window.head_complete:
        return replace(doc, entries=entries, window=window)
    # The window lies within one turn, whose start may be known only now.
    streaming = tuple(key for key in doc.unsettled if guessed.get(key) is None)
    turn = (
        replace(older.turn, running=True, number=doc.turn.number, step=doc.turn.step)
        if streaming
        else older.turn
    )
    return replace(doc, entries=entries, window=window, turn=turn, unsettled=older.unsettled + streaming)


def _event(doc: ViewDocument, frame: Frame) -> ViewDocument:
    event = Event.of(frame)
    window = doc.window
    if event.seq <= window.last_seq:
        return doc
    first_seq = event.seq if window.first_seq < 0 else window.first_seq
    if window.head_complete:
        window = Window(first_seq, event.seq, window.head, head_complete=True)
    else:
        window = Window(first_seq, event.seq, window.head.push_front(frame), event.type == "turn/start")
    doc = replace(doc, window=window)
    if event.replaces:
        return doc
    if event.type in _IN_TURN:
        doc = doc.with_turn(running=True, number=event.data["turn"].number, step=event.data["step"].number)
    rule = RULES.get(event.type)
    return rule(doc, event) if rule else doc


def _snapshot(doc: ViewDocument, snapshot: Node) -> ViewDocument:
    """Events that the document already holds are skipped, so a snapshot also serves a reconnect."""
    header = snapshot["header"]
    doc = replies.without_streaming_reply(doc).with_session(
        id=header["id"].text,
        root=header["cwd"].text,
        parent=header["parentSession"].text,
        created=header["createdAt"].number,
    )
    doc = replay((record.fields for record in snapshot["records"]), doc)
    doc = session.projected(doc, snapshot["projections"]["values"])
    attempt = snapshot["assistantStream"]["activeAttempt"]
    return replies.joined(doc, attempt) if attempt else doc
