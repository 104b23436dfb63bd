"""Text that was written for the model, as a person would want to read it."""

import re
from collections.abc import Iterator

from dsh_tui.projection.card_model import Note, Output, Phrase, Section, Text
from dsh_tui.projection.wire import Node

_DEEPEST = 20
_ID = re.compile(
    r"""\ ?"?\b(?:(?:[a-z]+-)?[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[a-z]+-[0-9a-f]{16})\b(?![/\\])"?"""
)
_TAG_LINE = re.compile(r"^(?:</?[a-z][\w-]*(?: [^<>\n]*)?>|<(path|type)>.*</\1>)$\n?", re.MULTILINE)
_SANDBOX = re.compile(r"^\[sandbox: .*\]$\n?", re.MULTILINE)
_DENIED = re.compile(r"\[sandbox: file access denied under (read-only|workspace-write) mode\]")


def outline(value: object, depth: int = 0) -> Iterator[str]:
    """JSON as indented lines, without what is empty."""
    if depth > _DEEPEST:
        yield "…"
    elif isinstance(value, dict):
        for name, inner in value.items():
            lines = list(outline(inner, depth + 1))
            if len(lines) == 1 and not isinstance(inner, dict):
                yield f"{name}: {lines[0].removeprefix('- ')}"
            elif lines:
                yield from (f"{name}:", *(f"  {line}" for line in lines))
    elif isinstance(value, list):
        for inner in value:
            for place, line in enumerate(outline(inner, depth + 1)):
                yield f"  {line}" if place else f"- {line}"
    elif isinstance(value, bool):
        yield str(value).lower()
    elif value is not None and value != "":
        yield from str(value).split("\n")


def without_json(text: str) -> str:
    is_json = text.lstrip()[:1] in ("{", "[", '"') and (value := Node.parse(text).raw) is not None
    return "\n".join(outline(value)) if is_json else text


def without_ids(text: str) -> str:
    """DSH's own, of jobs, goals and subagents. One that names a folder stays."""
    return _ID.sub("", text)


def without_tags(text: str) -> str:
    """Those on lines of their own, in which DSH wraps what it hands to the model."""
    return _TAG_LINE.sub("", text).strip("\n")


def without_sandbox_notes(text: str) -> str:
    return _SANDBOX.sub("", text).rstrip("\n") if "[sandbox: " in text else text


def sandbox_note(text: str) -> tuple[Note, ...]:
    found = _DENIED.search(text)
    return (Note(Phrase(f"sandbox_denied.{found[1]}")),) if found else ()


def readable(output: str) -> tuple[Section, ...]:
    """Of a tool whose result has no shape that we know."""
    text = without_json(output).rstrip("\n")
    return (Output(text),) if text else ()


def failure(output: str) -> tuple[Section, ...]:
    text = without_sandbox_notes(output.strip().removeprefix("Error: "))
    said = (Text(without_ids(without_json(text)).strip()),) if text.strip() else ()
    return (*said, *sandbox_note(output))
