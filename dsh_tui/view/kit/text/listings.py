"""Bodies for the kinds of foreign text: prose, a command's output and code."""

from collections.abc import Sequence

from rich.ansi import AnsiDecoder
from rich.style import Style

from dsh_tui.sanitize import TAB_WIDTH, clean, output_line
from dsh_tui.view.kit.palette import PLAIN, Palette
from dsh_tui.view.kit.text.body import LONGEST_BLOCK, Body, by_line
from dsh_tui.view.kit.text.highlight import Highlighted
from dsh_tui.view.kit.text.rows import Row, paragraph
from dsh_tui.view.kit.text.spans import TAB, Span, Spans

FEWEST_DIGITS = 3
"""Of a column of line numbers, so that most listings line up with each other."""
_TERMINAL_TAB = 8


def prose(text: str, style: Style = PLAIN, gutter: Spans = ()) -> Body:
    """Text as it was written, wrapped at words. The gutter is on the first row only."""
    blank = [(" " * len(part), PLAIN) for part, _ in gutter]
    return by_line(
        clean(text).split("\n"),
        lambda line, number, width: paragraph(
            [(line.expandtabs(TAB_WIDTH), style)], width, blank if number else gutter
        ),
    )


def output_spans(line: str, style: Style = PLAIN) -> list[Span]:
    """One line of a command's output, with its colours."""
    line = output_line(line)
    if "\x1b" not in line:
        return [(line.expandtabs(_TERMINAL_TAB), style)]
    text = AnsiDecoder().decode_line(line)
    text.expand_tabs(_TERMINAL_TAB)
    spans = []
    at = 0
    for span in text.spans:
        own = span.style if isinstance(span.style, Style) else PLAIN
        # Blinking and concealed text are tricks, not colours.
        shown = Style(
            color=own.color, bgcolor=own.bgcolor, bold=own.bold, dim=own.dim, underline=own.underline
        )
        spans += [(text.plain[at : span.start], style), (text.plain[span.start : span.end], style + shown)]
        at = span.end
    return [*spans, (text.plain[at:], style)]


def output(lines: Sequence[str], style: Style = PLAIN) -> Body:
    last_overwrites = [line.rstrip("\r").rpartition("\r")[2] if "\r" in line else line for line in lines]
    return by_line(
        last_overwrites, lambda line, _, width: paragraph(output_spans(line, style), width, at_words=False)
    )


def code(text: str, language: str, palette: Palette, gutter: Spans = (), first_number: int = 0) -> Body:
    """The gutter is on the first row only. With a `first_number`, lines are numbered instead."""
    lines = clean(text).split("\n")
    digits = max(FEWEST_DIGITS, len(str(first_number + len(lines) - 1)))
    highlighted = Highlighted(language, palette, lines)
    blank = [(" " * len(part), PLAIN) for part, _ in gutter]

    def draw(piece: str, number: int, width: int) -> list[Row]:
        whole = len(lines[number]) <= LONGEST_BLOCK
        spans = highlighted[number] if whole else [(piece.replace("\t", TAB), PLAIN)]
        label = blank if number else gutter
        if first_number:
            label = [(f"{first_number + number:>{digits}} ", palette.muted)]
        return paragraph(spans, width, label, at_words=False)

    return by_line(lines, draw)
