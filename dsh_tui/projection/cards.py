"""The table of tool cards. A builder returns None when the call is not in the shape that it knows."""

import re
from collections.abc import Callable
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import TypeAlias

from dsh_tui.document.entries import Entry, Progress, ToolEntry
from dsh_tui.projection import agent_cards, fleet_cards
from dsh_tui.projection.card_model import (
    DIFF_ROWS,
    NEW_FILE_ROWS,
    OUTPUT_ROWS,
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
from dsh_tui.projection.diff import Change
from dsh_tui.projection.edits import created_text, diff_of, line_count
from dsh_tui.projection.preview import SHELLS
from dsh_tui.projection.readable import (
    failure,
    readable,
    sandbox_note,
    without_ids,
    without_json,
    without_tags,
)
from dsh_tui.projection.shell_results import ShellResult, advice_on, shell_result, streams_of
from dsh_tui.projection.wire import Node
from dsh_tui.sanitize import with_controls_shown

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
_HOW_IT_ENDED = re.compile(r"\n?\[\w+ has ended: [^\n]*\]\Z")
_NAMES_IDS = re.compile(r"job_\w+|\w+_goal|send_message|interrupt_agent")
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
    if tool.state is Progress.STOPPED and tool.error_code:
        # DSH has written its result, for the model.
        return replace(card, result=output_of(replace(tool, output=tool.printed)), fact=None, trouble=None)
    if tool.state is Progress.FAILED:
        return replace(
            card,
            result=failure(without_ids(tool.output) if _NAMES_IDS.fullmatch(tool.name) else tool.output),
            trouble=Phrase("tool.conflict" if _CONFLICT.match(tool.output) else "tool.failed"),
            fact=None,
            changes=None,
            tail=False,
        )
    return card


def offer_of(entry: Entry) -> Offer | None:
    """Only the fleet's cards have one, so no other is built to find out."""
    return card_for(entry).offer if isinstance(entry, ToolEntry) and entry.name.startswith("orca_") else None


def first_telling_argument(arguments: Node) -> str:
    named = (arguments[name].text for name in _SUBJECTS)
    return next(filter(None, [*named, *(Node(one).text for one in arguments.fields.values())]), "")


def _generic(tool: ToolEntry, arguments: Node) -> ToolCard:
    subject = first_telling_argument(arguments)
    described = without_json(tool.arguments) if arguments.raw != {} else ""
    given = (Text(described, muted=True),) if described else ()
    return ToolCard(subject, given=given, result=readable(tool.output))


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
    else:
        result += sandbox_note(ended.text)
    return ToolCard(
        command,
        Subject.COMMAND,
        Phrase("tool.background") if ended.in_background else None,
        description=arguments["description"].text,
        caption=" ",
        given=(Source(command, SHELLS[tool.name], is_command=True),),
        result=tuple(result),
        peek_rows=OUTPUT_ROWS,
        trouble=ended.trouble,
        tail=True,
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
        result=() if tool.images or meta["path"] else readable(without_tags(tool.output)),
    )


def _read(tool: ToolEntry, arguments: Node, meta: Node) -> ToolCard:
    card = _on_path(tool, arguments, meta)
    first = meta["offset"].number
    if meta["totalLines"].raw == 0:
        return replace(card, fact=Phrase("tool.empty"))
    if not isinstance(text := meta["lines"].raw, str) or first < 1:
        return replace(card, result=readable(without_tags(tool.output)))
    last = first + text.count("\n")
    total = meta["totalLines"].number
    fact = Phrase(
        "tool.lines_of" if last - first + 1 < total else "tool.lines",
        {"first": first, "last": last, "total": total},
    )
    return replace(card, fact=fact, result=(Source(text, card.subject, first),))


def _change(tool: ToolEntry, arguments: Node, meta: Node) -> ToolCard:
    card = _on_path(tool, arguments, meta)
    if not all(isinstance(hunk["newText"].raw, str) for hunk in meta["diffs"]):
        return replace(card, result=readable(without_tags(tool.output)))
    if meta["unchanged"] or not meta["path"].text:
        return replace(card, fact=Phrase("tool.unchanged")) if meta["path"] else card
    content = created_text(arguments, meta)
    if content is None and not meta["diffs"]:
        return replace(card, fact=Phrase("tool.not_compared"))
    if content is None:
        diff = diff_of(card.subject, arguments, meta)
        changes = (diff.count(Change.ADDED), diff.count(Change.REMOVED))
        return replace(card, changes=changes, result=(diff,), peek_rows=DIFF_ROWS)
    card = replace(card, changes=(line_count(content), 0))
    text = with_controls_shown(content.replace("\r\n", "\n").removesuffix("\n"))
    source = (Source(text, card.subject, 1),) if content else ()
    return replace(card, fact=Phrase("tool.new_file"), result=source, peek_rows=NEW_FILE_ROWS)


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


def _mcp(tool: ToolEntry, arguments: Node, _: Node) -> ToolCard:
    return replace(_generic(tool, arguments), name=tool.name.removeprefix("mcp__").replace("__", " › ", 1))


def _present(tool: ToolEntry, arguments: Node, _: Node) -> ToolCard | None:
    if not (paths := tool.presented or tuple(file["path"].text for file in arguments["files"])):
        return None
    more = _count("tool.more_files", len(paths) - 1) if paths[1:] else None
    return ToolCard(paths[0], Subject.PATH, more, result=(Paths(paths),))


def _schedule(tool: ToolEntry, arguments: Node, _: Node) -> ToolCard:
    return ToolCard(arguments["title"].text, result=readable(tool.output, without=("id",)))


def _directory(tool: ToolEntry, arguments: Node, _: Node) -> ToolCard:
    return ToolCard(arguments["cd"].text or tool.output.strip(), Subject.PATH)


def _terminal(tool: ToolEntry, arguments: Node, meta: Node) -> ToolCard:
    """The terminal's id, then what the call types, runs or waits for."""
    command = arguments["command"].text
    code = meta["code"].number
    typed = [
        arguments["data"].text.replace("\n", "⏎").replace("\r", "⏎"),
        *(f"‹{key.text}›" for key in arguments["keys"]),
    ]
    parts = [arguments["sid"].text or meta["sid"].text, command, arguments["pattern"].text, *typed]
    is_run = tool.name == "tty_run"
    printed = _HOW_IT_ENDED.sub("", tool.output) if is_run and not meta["running"] else tool.output
    card = replace(_generic(tool, arguments), result=output_of(replace(tool, output=printed)))
    if is_run:
        card = replace(card, peek_rows=OUTPUT_ROWS)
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
        if tool.name in ("sftp_copy", "sftp_sync")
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
    "subagent*": agent_cards.subagent,
    "workflow": agent_cards.script,
    "run_code": agent_cards.script,
    "tty_books": _remote,
    "tty_*": _terminal,
    "sftp_*": _remote,
    "tunnel_*": _remote,
    "orca_run": fleet_cards.run,
    "orca_launch": fleet_cards.launch,
    "orca_stop": fleet_cards.stop,
    "orca_status": fleet_cards.status,
    "orca_read": fleet_cards.read,
    "orca_grep": fleet_cards.grep,
    "orca_patch": fleet_cards.patch,
    "orca_rollback": fleet_cards.patch,
    "orca_*": fleet_cards.look_up,
    "mcp__*": _mcp,
    "present": _present,
    "ask_user_question": agent_cards.questions,
    "exit_plan_mode": agent_cards.plan,
    "todo_write": agent_cards.todos,
    "skill": agent_cards.skill,
    "*_goal": agent_cards.goal,
    "job_output": agent_cards.job_output,
    "job_list": agent_cards.listing,
    "list_agents": agent_cards.listing,
    "job_kill": agent_cards.message,
    "interrupt_agent": agent_cards.message,
    "send_message": agent_cards.message,
    "schedule_*": _schedule,
    "working_directory": _directory,
}
"""By a pattern for the tool's name. The first that matches is used."""
