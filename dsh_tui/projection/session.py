"""Fold rules for the session's state: title, model, inbox, goal, todos, commands and compaction."""

import re
from dataclasses import replace

from dsh_tui.document import ids
from dsh_tui.document.document import ImageLimits, PluginChoice, Queued, Statistics, ViewDocument
from dsh_tui.document.entries import (
    CompactionEntry,
    GoalEntry,
    Level,
    NoticeEntry,
    Progress,
    Todo,
    TodoEntry,
    Usage,
)
from dsh_tui.projection.wire import Event, Frame, Node

_COMPACTED = re.compile(r"Compacted \d+ history item")
_PERMISSION_SET = re.compile(r"preset (\S+)")
_IMAGE_LIMITS = (
    "maxImageBytes",
    "maxImagesPerMessage",
    "maxMessageImageBytes",
    "maxImagePixels",
    "maxImageDimension",
)


def projected(doc: ViewDocument, values: Node) -> ViewDocument:
    """Take the state that DSH worked out from the whole log, of which we may hold only the end."""
    doc = _with_model(doc, values["modelSelection"]["next"])
    limits = [values["imageLimits"][key].number for key in _IMAGE_LIMITS]
    doc = measured(doc, values).with_session(
        cwd=values["workingDirectory"].text or doc.session.root,
        title=values["title"].text,
        mode=values["agentPreset"].text,
        image_limits=ImageLimits(*limits) if all(limits) else ImageLimits(),
        agent_names={child["id"].text: child["label"].text for child in values["subagentCatalog"]},
        permission=values["permissions"]["currentValue"].text,
        planning=bool(values["plan"]["active"]),
        steering=tuple(map(_queued, values["inbox"]["next-step"])),
        queued=tuple(map(_queued, values["inbox"]["next-turn"])),
    )
    return replace(doc, goal=_goal(values["goal"]), todo=_todo(values["todos"]))


def _choice(name: str, projection: Node) -> PluginChoice | None:
    """The footer has the permission."""
    named = (
        (one.text or one["value"].text, one["name"].text or one["label"].text)
        for one in projection["options"]
    )
    options = tuple((value, label or value) for value, label in named if value)
    value = projection["currentValue"].text or projection["current"].text
    return PluginChoice(name, value, options) if options and value and name != "permissions" else None


def measured(doc: ViewDocument, values: Node) -> ViewDocument:
    pressure = values["contextPressure"]
    used = pressure["projectedTokens"].number or pressure["pressureTokens"].number
    counts = (values["sessionStats"][key].number for key in ("turns", "steps", "llmMs", "toolMs"))
    tokens = (
        values["tokenUsage"][f"{key}Tokens"].number
        for key in ("uncachedInput", "output", "cacheRead", "cacheWrite")
    )
    turns, steps, model_ms, tool_ms = counts
    parts = (values["contextBreakdown"][f"{key}Tokens"].number for key in ("system", "tools", "message"))
    timed = values["sessionStats"]
    statistics = replace(
        Statistics(turns, steps, model_ms, tool_ms, Usage(*tokens), *parts),
        first_token_ms=timed["ttftMs"].number // max(1, timed["ttftSteps"].number),
        tokens_per_second=timed["decodeTokens"].number * 1000 // timed["decodeMs"].number
        if timed["decodeMs"].number
        else 0,
    )
    doc = doc.with_session(
        choices=tuple(filter(None, (_choice(name, values[name]) for name in values.fields)))
    )
    return doc.with_session(
        context_used=used, context_window=pressure["contextWindow"].number, statistics=statistics
    )


def titled(doc: ViewDocument, event: Event) -> ViewDocument:
    return doc.with_session(title=event.data["title"].text)


def permission_set(doc: ViewDocument, event: Event) -> ViewDocument:
    return doc.with_session(permission=event.data["preset"].text)


def mode_selected(doc: ViewDocument, event: Event) -> ViewDocument:
    return doc.with_session(mode=event.data["agentPreset"].text)


def plan_mode_set(doc: ViewDocument, event: Event) -> ViewDocument:
    return doc.with_session(planning=bool(event.data["active"]))


def directory_changed(doc: ViewDocument, event: Event) -> ViewDocument:
    return doc.with_session(cwd=event.data["cwd"].text or doc.session.cwd)


def model_selected(doc: ViewDocument, event: Event) -> ViewDocument:
    return _with_model(doc, event.data)


