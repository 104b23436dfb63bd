"""The cards of the tools with which the agent runs its own work: helpers, jobs, goals, plans and skills."""

import re

from dsh_tui.document.entries import ToolEntry
from dsh_tui.projection.card_model import OUTPUT_ROWS, Answer, Output, Phrase, Section, Source, Text, ToolCard
from dsh_tui.projection.readable import readable, without_tags
from dsh_tui.projection.shell_results import job_trouble, streams_of
from dsh_tui.projection.wire import Node

_STARTED = re.compile(r"started (?:background )?\w+(?: job)? \S+")
_LISTED = re.compile(r"\S+ \[(?:\w+\] )?([\w ]+)")
_RETURNED = "\nReturn value:\n"
_INSTRUCTIONS = re.compile(r"<skill_instructions>\n(.*)</skill_instructions>", re.DOTALL)
_GOAL_PHASES = ("active", "paused", "blocked", "complete")


def _said(text: str) -> tuple[Section, ...]:
    return (Text(text),) if text else ()


def subagent(tool: ToolEntry, arguments: Node, _: Node) -> ToolCard:
    result = () if _STARTED.fullmatch(tool.output.strip()) else readable(tool.output)
    task = Text(arguments["prompt"].text, muted=True)
    return ToolCard(arguments["description"].text, given=(task,), result=result)


def script(tool: ToolEntry, arguments: Node, _: Node) -> ToolCard:
    source = Source(arguments["script"].text or arguments["code"].text, "typescript")
    in_background = tool.name == "workflow" and bool(arguments["run_in_background"])
    returned = tool.output.partition(_RETURNED)[2] if tool.name == "workflow" else ""
    return ToolCard(
        arguments["meta"]["name"].text,
        description=arguments["description"].text,
        given=(source,),
        fact=Phrase("tool.background") if in_background else None,
        result=() if in_background else readable(returned or tool.output),
        peek_rows=OUTPUT_ROWS,
    )


def message(_: ToolEntry, arguments: Node, __: Node) -> ToolCard:
    """For a call whose result only confirms it."""
    said = arguments["message"].text or arguments["reason"].text
    return ToolCard(said, caption=" ", given=_said(said))


def listing(tool: ToolEntry, _arguments: Node, _meta: Node) -> ToolCard:
    """Of jobs or subagents."""
    parts = (line.partition(" — ") for line in tool.output.split("\n"))
    lines = [f"{what} · {found[1]}" for about, _, what in parts if (found := _LISTED.match(about))]
    fact = Phrase("tool.entries", {"count": len(lines)}) if tool.finished else None
    return ToolCard(fact=fact, result=_said("\n".join(lines)))


def job_output(tool: ToolEntry, _arguments: Node, _meta: Node) -> ToolCard:
    rest, _, last = tool.output.rstrip("\n").rpartition("\n")
    printed, complained = streams_of((rest if last.startswith("[status: ") else tool.output).rstrip("\n"))
    return ToolCard(
        result=tuple(one for one in (Output(printed), Output(complained, stderr=True)) if one.text),
        peek_rows=OUTPUT_ROWS,
        trouble=job_trouble(tool.output),
        tail=True,
    )


def goal(tool: ToolEntry, arguments: Node, _: Node) -> ToolCard:
    now = Node.parse(tool.output)["goal"]
    objective = now["objective"].text or arguments["objective"].text
    phase = now["phase"].text
    fact = Phrase(f"goal_phase.{phase}") if phase in _GOAL_PHASES else None
    if tool.finished and not objective:
        fact = Phrase("goal_phase.none")
    whole = "\n".join(filter(None, (objective, arguments["blocked_reason"].text)))
    return ToolCard(objective, fact=fact, caption=" ", result=_said(whole))


def skill(tool: ToolEntry, arguments: Node, _: Node) -> ToolCard:
    found = _INSTRUCTIONS.search(tool.output)
    text = found[1] if found else without_tags(tool.output)
    return ToolCard(arguments["name"].text, result=(Answer(text),) if text else ())


def questions(tool: ToolEntry, arguments: Node, _: Node) -> ToolCard | None:
    answers = {answer["id"].text: answer for answer in Node.parse(tool.output)["answers"]}
    lines = []
    for question in arguments["questions"]:
        answer = answers.get(question["id"].text, Node(None))
        said = ", ".join(filter(None, [*(label.text for label in answer["selected"]), answer["custom"].text]))
        lines.append(question["question"].text + (f" → {said}" if said else ""))
    return ToolCard(" · ".join(lines), caption=" ", result=(Text("\n".join(lines)),)) if lines else None


def plan(tool: ToolEntry, arguments: Node, _: Node) -> ToolCard:
    text = arguments["plan"].text
    is_approved = tool.output.startswith("Plan approved")
    verdict = Phrase("tool.approved" if is_approved else "tool.not_approved")
    return ToolCard(
        text.strip().partition("\n")[0].lstrip("# "),
        fact=verdict if tool.finished else None,
        given=(Answer(text),),
        result=() if is_approved else readable(tool.output),
    )


def todos(_: ToolEntry, arguments: Node, __: Node) -> ToolCard:
    marks = {"completed": "✓", "in_progress": "▸"}
    items = [(marks.get(todo["status"].text, "○"), todo["content"].text) for todo in arguments["todos"]]
    fact = Phrase("panel.todos", {"done": sum(mark == "✓" for mark, _ in items), "total": len(items)})
    current = next((text for mark, text in items if mark == "▸"), "")
    return ToolCard(current, fact=fact, result=(Text("\n".join(map(" ".join, items))),))
