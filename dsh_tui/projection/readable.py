"""Text that was written for the model, as a person would want to read it."""

import json
import re
from collections.abc import Collection, Iterator

from dsh_tui.projection.card_model import Note, Output, Phrase, Section, Text

_DEEPEST = 20
_ID = re.compile(
    r"""(\b(?:subagent|agent|job|goal ref|current is))\ """
    r""""?(?:(?:[a-z]+-)?[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[a-z]+-[0-9a-f]{16})\b"?""",
    re.IGNORECASE,
)
_TAG_LINE = re.compile(r"^(?:</?[a-z][\w-]*(?: [^<>\n]*)?>|<(path|type)>.*</\1>)$\n?", re.MULTILINE)
_SANDBOX = re.compile(r"\[sandbox: (?:file access denied|escalation available).*\]")
_DENIED = re.compile(r"\[sandbox: file access denied under (read-only|workspace-write) mode\]")


def outline(value: object, without: Collection[str] = (), depth: int = 0) -> Iterator[str]:
    """JSON as indented lines, `without` the fields of some names."""
    if depth > _DEEPEST:
        yield "…"
    elif value and isinstance(value, dict):
        for name in (name for name in value if name not in without):
            lines = list(outline(value[name], without, depth + 1))
            if len(lines) == 1 and not (value[name] and isinstance(value[name], dict | list)):
                yield f"{name}: {lines[0]}"
            else:
                yield from (f"{name}:", *(f"  {line}" for line in lines))
    elif value and isinstance(value, list):
        for inner in value:
            for place, line in enumerate(outline(inner, without, depth + 1)):
                yield f"  {line}" if place else f"- {line}"
    elif value and isinstance(value, str):
        yield from value.split("\n")
    else:
        yield json.dumps(value)


def without_json(text: str, without: Collection[str] = ()) -> str:
    if text.lstrip()[:1] not in ("{", "[", '"'):
        return text
    try:
        # A number stays as it was written.
        return "\n".join(outline(json.loads(text, parse_float=str), without))
    except (ValueError, RecursionError):
        return text


def without_ids(text: str) -> str:
    """Those of jobs, goals and subagents, in the sentence of DSH's that a text starts with."""
    first, newline, rest = text.partition("\n")
    return _ID.sub(r"\1", first) + newline + rest


def without_tags(text: str) -> str:
    """Those on lines of their own, in which DSH wraps what it hands to the model."""
    return _TAG_LINE.sub("", text).strip("\n")


def without_sandbox_notes(text: str) -> str:
    """DSH puts them at the end."""
    for _note in range(2):
        rest, _, last = text.rstrip("\n").rpartition("\n")
        if _SANDBOX.fullmatch(last):
            text = rest
    return text


def sandbox_note(text: str) -> tuple[Note, ...]:
    found = _DENIED.search(text)
    return (Note(Phrase(f"sandbox_denied.{found[1]}")),) if found else ()


def readable(output: str, without: Collection[str] = ()) -> tuple[Section, ...]:
    """Of a tool whose result has no shape that we know."""
    text = without_json(output, without).rstrip("\n")
    return (Output(text),) if text else ()


def failure(output: str) -> tuple[Section, ...]:
    text = without_sandbox_notes(output.strip().removeprefix("Error: "))
    said = (Text(without_json(text).strip()),) if text.strip() else ()
    return (*said, *sandbox_note(output))
