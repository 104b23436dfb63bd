"""The table of tool cards. A builder returns None when the call is not in the shape that it knows."""

import re
from collections.abc import Callable
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import TypeAlias

from dsh_tui.document.entries import Entry, Progress, ToolEntry
from dsh_tui.projection import fleet_cards
from dsh_tui.projection.card_model import (
    Answer,
    FileMatches,
    Links,
    Note,
    Offer,
    Output,
    Paths,
    Phrase,
    Section,
    Source,
    Subject,
    Text,
    ToolCard,
    output_of,
)
from dsh_tui.projection.diff import Change, Diff, DiffLine, diff_lines
from dsh_tui.projection.preview import SHELLS, describe_arguments
from dsh_tui.projection.shell_results import ShellResult, advice_on, job_trouble, shell_result, streams_of
from dsh_tui.projection.wire import Node

Builder: TypeAlias = Callable[[ToolEntry, Node, Node], ToolCard | None]
"""From the call, its arguments and its result's meta."""

# The argument that says most about a call, by the names that tools commonly use.
_SUBJECTS = ("command", "pattern", "file_path", "path", "url", "query", "title", "description", "name")
_COUNTED = {
    "files": "tool.files",
    "bytes": "tool.bytes",
    "entries": "tool.entries",
    "hosts": "tool.hosts",
    "tunnels": "tool.tunnels",
}
_OURS = ("tty_*", "sftp_*", "tunnel_*", "orca_*")
_REFUSAL = re.compile(r"(?:Error: )?\w+ was refused: ")
_CONFLICT = re.compile(r"(?:Error: )?Conflict, ")


def card_for(tool: ToolEntry) -> ToolCard:
    arguments = Node.parse(tool.arguments)
    build = next((build for pattern, build in CARDS.items() if fnmatchcase(tool.name, pattern)), None)
    card = (build and build(tool, arguments, Node(tool.meta))) or _generic(tool, arguments)
    if any(fnmatchcase(tool.name, pattern) for pattern in _OURS):
        host = Node(tool.meta)["host"].text or arguments["book"].text or arguments["host"].text
        card = replace(card, host=host)
        if tool.state is Progress.FAILED and _REFUSAL.match(tool.output):
            why = Text(_REFUSAL.sub("", tool.output.strip(), 1), muted=True)
            return replace(card, glance=(why,), result=(), fact=Phrase("tool.refused"))
    if tool.state is Progress.FAILED:
        return replace(
            card,
            result=(Text(tool.output.strip()),),
            trouble=Phrase("tool.conflict" if _CONFLICT.match(tool.output) else "tool.failed"),
            fact=None,
            changes=None,
            tail=False,
        )
    return card


def offer_of(entry: Entry) -> Offer | None:
    """Only the fleet's cards have one, so no other is built to find out."""
    return card_for(entry).offer if isinstance(entry, ToolEntry) and entry.name.startswith("orca_") else None


def _generic(tool: ToolEntry, arguments: Node, subject: str = "") -> ToolCard:
    named = (arguments[name].text for name in _SUBJECTS)
    subject = subject or next(
        filter(None, [*named, *(Node(one).text for one in arguments.fields.values())]), ""
    )
    described = describe_arguments(arguments) if isinstance(arguments.raw, dict) else tool.arguments
    return ToolCard(
        subject, given=(Text(described, muted=True),) if described else (), result=output_of(tool)
    )


def _count(key: str, count: int) -> Phrase:
    return Phrase(key, {"count": count})


