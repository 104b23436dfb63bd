"""Fold rules for tool calls, what they start, and their approvals."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace

from dsh_tui.document import ids
from dsh_tui.document.document import ViewDocument
from dsh_tui.document.entries import NOT_APPROVED, ApprovalEntry, Child, Progress, ToolEntry, Verdict
from dsh_tui.projection.edits import EDITING, change_of, found_changed, summed
from dsh_tui.projection.turns import attachments
from dsh_tui.projection.wire import Event, Node

# DSH writes these results itself, for a call that was cancelled or cut off by a crash or a fork.
_UNFINISHED = (
    "ASK_CANCELLED",
    "ASK_ABORTED",
    "ABORTED",
    "ABORTED_BEFORE_DISPATCH",
    "TOOL_OUTCOME_UNKNOWN",
    "TOOL_NOT_STARTED",
)
_ESCALATION = re.compile(r"escalate sandbox to (workspace-write|danger-full-access): (.*)", re.DOTALL)
_VERDICTS = {"allowed-once": Verdict.ALLOWED, "rejected": Verdict.REJECTED}


def _id(doc: ViewDocument, call_id: str) -> str:
    return ids.tool(doc.turn.number, doc.turn.step, call_id)


def called(doc: ViewDocument, event: Event) -> ViewDocument:
    call_id, name, arguments = (event.data[key].text for key in ("callId", "name", "arguments"))
    return doc.upsert(
        ToolEntry(_id(doc, call_id), call_id, name, arguments, started=event.time), settled=False
    )


def returned(doc: ViewDocument, event: Event) -> ViewDocument:
    message = event.data["message"]
    call_id = message["toolCallId"].text
    tool = doc.entries.find(_id(doc, call_id), ToolEntry) or ToolEntry(_id(doc, call_id), call_id)
    return _finish(doc, tool, message, event)


def _nested(doc: ViewDocument, data: Node, started: int = 0) -> ToolEntry:
    call_id = data["subCallId"].text
    arguments = json.dumps(data["arguments"].raw, ensure_ascii=False)
    return ToolEntry(_id(doc, call_id), call_id, data["name"].text, arguments, started=started, nested=True)


def nested_called(doc: ViewDocument, event: Event) -> ViewDocument:
    return doc.upsert(_nested(doc, event.data, event.time), settled=False)


def nested_returned(doc: ViewDocument, event: Event) -> ViewDocument:
    unseen = _nested(doc, event.data)
    return _finish(doc, doc.entries.find(unseen.id, ToolEntry) or unseen, event.data, event)


def _finish(doc: ViewDocument, tool: ToolEntry, result: Node, event: Event) -> ViewDocument:
    code = tool.error_code or event.data["error"]["code"].text
    if code in (*_UNFINISHED, NOT_APPROVED):
        state = Progress.STOPPED
    elif result["isError"]:
        state = Progress.FAILED
    else:
        state = Progress.DONE
    meta = event.data["meta"]
    content = result["content"]
    printed = tool.output if state is Progress.STOPPED else ""
    tool = replace(
        tool,
        output=content.blocks(),
        printed=printed,
        images=attachments(content),
        meta=_compact_meta(tool.name, meta),
    )
    change = change_of(tool)
    if changes := (change,) if change else found_changed(tool)[0]:
        doc = doc.with_tally(files=summed((*doc.turn.tally.files, *changes)))
    return doc.upsert(replace(tool, state=state, error_code=code, finished=event.time, seq=event.seq))


def edited_since(doc: ViewDocument, seq: int) -> list[str]:
    """As far as this log says, which is nothing of a subagent's work."""
    paths = []
    for tool in doc.entries:
        if isinstance(tool, ToolEntry) and tool.seq > seq:
            paths += [file.path for file in found_changed(tool)[0]]
            if tool.name in EDITING:
                paths.append(Node(tool.meta.get("path")).text)
    return list(dict.fromkeys(filter(None, paths)))


def _compact_meta(name: str, meta: Node) -> Mapping[str, object]:
    """A read's lines, an object each, would be most of a long session's memory."""
    lines = [line["text"].raw for line in meta["lines"]] if name == "read" else []
    if lines and all(isinstance(line, str) for line in lines):
        return {**meta.fields, "lines": "\n".join(map(str, lines))}
    return meta.fields


