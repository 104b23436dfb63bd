"""Runs of styled text: measuring, cutting and wrapping them, in terminal cells."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

from rich.cells import cell_len, get_character_cell_size, split_graphemes
from rich.style import Style

from dsh_tui.sanitize import TAB_WIDTH, one_line

Span: TypeAlias = tuple[str, Style]
Spans: TypeAlias = Sequence[Span]

# A tab in code is drawn as spaces. The first is an en space, so that copying can restore the tab.
TAB_MARK = "\u2002"
TAB = TAB_MARK + " " * (TAB_WIDTH - 1)
_NEVER_STARTS_A_ROW = "，。、；：！？）》」』】”’"


def cells(text: str) -> int:
    return len(text) if text.isascii() else cell_len(text)


def padded(text: str, width: int) -> str:
    return text + " " * (width - cells(text))


def text_of(spans: Spans) -> str:
    return "".join(text for text, _ in spans)


def width_of(spans: Spans) -> int:
    return sum(cells(text) for text, _ in spans)


def fitting(text: str, width: int, start: int = 0) -> int:
    """How many characters from `start` fit in `width` cells, without splitting a glyph."""
    if text[start : start + width + 1].isascii():
        return max(0, min(width, len(text) - start))
    count = used = 0
    for _, end, size in split_graphemes(text[start : start + 4 * width + 8])[0]:
        if (used := used + size) > width:
            break
        count = end
    return count


def cut(spans: Spans, start: int, end: int) -> list[Span]:
    """The characters from `start` to `end`."""
    found = []
    at = 0
    for text, style in spans:
        if at >= end:
            break
        if piece := text[max(start - at, 0) : end - at]:
            found.append((piece, style))
        at += len(text)
    return found


def styled(spans: Spans, style: Style) -> list[Span]:
    """Laid under the spans' own styles."""
    return [(text, style + own) for text, own in spans]


def marked(spans: Spans, start: int, end: int, style: Style) -> list[Span]:
    """Laid over the characters from `start` to `end`."""
    inside = [(text, own + style) for text, own in cut(spans, start, end)]
    return [*cut(spans, 0, start), *inside, *cut(spans, end, len(text_of(spans)))]


def shortened(spans: Spans, width: int) -> list[Span]:
    """At most `width` cells, with an ellipsis for what is left out."""
    if width_of(spans) <= width:
        return list(spans)
    if width < 1:
        return []
    kept = cut(spans, 0, fitting(text_of(spans), width - 1))
    return [*kept, ("…", (kept or spans)[-1][1])]


def end_of(text: str, width: int) -> str:
    """As much of its end as fits."""
    if cells(text) <= width:
        return text
    return "…" + text[len(text) - fitting(text[::-1], max(1, width - 1)) :]


def brief(text: str, width: int) -> str:
    """Foreign text as one line of at most `width` cells."""
    return text_of(shortened([(one_line(text), Style.null())], width))


def joined(parts: Sequence[Spans], separator: Span) -> list[Span]:
    """The parts that are not empty, with the separator between them."""
    found: list[Span] = []
    for part in filter(width_of, parts):
        found += [separator, *part] if found else part
    return found


def wrap(spans: Spans, width: int, *, at_words: bool = True) -> Iterator[tuple[list[Span], str]]:
    """Each row, with what stood between it and the one before: a line break, a space or nothing."""
    text = text_of(spans)
    width = max(width, 1)
    start = 0
    for line in text.split("\n"):
        at = 0
        joint = "\n"
        while True:
            end = at + max(fitting(line, width, at), 1)
            if end >= len(line):
                yield cut(spans, start + at, start + len(line)), joint
                break
            end = _word_end(line, at, end) if at_words else end
            yield cut(spans, start + at, start + end), joint
            joint = " " if at_words and line[end] == " " else ""
            at = end + len(joint)
        start += len(line) + 1


def _word_end(line: str, start: int, limit: int) -> int:
    """The last place to break: at a space, or beside a wide character, as CJK text has no spaces."""
    space = line.rfind(" ", start + 1, limit + 1)
    if not line[max(space, start) : limit + 1].isascii():
        for at in range(limit, max(space, start), -1):
            wide = 2 in (get_character_cell_size(line[at]), get_character_cell_size(line[at - 1]))
            whole = get_character_cell_size(line[at]) > 0 and line[at - 1] != "\u200d"
            if wide and whole and line[at] not in _NEVER_STARTS_A_ROW:
                return at
    return space if space > start and line[start:space].strip() else limit
