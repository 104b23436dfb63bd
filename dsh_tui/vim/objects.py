"""Text objects, such as `iw` and `a(`."""

import re
from typing import NamedTuple

from dsh_tui.vim.lines import after_blanks, is_in_indent, line_end, line_start
from dsh_tui.vim.motions import BIG_WORD, WORD, unmatched

_BRACKETS = {
    key: pair for keys, pair in (("()b", "()"), ("[]", "[]"), ("{}B", "{}"), ("<>", "<>")) for key in keys
}
_QUOTES = "\"'`"


class Span(NamedTuple):
    start: int
    end: int
    is_lines: bool = False
    """It then runs from a line's start to a line's end."""


def select(text: str, at: int, name: str, count: int) -> Span | None:
    is_around = name[0] == "a"
    if name[1] in "wW":
        return _words(text, at, BIG_WORD if name[1] == "W" else WORD, count, is_around=is_around)
    if name[1] == "p":
        found = re.finditer(r"(?:[^\n]*\S[^\n]*\n)+|(?:[ \t]*\n)+", f"{text}\n")
        span = _counted(
            f"{text}\n",
            at,
            [Span(*one.span()) for one in found],
            count,
            is_around=is_around,
            takes_first=True,
        )
        return span and Span(span.start, span.end - 1, is_lines=True)
    if name[1] in _QUOTES:
        return _quoted(text, at, name[1], is_around=is_around)
    return (
        _bracketed(text, at, _BRACKETS[name[1]], count, is_around=is_around) if name[1] in _BRACKETS else None
    )


def _words(text: str, at: int, word: str, count: int, *, is_around: bool) -> Span | None:
    start = line_start(text, at)
    end = line_end(text, at)
    if is_around and after_blanks(text, at) == end:
        # From the blanks at a line's end, it reaches to the next word or empty line.
        found = re.compile(rf"(?m)\s*?(?:{word}|\n$)").match(text, at)
        return Span(start + len(text[start:at].rstrip()), found.end()) if found else None
    if start == end:
        return Span(at, at)
    parts = [Span(*found.span()) for found in re.compile(rf"[ \t]+|{word}").finditer(text, start, end)]
    return _counted(text, at, parts, count, is_around=is_around)


def _counted(
    text: str, at: int, parts: list[Span], count: int, *, is_around: bool, takes_first: bool = False
) -> Span | None:
    """Of words or paragraphs, and the blanks between. `takes_first` blanks are no indentation to keep."""

    def is_blank(index: int) -> bool:
        return index < len(parts) and text[parts[index].start : parts[index].end].isspace()

    first = end = next((index for index, part in enumerate(parts) if part.start <= at < part.end), len(parts))
    starts_blank = is_blank(first)
    for _ in range(count):
        had_blank = is_around and is_blank(end)
        end += 2 if had_blank else 1
        if is_around and not had_blank and is_blank(end):
            end += 1
    if end > len(parts):
        return None
    lacks_blank = is_around and not starts_blank and not is_blank(end - 1)
    if lacks_blank and first > (0 if takes_first else 1) and is_blank(first - 1):
        first -= 1
    return Span(parts[first].start, parts[end - 1].end)


def _quoted(text: str, at: int, quote: str, *, is_around: bool) -> Span | None:
    found = re.compile(rf"\\.|{quote}").finditer(text, line_start(text, at), line_end(text, at))
    marks = [one.start() for one in found if one[0] == quote]
    before = sum(mark < at for mark in marks)
    first = before - before % 2 if at in marks else max(0, before - 1)
    if first + 1 >= len(marks):
        return None
    start = marks[first]
    end = marks[first + 1] + 1
    if not is_around:
        return Span(start + 1, end - 1)
    if (after := after_blanks(text, end)) > end:
        return Span(start, after)
    return Span(len(text[:start].rstrip(" \t")), end)


def _bracketed(text: str, at: int, pair: str, count: int, *, is_around: bool) -> Span | None:
    opening = pair[0]
    closing = pair[1]
    start: int | None = at + 1 if text[at : at + 1] == opening else at
    # Outside any, it is the next one.
    step = -1 if unmatched(text, start or 0, opening, closing, -1) is not None else 1
    for _ in range(count):
        start = None if start is None else unmatched(text, start, opening, closing, step)
    if start is None or (end := unmatched(text, start, closing, opening, 1)) is None:
        return None
    if is_around:
        return Span(start, end + 1)
    starts_below = text[start + 1] == "\n"
    start += 2 if starts_below else 1
    if is_in_indent(text, end) and line_start(text, end) > start:
        return Span(start, line_start(text, end) - 1, is_lines=starts_below)
    return Span(start, max(start, end))
