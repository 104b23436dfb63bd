"""The raw log, read for people: a line per event, a filter, injected context, and where to fork."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from dsh_tui.projection.wire import Event, Frame, Node

_SUMMARY_LENGTH = 300


@dataclass(frozen=True, slots=True)
class Record:
    seq: int
    time: int
    type: str
    summary: str
    is_error: bool
    json: str
    turn: int = 0
    tool: str = ""
    call_id: str = ""


def record_of(frame: Frame) -> Record:
    event = Event.of(frame)
    data = event.data
    summary = _summary(event)
    call_id = data["callId"].text or data["message"]["toolCallId"].text
    tool = data["toolName"].text or (data["name"].text if event.type.startswith("tool/") else "")
    text = json.dumps(frame.get("event"), ensure_ascii=False)
    return Record(
        event.seq,
        event.time,
        event.type,
        summary[:_SUMMARY_LENGTH],
        _is_error(event),
        text,
        data["turn"].number,
        tool,
        call_id,
    )


def _summary(event: Event) -> str:
    data = event.data
    content = data["content"] or data["message"]["content"]
    match event.type:
        case "user/message" if (kind := data["source"]["kind"].text) != "user":
            return f"({kind}) {content.blocks()}"
        case "tool/call":
            return data["arguments"].text
        case "turn/end":
            return f"{data['reason']['kind'].text} {data['reason']['error']['message'].text}"
        case "assistant/message":
            return (
                content.blocks()
                or content.blocks("reasoning")
                or " ".join(block["name"].text for block in content)
            )
    return content.blocks() or " ".join(
        f"{name}={value}" for name, value in data.fields.items() if isinstance(value, str | int | float)
    )


def _is_error(event: Event) -> bool:
    data = event.data
    if event.type == "tool/result":
        last_line = data["message"]["content"].blocks().rstrip().rpartition("\n")[2]
        return bool(data["message"]["isError"]) or last_line.startswith(
            ("[exit code: ", "[killed by signal: ")
        )
    failed = data["error"] or data["isError"] or "error" in (data["kind"].raw, data["reason"]["kind"].raw)
    return bool(failed) or event.type in ("llm/retry", "assistant/attempt")


def placed(records: Iterable[Record], before: Sequence[Record] = ()) -> list[Record]:
    """Give each record its turn, and each result its call's tool, from those before it."""
    turn = before[-1].turn if before else 0
    tools = {record.call_id: record.tool for record in before[-200:] if record.tool}
    found = []
    for record in records:
        turn = record.turn or turn
        if record.tool:
            tools[record.call_id] = record.tool
        tool = record.tool or (tools.get(record.call_id, "") if record.call_id else "")
        found.append(
            record if (turn, tool) == (record.turn, record.tool) else replace(record, turn=turn, tool=tool)
        )
    return found


def matching(records: Iterable[Record], query: str) -> list[Record]:
    """Every term must hold: `tool:NAME`, `kind:TYPE`, `turn:N`, `err:`, or a word of the event's JSON."""
    found = list(records)
    for term in query.lower().split():
        match term.partition(":"):
            case "tool", ":", name:
                found = [record for record in found if record.tool and name in record.tool.lower()]
            case "kind", ":", kind:
                found = [record for record in found if kind in record.type]
            case "turn", ":", number:
                found = [record for record in found if number in ("", str(record.turn))]
            case "err", ":", word:
                found = [record for record in found if record.is_error and word in record.json.lower()]
            case _:
                found = [record for record in found if term in record.json.lower()]
    return found


def injected(records: Iterable[Record]) -> dict[str, list[str]]:
    """The texts that DSH gave the model on its own, by kind."""
    kinds: dict[str, list[str]] = {}
    for record in records:
        if record.type in ("user/message", "system/message"):
            data = Node.parse(record.json)["data"]
            kind = data["source"]["kind"].text or "system-prompt"
            if kind != "user":
                kinds.setdefault(kind, []).append((data["content"] or data["message"]["content"]).blocks())
    return kinds


def fork_point(frames: Iterable[Frame], seq: int, *, before: bool) -> int | None:
    """The end of the step, or of the turn if that ends there too, just before or around an event."""
    point = None
    for event in map(Event.of, frames):
        if (before and event.seq >= seq) or (
            point is not None and point > seq and event.type == "step/start"
        ):
            break
        if event.type in ("step/end", "turn/end"):
            point = event.seq
            if event.type == "turn/end" and event.seq > seq:
                break
    return point if before or (point is not None and point > seq) else seq
