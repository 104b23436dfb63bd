"""A whole session as a file: Markdown to read, or its log as JSON."""

import json
import re
from collections.abc import Callable, Sequence

from dsh_tui.document.document import Session
from dsh_tui.document.entries import (
    ApprovalEntry,
    AssistantEntry,
    CompactionEntry,
    Entry,
    NoticeEntry,
    ToolEntry,
    UserEntry,
)
from dsh_tui.projection.fold import replay
from dsh_tui.projection.search import text_of
from dsh_tui.projection.wire import Frame
from dsh_tui.sanitize import clean, fenced, one_line

FORMAT_VERSION = 1


def as_json(session: Session, frames: Sequence[Frame]) -> str:
    about = {
        "id": session.id,
        "title": session.title,
        "directory": session.root,
        "parent": session.parent or None,
    }
    exported = {"version": FORMAT_VERSION, "session": about, "events": [frame["event"] for frame in frames]}
    # JSON leaves these controls as they are, and a terminal that the file is printed on would obey them.
    text = json.dumps(exported, ensure_ascii=False, indent=1)
    return re.sub("[\x7f-\x9f\ud800-\udfff]", lambda char: f"\\u{ord(char[0]):04x}", text) + "\n"


def as_markdown(session: Session, frames: Sequence[Frame], words: Callable[..., str]) -> str:
    parts = [
        f"# {one_line(session.title) or words('session.untitled')}",
        f"`{session.id}` · `{session.root}`",
    ]
    speaker = ""
    for entry in replay(frames).entries:
        if blocks := [block for block in _blocks(entry, words) if block.strip()]:
            if isinstance(entry, UserEntry):
                now = "export.user"
            elif isinstance(entry, NoticeEntry):
                now = speaker
            else:
                now = "export.agent"
            if now != speaker or isinstance(entry, UserEntry):
                speaker = now
                parts.append(f"## {words(now)}")
            parts += blocks
    return clean("\n\n".join(parts)) + "\n"


def _blocks(entry: Entry, words: Callable[..., str]) -> list[str]:
    match entry:
        case UserEntry():
            return [entry.text, *(f"▣ {one_line(one.name)}" for one in entry.attachments)]
        case ToolEntry():
            return [f"**{one_line(entry.name)}**", fenced(text_of(entry))]
        case ApprovalEntry():
            return [_quoted(f"{words(f'verdict.{entry.verdict}')} · {entry.reason}".removesuffix(" · "))]
        case CompactionEntry():
            return [_quoted(words(f"compaction.{entry.state}", tokens=entry.tokens, cause=entry.error))]
        case AssistantEntry() | NoticeEntry():
            said = (
                [_quoted(entry.thinking), entry.text]
                if isinstance(entry, AssistantEntry)
                else [_quoted(entry.text)]
            )
            ended = entry.outcome
            return [
                *said,
                _quoted(words(f"ending.{ended.ending}", cause=ended.message or ended.code) if ended else ""),
            ]
    return []


def _quoted(text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in text.strip().splitlines())
