"""Fold rules for a turn's start, its messages and its end."""

from collections.abc import Mapping
from dataclasses import replace

from dsh_tui.document import ids
from dsh_tui.document.cost import Cost
from dsh_tui.document.document import Turn, ViewDocument
from dsh_tui.document.entries import (
    ApprovalEntry,
    AssistantEntry,
    Attachment,
    CompactionEntry,
    ContextEntry,
    Ending,
    FileChange,
    NoticeEntry,
    Outcome,
    Progress,
    RetryEntry,
    Tally,
    ToolEntry,
    UserEntry,
    Verdict,
)
from dsh_tui.projection.wire import Event, Node

# Sent on every turn or in every session, or shown by another entry.
_HIDDEN_CONTEXT = (
    "time-context",
    "runtime-context",
    "skill-catalog",
    "compact-checkpoint",
    "approval-unanswered",
    "user-approval",
)
_TO_A_SUBAGENT = "Your parent agent id is "
"""How the block starts that DSH adds to a subagent's task."""
_ENDINGS = {
    "aborted": Ending.INTERRUPTED,
    "interrupted": Ending.CRASHED,
    "max-tokens": Ending.TOKEN_LIMIT,
    "blocked": Ending.BLOCKED,
    "error": Ending.FAILED,
    "forked": Ending.FORKED,
}


def started(doc: ViewDocument, event: Event) -> ViewDocument:
    turn = Turn(
        running=True, number=event.data["turn"].number, tally=Tally(event.time), after_seq=doc.turn.end_seq
    )
    # A todo list belongs to the turn that wrote it.
    return replace(settled(doc), turn=turn, todo=None)


def step_started(doc: ViewDocument, event: Event) -> ViewDocument:
    return doc.with_turn(step_started=event.time)


def user_message(doc: ViewDocument, event: Event) -> ViewDocument:
    source = event.data["source"]
    content = event.data["content"]
    kind = source["kind"].text
    if kind == "user":
        files = attachments(content)
        text = "\n".join(
            block["text"].text
            for place, block in enumerate(content)
            if block["type"].text == "text" and not (place and block["text"].text.startswith(_TO_A_SUBAGENT))
        )
        entry = UserEntry(
            ids.user(event.seq),
            text,
            event.time,
            event.seq,
            source["rpcId"].text,
            files,
            message_id=event.data["id"].text,
            turn=doc.turn.number,
        )
        return doc.upsert(entry)
    if kind in _HIDDEN_CONTEXT:
        return doc
    if kind == "goal" and doc.goal:
        doc = replace(doc, goal=replace(doc.goal, rounds=source["round"].number))
    key = doc.turn.contexts.get(kind, ids.context(event.seq))
    earlier = doc.entries.find(key, ContextEntry)
    parts = (*(earlier.parts if earlier else ()), content.blocks())
    return doc.upsert(ContextEntry(key, kind, parts)).with_turn(contexts={**doc.turn.contexts, kind: key})


def attachments(content: Node) -> tuple[Attachment, ...]:
    found = []
    for block in content:
        if stored := block["attachment"]:
            kind = block["type"].text
            image_id = stored["attachmentId"].text if kind == "image" else ""
            numbers = stored["width"].number, stored["height"].number
            found.append(Attachment(stored["name"].text or kind, stored["bytes"].number, image_id, *numbers))
    return tuple(found)


def ended(doc: ViewDocument, event: Event) -> ViewDocument:
    reason = event.data["reason"]
    ending = _ENDINGS.get(reason["kind"].text)
    doc = (
        settled(doc)
        .with_turn(running=False, end_seq=event.seq, ending=ending)
        .with_tally(finished=event.time, turn=event.data["turn"].number)
    )
    outcome = (
        Outcome(ending, reason["error"]["message"].text, reason["error"]["code"].text) if ending else None
    )
    tally = doc.turn.tally if doc.turn.reply else None
    reply = doc.entries.find(doc.turn.reply, AssistantEntry)
    # A reply with tool calls behind it may be far above, where nobody would see the news.
    if reply and all(later.id.startswith(ids.LOCAL) for later in doc.entries.after(reply.id)):
        return doc.upsert(replace(reply, outcome=outcome, tally=tally))
    return (
        doc.upsert(NoticeEntry(ids.notice(event.seq), outcome=outcome, tally=tally))
        if outcome or tally
        else doc
    )


def settled(doc: ViewDocument) -> ViewDocument:
    """Stop everything that still waits for an event, because none will come."""
    for entry in doc.in_progress():
        match entry:
            case ToolEntry() | CompactionEntry():
                doc = doc.upsert(replace(entry, state=Progress.STOPPED))
            case ApprovalEntry():
                doc = doc.upsert(replace(entry, verdict=Verdict.WITHDRAWN))
            case RetryEntry():
                doc = doc.upsert(replace(entry, waiting=False))
            case _:
                doc = doc.remove(entry.id)
    return doc


def recorded(doc: ViewDocument, files: Mapping[int, tuple[FileChange, ...]]) -> ViewDocument:
    """The log has each call's files, but not a subagent's, nor what they all come to."""
    if doc.turn.number in files:
        doc = doc.with_tally(files=files[doc.turn.number])
    if doc.turn.running and files.keys() <= {doc.turn.number}:
        return doc
    for entry in doc.entries:
        if isinstance(entry, AssistantEntry | NoticeEntry) and (tally := entry.tally):
            if files.get(tally.turn, tally.files) == tally.files:
                continue
            doc = doc.upsert(replace(entry, tally=replace(tally, files=files[tally.turn])))
            doc = replace(doc, recounts=doc.recounts + 1)
    return doc


def costed(doc: ViewDocument, costs: Mapping[int, Cost]) -> ViewDocument:
    doc = doc.with_tally(cost=costs.get(doc.turn.number, doc.turn.tally.cost))
    oldest = min(costs, default=doc.turn.number)
    for entry in reversed(doc.entries):
        if not (isinstance(entry, AssistantEntry | NoticeEntry) and (tally := entry.tally)):
            continue
        if tally.turn < oldest:
            break
        if costs.get(tally.turn, tally.cost) != tally.cost:
            doc = doc.upsert(replace(entry, tally=replace(tally, cost=costs[tally.turn])))
    return doc


def held_elsewhere(doc: ViewDocument) -> ViewDocument:
    """DSH reads a turn that another process is running as one that crashed. Say what it is."""
    last = next(reversed(doc.entries), None)
    if isinstance(last, AssistantEntry | NoticeEntry) and last.outcome == Outcome(Ending.CRASHED):
        return doc.upsert(replace(last, outcome=Outcome(Ending.ELSEWHERE))).with_turn(
            end_seq=doc.turn.after_seq
        )
    return doc