def job_printed(doc: ViewDocument, job_id: str, output: str) -> ViewDocument:
    tool = next((tool for tool in doc.running_tools() if tool.job_id == job_id), None)
    return doc.upsert(replace(tool, output=output), settled=False) if tool else doc


def job_registered(doc: ViewDocument, event: Event) -> ViewDocument:
    tool = doc.running_tool(event.data["toolCall"]["callId"].text)
    return doc.upsert(replace(tool, job_id=event.data["jobId"].text), settled=False) if tool else doc


def job_settled(doc: ViewDocument, event: Event) -> ViewDocument:
    tool = doc.running_tool(event.data["toolCall"]["callId"].text)
    if tool is None or event.data["detail"].text != "exit code: 0":
        return doc
    return doc.upsert(replace(tool, exited_cleanly=True), settled=False)


def presented(doc: ViewDocument, event: Event) -> ViewDocument:
    tool = doc.running_tool(event.data["callId"].text)
    paths = tuple(file["path"].text for file in event.data["files"])
    return doc.upsert(replace(tool, presented=paths), settled=False) if tool else doc


def subagent_started(doc: ViewDocument, event: Event) -> ViewDocument:
    # The event names no call. Its label is the description that the call gave.
    child = Child(event.data["childId"].text, event.data["label"].text)
    doc = doc.with_session(agent_names={**doc.session.agent_names, child.session_id: child.label})
    for tool in doc.running_tools():
        if not tool.children and Node.parse(tool.arguments)["description"].raw == child.label:
            return doc.upsert(replace(tool, children=(child,)), settled=False)
    return doc


def workflow_started(doc: ViewDocument, event: Event) -> ViewDocument:
    tool = next((tool for tool in doc.running_tools() if tool.name == "workflow" and not tool.job_id), None)
    return doc.upsert(replace(tool, job_id=event.data["runId"].text), settled=False) if tool else doc


def workflow_agent(doc: ViewDocument, event: Event) -> ViewDocument:
    """An agent of a workflow started or ended."""
    data = event.data
    tool = next((tool for tool in doc.running_tools() if tool.job_id == data["runId"].raw), None)
    if tool is None:
        return doc
    children = {child.number: child for child in tool.children}
    child = children.get(data["seq"].number) or Child(
        data["childId"].text, data["label"].text, data["seq"].number
    )
    children[child.number] = replace(child, outcome=data["outcome"].text)
    return doc.upsert(replace(tool, children=tuple(children.values())), settled=False)


def deciding_rules(tool: ToolEntry) -> tuple[str, list[str]]:
    """Whether they allow, ask or deny, and their texts."""
    found = Node(tool.meta)["rule"]
    effect = found["effect"].text
    return (
        (effect, [rule.text for rule in found["rules"]]) if effect in ("allow", "ask", "deny") else ("", [])
    )


def access_and_reason(reason: str) -> tuple[str, str]:
    """DSH puts the mode that a call asks for in front of the model's justification."""
    found = _ESCALATION.fullmatch(reason)
    return (found[1], found[2]) if found else ("", reason)


def approval_asked(doc: ViewDocument, event: Event) -> ViewDocument:
    data = event.data
    key = ids.approval(data["id"].text)
    tool = data["toolName"].text
    call_id = data["callId"].text
    approval = ApprovalEntry(key, tool, call_id, *access_and_reason(data["reason"].text))
    return _started_at(doc, call_id, 0).upsert(approval, settled=False)


def approval_decided(doc: ViewDocument, event: Event) -> ViewDocument:
    if (approval := doc.entries.find(ids.approval(event.data["id"].text), ApprovalEntry)) is None:
        return doc
    verdict = _VERDICTS.get(event.data["outcome"].text, Verdict.WITHDRAWN)
    if verdict is not Verdict.ALLOWED and (tool := doc.running_tool(approval.call_id)):
        doc = doc.upsert(replace(tool, error_code=NOT_APPROVED), settled=False)
    return _started_at(doc, approval.call_id, event.time).upsert(replace(approval, verdict=verdict))


def _started_at(doc: ViewDocument, call_id: str, time: int) -> ViewDocument:
    """The wait for a person is not the tool's time."""
    tool = doc.running_tool(call_id)
    return doc.upsert(replace(tool, started=time), settled=False) if tool else doc
