"""The cards of the fleet's tools."""

import re
from dataclasses import replace

from dsh_tui.document.entries import Progress, ToolEntry
from dsh_tui.projection.card_model import (
    DIFF_ROWS,
    OUTPUT_ROWS,
    FileMatches,
    Meters,
    Note,
    Offer,
    Output,
    Phrase,
    Section,
    Source,
    Subject,
    Text,
    ToolCard,
    output_of,
)
from dsh_tui.projection.patch import changed_file
from dsh_tui.projection.wire import Node

_NUMBERED = re.compile(r"^\d+\t", re.MULTILINE)
_GPU_LINE = re.compile(r"^GPU \d+: .*\n?", re.MULTILINE)
_PATCHED_FILE = re.compile(r"^\*\*\* \w+ File: *(.*)", re.MULTILINE)
_PATCH_STATES = ("applied", "dry_run", "already_applied", "rolled_back", "already_rolled_back")
_JOBS_AT_A_GLANCE = 5
_JOB_STATES = ("running", "succeeded", "failed", "stopped", "unknown", "queued", "timed_out", "cancelled")
_HIT = re.compile(r"(\d+)[:-](.*)")


def _command(arguments: Node) -> ToolCard:
    command = arguments["command"].text
    given = (Source(command, "bash", is_command=True),)
    return ToolCard(command, Subject.COMMAND, caption=arguments["workdir"].text or " ", given=given)


def run(tool: ToolEntry, arguments: Node, meta: Node) -> ToolCard:
    lines = tool.output.split("\n")[:-1]
    code = meta["exit_code"].number
    cut = lines.index("[stderr]") if "[stderr]" in lines else len(lines)
    streams = Output("\n".join(lines[:cut])), Output("\n".join(lines[cut + 1 :]), stderr=True)
    ending = Phrase("tool.timed_out") if meta["timed_out"] else Phrase("tool.exit", {"how": code})
    is_bad = bool(code or meta["timed_out"])
    return replace(
        _command(arguments),
        result=tuple(stream for stream in streams if stream.text),
        fact=ending if meta and not is_bad else None,
        peek_rows=OUTPUT_ROWS,
        trouble=ending if is_bad else None,
        tail=True,
    )


def launch(tool: ToolEntry, arguments: Node, meta: Node) -> ToolCard:
    job_id = meta["job"]["id"].text
    return replace(
        _command(arguments),
        fact=Phrase("tool.as_job", {"name": arguments["session"].text}),
        result=output_of(tool),
        offer=Offer("tool.show_in_fleet", job_id=job_id) if job_id else None,
    )


def stop(tool: ToolEntry, arguments: Node, meta: Node) -> ToolCard:
    state = meta["job"]["state"].text
    fact = Phrase(f"job_state.{state}") if state in _JOB_STATES else None
    if meta["job"]["killed"]:
        fact = Phrase("tool.killed_at_last")
    return ToolCard(arguments["session"].text, fact=fact, result=output_of(tool))


def _gpu(gpu: Node) -> tuple[str, float | None, str]:
    number, name, busy, memory, heat, *_ = *gpu, *[Node(None)] * 5
    used, total, *_ = *(one.number / 2**30 for one in memory), 0, 0
    details = (f"{used:.1f}G/{total:.1f}G" if total else "", f"{heat.number}°C" if heat else "", name.text)
    share = busy.raw if isinstance(busy.raw, int | float) and 0 <= busy.raw <= 1 else None
    return f"GPU {number.text}", share, " · ".join(filter(None, details))


