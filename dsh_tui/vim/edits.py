"""What each change does to a text, and where it leaves the cursor."""

from collections.abc import Callable
from typing import NamedTuple

from dsh_tui.vim.lines import after_blanks, first_non_blank, line_end, line_start
from dsh_tui.vim.objects import Span

SHIFT = 2
CASES: dict[str, Callable[[str], str]] = {"g~": str.swapcase, "gu": str.lower, "gU": str.upper}


class Buffer(NamedTuple):
    text: str
    cursor: int


class Register(NamedTuple):
    text: str = ""
    is_lines: bool = False


def spliced(text: str, span: Span, new: str) -> str:
    return text[: span.start] + new + text[span.end :]


def whole_lines(text: str, first: int, last: int) -> Span:
    return Span(line_start(text, first), line_end(text, last), is_lines=True)


def delete(text: str, span: Span) -> Buffer:
    if not span.is_lines:
        return Buffer(spliced(text, span, ""), span.start)
    is_last = span.end == len(text)
    left = text[: max(0, span.start - 1)] if is_last else text[: span.start] + text[span.end + 1 :]
    return Buffer(left, first_non_blank(left, min(span.start, len(left))))


def shift(text: str, span: Span, steps: int) -> Buffer:
    def shifted(line: str) -> str:
        body = line.lstrip(" \t")
        indent = len(line[: len(line) - len(body)].expandtabs())
        return " " * max(0, indent + steps * SHIFT) + body if line else line

    span = whole_lines(text, span.start, span.end if span.is_lines else max(span.start, span.end - 1))
    text = spliced(text, span, "\n".join(map(shifted, text[span.start : span.end].split("\n"))))
    return Buffer(text, first_non_blank(text, span.start))


def join(text: str, at: int, count: int) -> Buffer:
    """`count` line breaks give way to a space each."""
    for _ in range(count):
        if (end := line_end(text, at)) == len(text):
            break
        rest = after_blanks(text, end + 1)
        needs_space = (
            end > line_start(text, at) and text[end - 1] not in " \t" and text[rest : rest + 1] not in "\n)"
        )
        text = text[:end] + (" " if needs_space else "") + text[rest:]
        at = end
    return Buffer(text, at)


def put(text: str, at: int, register: Register, count: int, *, is_after: bool) -> Buffer:
    if register.is_lines:
        lines = "\n".join([register.text] * count)
        place = line_end(text, at) if is_after else line_start(text, at)
        text = spliced(text, Span(place, place), f"\n{lines}" if is_after else f"{lines}\n")
        return Buffer(text, first_non_blank(text, place + 1 if is_after else place))
    place = min(at + 1, line_end(text, at)) if is_after else at
    new = register.text * count
    return Buffer(spliced(text, Span(place, place), new), place if "\n" in new else place + len(new) - 1)


def open_for_insert(text: str, at: int, key: str) -> Buffer:
    start = line_start(text, at)
    end = line_end(text, at)
    if key == "o":
        return Buffer(spliced(text, Span(end, end), "\n"), end + 1)
    if key == "O":
        return Buffer(spliced(text, Span(start, start), "\n"), start)
    return Buffer(text, {"i": at, "a": min(at + 1, end), "I": after_blanks(text, start), "A": end}[key])