def _shell(tool: ToolEntry, arguments: Node, _: Node) -> ToolCard | None:
    if not (command := arguments["command"].text):
        return None
    if tool.state is Progress.RUNNING:
        ended = ShellResult(tool.output.rstrip("\n"))
    else:
        ended = shell_result(tool.output, exited_cleanly=tool.exited_cleanly)
    printed, complained = streams_of(ended.text)
    result: list[Section] = [one for one in (Output(printed), Output(complained, stderr=True)) if one.text]
    if advice := advice_on(ended.text):
        result.append(Note(advice))
    return ToolCard(
        command,
        Subject.COMMAND,
        Phrase("tool.background") if ended.in_background else None,
        caption=arguments["description"].text or " ",
        given=(Source(command, SHELLS[tool.name], is_command=True),),
        result=tuple(result),
        trouble=ended.trouble,
        tail=True,
    )


def _job_output(tool: ToolEntry, arguments: Node, _: Node) -> ToolCard:
    return replace(
        _generic(tool, arguments, arguments["job_id"].text), trouble=job_trouble(tool.output), tail=True
    )


def _what_was_cut(meta: Node, shown: int) -> tuple[Section, ...]:
    if not meta["truncated"]:
        return ()
    if total := meta["total"].number:
        return (Note(Phrase("tool.cut_to", {"shown": shown, "total": total})),)
    return (Note(Phrase("tool.cut")),)


def _on_path(tool: ToolEntry, arguments: Node, meta: Node) -> ToolCard:
    return ToolCard(
        meta["path"].text or arguments["file_path"].text,
        Subject.PATH,
        result=() if tool.images else output_of(tool),
    )


def _read(tool: ToolEntry, arguments: Node, meta: Node) -> ToolCard:
    card = _on_path(tool, arguments, meta)
    first = meta["offset"].number
    if not isinstance(text := meta["lines"].raw, str) or first < 1:
        return card
    last = first + text.count("\n")
    total = meta["totalLines"].number
    fact = Phrase(
        "tool.lines_of" if last - first + 1 < total else "tool.lines",
        {"first": first, "last": last, "total": total},
    )
    return replace(card, fact=fact, result=(Source(text, card.subject, first),))


def _change(tool: ToolEntry, arguments: Node, meta: Node) -> ToolCard:
    card = _on_path(tool, arguments, meta)
    if meta["operation"].text == "create" and isinstance(content := arguments["content"].raw, str):
        text = content.removesuffix("\n")
        added = text.count("\n") + 1 if content else 0
        return replace(
            card, fact=Phrase("tool.new_file"), changes=(added, 0), result=(Source(text, card.subject, 1),)
        )
    hunks = list(meta["diffs"])
    if not hunks or not all(isinstance(hunk["newText"].raw, str) for hunk in hunks):
        return card
    lines: list[DiffLine] = []
    for hunk in hunks:
        old = hunk["oldText"].raw
        new = hunk["newText"].text
        if old == new:
            # DSH leaves the final newline out of a hunk, and here nothing else has changed.
            written = arguments["content"].text or arguments["new_string"].text
            before, after = (new, f"{new}\n") if written.endswith("\n") else (f"{new}\n", new)
        else:
            before = f"{old}\n" if isinstance(old, str) else ""
            after = new and f"{new}\n"
        lines += [DiffLine(Change.GAP), *diff_lines(before, after)]
    diff = Diff(card.subject, tuple(lines[1:]))
    return replace(card, changes=(diff.count(Change.ADDED), diff.count(Change.REMOVED)), result=(diff,))


def _grep(tool: ToolEntry, arguments: Node, meta: Node) -> ToolCard | None:
    if meta["shape"].text != "matches" or not isinstance(meta["files"].raw, list):
        return None
    pattern = arguments["pattern"].text
    files = tuple(
        FileMatches(
            file["path"].text,
            pattern,
            tuple((hit["lineNumber"].number, hit["line"].text) for hit in file["matches"]),
        )
        for file in meta["files"]
    )
    if not all(file.path and file.lines for file in files):
        return None
    return ToolCard(
        pattern,
        fact=_count("tool.matches", meta["total"].number),
        result=(*files, *_what_was_cut(meta, sum(len(file.lines) for file in files))),
    )


