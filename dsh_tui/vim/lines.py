"""The lines of a text, by offset. A line's end is the offset of its line break."""

import re

_BLANKS = re.compile(r"[ \t]*")


def line_start(text: str, at: int) -> int:
    return text.rfind("\n", 0, at) + 1


def line_end(text: str, at: int) -> int:
    return len(text) if (end := text.find("\n", at)) < 0 else end


def after_blanks(text: str, at: int) -> int:
    found = _BLANKS.match(text, at)
    return found.end() if found else at


def on_a_character(text: str, at: int) -> int:
    """In normal mode the cursor is never behind a line's last."""
    at = min(at, len(text))
    return max(line_start(text, at), min(at, line_end(text, at) - 1))


def first_non_blank(text: str, at: int) -> int:
    return on_a_character(text, after_blanks(text, line_start(text, at)))


def is_in_indent(text: str, at: int) -> bool:
    return at <= after_blanks(text, line_start(text, at))


def line_below(text: str, at: int, count: int) -> int | None:
    """The start of the line so far down, or up, or of the last there is. None if there is none at all."""
    start = first = line_start(text, at)
    for _ in range(abs(count)):
        if start == 0 if count < 0 else line_end(text, start) == len(text):
            break
        start = line_start(text, start - 1) if count < 0 else line_end(text, start) + 1
    return None if count and start == first else start
