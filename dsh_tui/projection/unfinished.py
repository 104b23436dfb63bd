"""Reading a tool call whose arguments the model has only begun to write."""

import re
from dataclasses import dataclass
from functools import lru_cache

from dsh_tui.document.entries import UnfinishedCall
from dsh_tui.projection.wire import Node

_TAIL = 2000
_SUBJECT = re.compile(r'"(file_path|path|description|pattern|url)"\s*:\s*("(?:[^"\\]|\\.){1,500}")')
_TEXT_STARTS = re.compile(r'"(?:content|new_string|patch|code|script|plan|prompt|command)"\s*:\s*"')
_WHOLE_CHARACTERS = re.compile(r'(?:[^"\\]|\\[^u]|\\u[0-9a-fA-F]{4})*')


@dataclass(frozen=True, slots=True)
class SoFar:
    subject: str = ""
    is_path: bool = False
    last_lines: tuple[str, ...] = ()
    """Of the long text in it, such as a file's content."""
    line_count: int = 0


@lru_cache(maxsize=4)
def so_far(call: UnfinishedCall) -> SoFar:
    """Only the end of the text is decoded."""
    arguments = call.arguments
    named = _SUBJECT.search(arguments)
    subject = Node.parse(named[2]).text if named else ""
    is_path = named is not None and named[1].endswith("path")
    if (text := _TEXT_STARTS.search(arguments)) is None:
        return SoFar(subject, is_path)
    # Spelled like this, each backslash starts an escape, and the first quote is the text's end.
    written = arguments[text.end() :].replace("\\\\", "\\u005c").replace('\\"', "\\u0022").partition('"')[0]
    start = max(0, len(written) - _TAIL)
    if start:
        start = max(written.rfind("\\", start - 6, start), start - 6)
    whole = _WHOLE_CHARACTERS.match(written, start)
    lines = Node.parse(f'"{whole[0] if whole else ""}"').text.removesuffix("\n").split("\n")
    return SoFar(subject, is_path, tuple(lines), written.removesuffix("\\n").count("\\n") + 1)