def _glob(tool: ToolEntry, arguments: Node, meta: Node) -> ToolCard | None:
    paths = tuple(path.text for path in meta["paths"])
    if not isinstance(meta["paths"].raw, list) or not all(paths):
        return None
    return ToolCard(
        arguments["pattern"].text,
        fact=_count("tool.files", meta["total"].number),
        result=(Paths(paths), *_what_was_cut(meta, len(paths))),
    )


def _web_search(tool: ToolEntry, arguments: Node, meta: Node) -> ToolCard:
    card = ToolCard(" · ".join(query.text for query in arguments["queries"]), result=output_of(tool))
    links = tuple((source["title"].text, source["url"].text) for source in meta["sources"])
    if not links or not all(url for _, url in links):
        return card
    answer = (Answer(meta["answer"].text),) if meta["answer"].text else ()
    return replace(
        card,
        fact=_count("tool.sources", len(links)),
        result=(*answer, Links(links), *_what_was_cut(meta, len(links))),
    )


def _web_fetch(tool: ToolEntry, arguments: Node, meta: Node) -> ToolCard:
    status = meta["statusCode"].number
    trouble = Phrase("tool.http", {"status": status}) if status >= 400 else None
    return ToolCard(arguments["url"].text, Subject.URL, result=output_of(tool), trouble=trouble)


def _subagent(tool: ToolEntry, arguments: Node, _: Node) -> ToolCard:
    return ToolCard(
        arguments["description"].text, given=(Text(arguments["prompt"].text),), result=output_of(tool)
    )


def _script(tool: ToolEntry, arguments: Node, _: Node) -> ToolCard:
    subject = arguments["meta"]["name"].text or arguments["description"].text
    script = Source(arguments["script"].text or arguments["code"].text, "typescript")
    return ToolCard(subject, given=(script,), result=output_of(tool))


def _mcp(tool: ToolEntry, arguments: Node, _: Node) -> ToolCard:
    return replace(_generic(tool, arguments), name=tool.name.removeprefix("mcp__").replace("__", " › ", 1))


def _present(tool: ToolEntry, arguments: Node, _: Node) -> ToolCard | None:
    if not (paths := tool.presented or tuple(file["path"].text for file in arguments["files"])):
        return None
    more = _count("tool.more_files", len(paths) - 1) if paths[1:] else None
    return ToolCard(paths[0], Subject.PATH, more, result=(Paths(paths),))


def _questions(tool: ToolEntry, arguments: Node, _: Node) -> ToolCard | None:
    answers = {answer["id"].text: answer for answer in Node.parse(tool.output)["answers"]}
    lines = []
    for question in arguments["questions"]:
        answer = answers.get(question["id"].text, Node(None))
        said = ", ".join(filter(None, [*(label.text for label in answer["selected"]), answer["custom"].text]))
        lines.append(question["question"].text + (f" → {said}" if said else ""))
    return ToolCard(" · ".join(lines), caption=" ", result=(Text("\n".join(lines)),)) if lines else None


def _plan(tool: ToolEntry, arguments: Node, _: Node) -> ToolCard:
    plan = arguments["plan"].text
    verdict = Phrase("tool.approved" if tool.output.startswith("Plan approved") else "tool.not_approved")
    title = plan.strip().partition("\n")[0].lstrip("# ")
    return ToolCard(
        title, fact=verdict if tool.finished else None, given=(Answer(plan),), result=output_of(tool)
    )


def _todos(tool: ToolEntry, arguments: Node, _: Node) -> ToolCard:
    marks = {"completed": "✓", "in_progress": "▸"}
    todos = [(marks.get(todo["status"].text, "○"), todo["content"].text) for todo in arguments["todos"]]
    fact = Phrase("panel.todos", {"done": sum(mark == "✓" for mark, _ in todos), "total": len(todos)})
    current = next((text for mark, text in todos if mark == "▸"), "")
    return ToolCard(current, fact=fact, result=(Text("\n".join(map(" ".join, todos))),))