def request_made(doc: ViewDocument, event: Event) -> ViewDocument:
    return _with_model(doc, event.data["header"]["config"])


def context_sized(doc: ViewDocument, event: Event) -> ViewDocument:
    return doc.with_session(context_window=event.data["contextWindow"].number)


def _with_model(doc: ViewDocument, choice: Node) -> ViewDocument:
    provider, model, effort = (choice[key].text for key in ("provider", "model", "reasoningEffort"))
    return doc.with_session(provider=provider, model=model, effort=effort)


def inbox_spliced(doc: ViewDocument, event: Event) -> ViewDocument:
    data = event.data
    steering = event.data["target"].text == "next-step"
    items = doc.session.steering if steering else doc.session.queued
    start = data["start"].number
    items = (*items[:start], *map(_queued, data["inserted"]), *items[start + data["removedCount"].number :])
    return doc.with_session(steering=items) if steering else doc.with_session(queued=items)


def _queued(message: Node) -> Queued:
    source = message["source"]
    return Queued(
        message["id"].text, message["content"].blocks(), source["rpcId"].text, source["kind"].text == "user"
    )


def goal_changed(doc: ViewDocument, event: Event) -> ViewDocument:
    return replace(doc, goal=_goal(event.data))


def _goal(state: Node) -> GoalEntry | None:
    if not (goal := state["goal"]):
        return None
    rounds = state["roundsStarted"].number
    limit = goal["maxGoalRounds"].number
    return GoalEntry(
        goal["objective"].text, goal["phase"].text, rounds, limit, goal["blockedReason"]["message"].text
    )


def todos_written(doc: ViewDocument, event: Event) -> ViewDocument:
    return replace(doc, todo=_todo(event.data["todos"]))


def _todo(items: Node) -> TodoEntry | None:
    return (
        TodoEntry(tuple(Todo(item["content"].text, item["status"].text) for item in items)) if items else None
    )


def command_run(doc: ViewDocument, event: Event) -> ViewDocument:
    if event.data["name"].text == "permission" and event.data["args"].text.strip():
        # Its result says all.
        return doc
    line = f"/{event.data['name'].text}{event.data['args'].text}"
    return doc.upsert(NoticeEntry(ids.notice(event.seq), line, is_command=True))


def command_done(doc: ViewDocument, event: Event) -> ViewDocument:
    level = Level.ERROR if event.data["kind"].text == "error" else Level.INFO
    text = event.data["text"].text
    permission = found[1] if (found := _PERMISSION_SET.fullmatch(text)) else ""
    notice = NoticeEntry(ids.notice(event.seq), text, level, permission=permission)
    # A compaction has an entry of its own.
    return doc.upsert(notice) if text and not _COMPACTED.match(text) else doc


def _compaction(doc: ViewDocument, event: Event) -> CompactionEntry:
    key = ids.compaction(event.data["compactionId"].text)
    return doc.entries.find(key, CompactionEntry) or CompactionEntry(
        key, is_asked_for=bool(event.data["sourceCommandId"])
    )


def compaction_started(doc: ViewDocument, event: Event) -> ViewDocument:
    return doc.upsert(_compaction(doc, event), settled=False)


def compaction_summarised(doc: ViewDocument, event: Event) -> ViewDocument:
    summary = event.data["summary"].blocks()
    tokens = event.data["shadowedTokenCount"].number
    return doc.upsert(replace(_compaction(doc, event), summary=summary, tokens=tokens), settled=False)


def compaction_ended(doc: ViewDocument, event: Event) -> ViewDocument:
    error = event.data["error"].text
    return doc.upsert(
        replace(_compaction(doc, event), state=Progress.FAILED if error else Progress.DONE, error=error)
    )


def waiting_in(values: Frame) -> tuple[Queued, ...]:
    """The person's queued messages, from DSH's own account of a session."""
    return projected(ViewDocument(), Node(values)).session.waiting


def model_in(values: Frame) -> tuple[str, str, str]:
    """The provider, model and effort of the next request. Empty while DSH's default applies."""
    session = projected(ViewDocument(), Node(values)).session
    return session.provider, session.model, session.effort


def will_plan(values: Frame) -> bool:
    """During a turn, a change of plan mode waits for the next step."""
    plan = Node(values)["plan"]
    return bool(plan["active"]) != bool(plan["pending"])
