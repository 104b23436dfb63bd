"""Fold rules for the model's replies: streamed, committed, failed and retried."""

import itertools
from dataclasses import replace

from dsh_tui.document import ids
from dsh_tui.document.document import ViewDocument
from dsh_tui.document.entries import AssistantEntry, RetryEntry, Tally, Timing, UnfinishedCall, Usage
from dsh_tui.projection.wire import Event, Node

PACE_SLICES = 8
_SHORTEST_PACED_MS = 400
_RUNS = {
    "text-chunks": "text-delta",
    "reasoning-chunks": "reasoning-delta",
    "tool-call-chunks": "tool-call-delta",
}


def _current(doc: ViewDocument) -> str:
    return ids.assistant(doc.turn.number, doc.turn.step)


def streamed(doc: ViewDocument, frame: Node) -> ViewDocument:
    match frame["type"].text:
        case "start":
            return _attempt_started(doc, frame)
        case "chunk":
            return _chunk(doc, frame["chunk"], frame["time"].number)
        case "end":
            # Its event came first, so text that is still streaming was never committed.
            return without_streaming_reply(doc)
    return doc


def joined(doc: ViewDocument, attempt: Node) -> ViewDocument:
    """Pick up a reply that was already in flight when the snapshot was taken."""
    doc = _attempt_started(doc, attempt)
    for record in attempt["stream"]:
        if record["type"].text == "chunk":
            doc = _chunk(doc, record["chunk"], record["time"].number)
        elif kind := _RUNS.get(record["type"].text):
            text = "".join(piece.text for piece in (*record["texts"], *record["args"]))
            whole = {**record.fields, "type": kind, "text": text, "argumentsDelta": text}
            doc = _chunk(doc, Node(whole), record["time0"].number)
    return doc


def without_streaming_reply(doc: ViewDocument) -> ViewDocument:
    for entry in doc.in_progress():
        if isinstance(entry, AssistantEntry):
            doc = doc.remove(entry.id)
    return doc


def _attempt_started(doc: ViewDocument, attempt: Node) -> ViewDocument:
    doc = without_streaming_reply(doc)
    return doc.with_turn(running=True, number=attempt["turn"].number, step=attempt["step"].number)


def _chunk(doc: ViewDocument, chunk: Node, time: int) -> ViewDocument:
    kind = chunk["type"].text
    reply = doc.entries.find(_current(doc), AssistantEntry)
    if kind not in _RUNS.values() or (reply and not reply.streaming):
        return doc
    reply = reply or AssistantEntry(_current(doc), streaming=True, timing=Timing(doc.turn.step_started, time))
    if kind == "reasoning-delta":
        return doc.upsert(replace(reply, thinking=reply.thinking + chunk["text"].text), settled=False)
    if reply.thinking and not reply.timing.thinking_ended:
        reply = replace(reply, timing=replace(reply.timing, thinking_ended=time))
    if kind == "text-delta":
        return doc.upsert(replace(reply, text=reply.text + chunk["text"].text), settled=False)
    return doc.upsert(replace(reply, calls=_with_piece(reply.calls, chunk)), settled=False)


def _with_piece(calls: tuple[UnfinishedCall, ...], chunk: Node) -> tuple[UnfinishedCall, ...]:
    by_index = {call.index: call for call in calls}
    index = chunk["index"].number
    call = by_index.get(index) or UnfinishedCall(index)
    name = chunk["name"].text or call.name
    by_index[index] = UnfinishedCall(index, name, call.arguments + chunk["argumentsDelta"].text)
    return tuple(by_index.values())


def committed(doc: ViewDocument, event: Event) -> ViewDocument:
    data = event.data
    content = event.data["message"]["content"]
    counts = (
        data["usage"][f"{name}Tokens"].number for name in ("input", "output", "cacheRead", "cacheWrite")
    )
    reply = AssistantEntry(
        ids.assistant(data["turn"].number, data["step"].number),
        text=content.blocks("text", ""),
        thinking=content.blocks("reasoning", ""),
        usage=Usage(*counts) if data["usage"] else None,
        timing=_timing(data["stream"], doc.turn.step_started, event.time),
        seq=event.seq,
        message_id=data["message"]["id"].text,
    )
    # A replay puts the reply behind whatever was logged while it streamed, so the live fold must too.
    if any(not later.id.startswith(ids.LOCAL) for later in doc.entries.after(reply.id)):
        doc = doc.remove(reply.id)
    if reply.usage and reply.usage.total:
        doc = doc.with_session(context_used=reply.usage.total)
    return doc.upsert(reply).with_turn(reply=reply.id, tally=_counted(doc.turn.tally, reply, data["stream"]))


def _counted(tally: Tally, reply: AssistantEntry, stream: Node) -> Tally:
    timing = reply.timing
    if not timing.first_token:
        return tally
    wait = timing.first_token - timing.started if timing.started else 0
    tally = replace(tally, first_token_ms=tally.first_token_ms or wait, pace=_pace(stream, timing))
    if reply.usage is None:
        return tally
    writing_ms = tally.writing_ms + timing.finished - timing.first_token
    return replace(tally, tokens=tally.tokens + reply.usage.output, writing_ms=writing_ms)


def _pace(stream: Node, timing: Timing) -> tuple[int, ...]:
    span = timing.finished - timing.first_token
    slices = [0] * PACE_SLICES
    if span < _SHORTEST_PACED_MS:
        return ()
    for run in stream:
        times = itertools.accumulate((gap.number for gap in run["dt"]), initial=run["time0"].number)
        for time, piece in zip(times, run["texts"], strict=False):
            slices[max(0, min((time - timing.first_token) * PACE_SLICES // span, PACE_SLICES - 1))] += len(
                piece.text
            )
    return tuple(slices)


def _timing(stream: Node, started: int, finished: int) -> Timing:
    runs = [
        (record["type"].text, record["time0"].number) for record in stream if record["type"].text in _RUNS
    ]
    if not runs:
        return Timing(started, finished=finished)
    (first_kind, first_token) = runs[0]
    thinking_ended = 0
    if first_kind == "reasoning-chunks":
        thinking_ended = next((time for kind, time in runs if kind != first_kind), finished)
    return Timing(started, first_token, thinking_ended, finished)


def attempt_failed(doc: ViewDocument, _: Event) -> ViewDocument:
    # The next attempt reuses this turn and step, so the failed text must go first.
    return without_streaming_reply(doc)


def retry_scheduled(doc: ViewDocument, event: Event) -> ViewDocument:
    data = event.data
    retry = RetryEntry(
        ids.retry(data["retryId"].text),
        attempt=data["retry"].number,
        limit=data["maxRetries"].number,
        due=event.time + data["delayMs"].number,
        cause=data["failure"]["message"].text or data["failure"]["code"].text,
    )
    return doc.upsert(retry, settled=False)


def retry_started(doc: ViewDocument, event: Event) -> ViewDocument:
    doc = doc.with_turn(step_started=event.time)
    retry = doc.entries.find(ids.retry(event.data["retryId"].text), RetryEntry)
    return doc.upsert(replace(retry, waiting=False)) if retry else doc