def _about(*names: str) -> Builder:
    """The generic card, summed up by these arguments, or for a call that only asks, by its answer."""

    def build(tool: ToolEntry, arguments: Node, _: Node) -> ToolCard:
        asked = " ".join(filter(None, (arguments[name].text for name in names)))
        answer = Node.parse(tool.output)["goal"]["objective"].text or tool.output.partition("\n")[0]
        return _generic(tool, arguments, asked or answer)

    return build


def _terminal(tool: ToolEntry, arguments: Node, meta: Node) -> ToolCard:
    """The terminal's id, then what the call types, runs or waits for."""
    command = arguments["command"].text
    code = meta["code"].number
    typed = [
        arguments["data"].text.replace("\n", "⏎").replace("\r", "⏎"),
        *(f"‹{key.text}›" for key in arguments["keys"]),
    ]
    parts = [arguments["sid"].text or meta["sid"].text, command, arguments["pattern"].text, *typed]
    card = _generic(tool, arguments)
    fact = trouble = None
    if meta["running"]:
        fact = Phrase("tool.still_running")
    elif "matched" in meta.fields:
        fact = Phrase("tool.matched" if meta["matched"] else "tool.no_match")
    elif "count" in meta.fields:
        fact = _count("tool.terminals", meta["count"].number)
    if code > 0:
        trouble = Phrase("tool.exit", {"how": code})
    elif code < 0:
        trouble = Phrase("tool.by_signal", {"how": -code})
    return replace(
        card, subject=" ".join(filter(None, parts)) or card.subject, fact=fact, trouble=trouble, tail=True
    )


def _remote(tool: ToolEntry, arguments: Node, meta: Node) -> ToolCard:
    """For hosts, their files and tunnels."""
    path = arguments["path"].text
    content = arguments["content"].text
    ends = (
        [arguments["local"].text, arguments["remote"].text]
        if tool.name == "sftp_copy"
        else [path, arguments["to"].text]
    )
    subject = " → ".join(filter(None, ends[:: -1 if arguments["direction"].text == "download" else 1]))
    counted = next((name for name in _COUNTED if name in meta.fields), "")
    card = ToolCard(
        subject or arguments["name"].text or ("~" if tool.name.startswith("sftp_") else ""),
        fact=_count(_COUNTED[counted], meta[counted].number) if counted else None,
        given=(Source(content.removesuffix("\n"), path),) if content else (),
        result=output_of(tool),
    )
    return (
        replace(card, result=(Source(tool.output.removesuffix("\n"), path),))
        if tool.name == "sftp_read"
        else card
    )


CARDS: dict[str, Builder] = {
    "bash": _shell,
    "pwsh": _shell,
    "read": _read,
    "read_image": _on_path,
    "edit": _change,
    "write": _change,
    "grep": _grep,
    "glob": _glob,
    "web_search": _web_search,
    "web_fetch": _web_fetch,
    "subagent*": _subagent,
    "workflow": _script,
    "run_code": _script,
    "tty_books": _remote,
    "tty_*": _terminal,
    "sftp_*": _remote,
    "tunnel_*": _remote,
    "orca_run": fleet_cards.run,
    "orca_launch": fleet_cards.launch,
    "orca_stop": fleet_cards.stop,
    "orca_status": fleet_cards.status,
    "orca_read": fleet_cards.read,
    "orca_patch": fleet_cards.patch,
    "orca_rollback": fleet_cards.patch,
    "orca_*": fleet_cards.look_up,
    "mcp__*": _mcp,
    "present": _present,
    "ask_user_question": _questions,
    "exit_plan_mode": _plan,
    "todo_write": _todos,
    "skill": _about("name"),
    "*_goal": _about("action", "objective", "blocked_reason"),
    "job_output": _job_output,
    "job_*": _about("job_id", "reason"),
    "schedule_*": _about("title", "id"),
    "send_message": _about("message"),
}
"""By a pattern for the tool's name. The first that matches is used."""