def status(tool: ToolEntry, arguments: Node, meta: Node) -> ToolCard:
    running = sum(job["state"].text == "running" for job in meta["jobs"])
    is_cut = meta["truncated"] and running == len(list(meta["jobs"]))
    fact = (
        Phrase("tool.jobs_running", {"number": f"{running}+" if is_cut else str(running)}) if meta else None
    )
    card = ToolCard(arguments["session"].text or arguments["workdir"].text, fact=fact, result=output_of(tool))
    jobs = [f"{job['session'].text} ({job['state'].text})" for job in meta["jobs"]][:_JOBS_AT_A_GLANCE]
    gpus = tuple(map(_gpu, meta["gpus"]))
    glance: tuple[Section, ...] = (Meters(gpus),) if gpus else ()
    glance += (Text(", ".join(jobs), muted=True),) if jobs else ()
    if isinstance(meta["low_disk"].raw, int):
        glance += (Note(Phrase("fleet.disk_low", {"free": f"{meta['low_disk'].number / 2**30:.1f}G"})),)
    return replace(
        card, glance=glance, result=(Output(_GPU_LINE.sub("", tool.output)),) if tool.output else ()
    )


def read(tool: ToolEntry, arguments: Node, meta: Node) -> ToolCard:
    path = arguments["path"].text
    first = meta["first"].number
    count = meta["count"].number
    if first < 1 or count < 1:
        return ToolCard(path, result=output_of(tool))
    text = _NUMBERED.sub("", "\n".join(tool.output.split("\n")[:count]))
    lines = {"first": first, "last": first + count - 1}
    total = meta["total_lines"].number
    fact = Phrase("tool.lines_of", {**lines, "total": total}) if total else Phrase("tool.lines", lines)
    return ToolCard(path, fact=fact, result=(Source(text, path, first),))


def grep(tool: ToolEntry, arguments: Node, meta: Node) -> ToolCard:
    card = look_up(tool, arguments, meta)
    pattern = arguments["pattern"].text
    if arguments["fixed_string"]:
        pattern = re.escape(pattern)
    files: list[tuple[str, list[tuple[int, str]]]] = []
    rest: list[Section] = []
    for line in tool.output.split("\n") if meta["matches"].number else ():
        if line.startswith("/"):
            files.append((line, []))
        elif files and (hit := _HIT.fullmatch(line)):
            files[-1][1].append((int(hit[1]), hit[2]))
        else:
            rest.append(Text(line, muted=True))
    matches = [FileMatches(path, pattern, tuple(lines)) for path, lines in files]
    return replace(card, result=(*matches, *rest)) if files else card


def look_up(tool: ToolEntry, arguments: Node, meta: Node) -> ToolCard:
    """For a listing and the grants."""
    subject = "  ".join(
        filter(None, (arguments[name].text for name in ("action", "pattern", "path", "workdir")))
    )
    counted = next((name for name in ("matches", "entries", "grants") if name in meta.fields), "")
    key = "tool.cut_short" if meta["truncated"] else f"tool.{counted}"
    return ToolCard(
        subject,
        fact=Phrase(key, {"count": meta[counted].number}) if counted else None,
        result=output_of(tool),
    )


def patch(tool: ToolEntry, arguments: Node, meta: Node) -> ToolCard:
    """For a rollback too."""
    state = meta["state"].text
    files = tuple(map(changed_file, meta["files"]))
    text = arguments["patch"].text
    subject = ", ".join(_PATCHED_FILE.findall(text)[:20]) or arguments["patch_id"].text
    if tool.state is not Progress.DONE or state not in _PATCH_STATES:
        return ToolCard(subject, given=(Source(text, "a.diff"),) if text else (), result=output_of(tool))
    about = {"id": meta["patch_id"].text, "host": meta["host"].text}
    offer = Offer("tool.copy_rollback", Phrase("fleet.rollback_instruction", about))
    return ToolCard(
        subject,
        fact=Phrase(f"patch_state.{state}"),
        caption=f"{arguments['workdir'].text} {about['id']}".strip(),
        glance=tuple(Text(f"⚠ {note.text}", muted=True) for note in meta["notes"]),
        result=files,
        peek_rows=DIFF_ROWS,
        changes=(sum(one.added for one in files), sum(one.removed for one in files)) if text else None,
        offer=offer if state in ("applied", "already_applied") else None,
    )
