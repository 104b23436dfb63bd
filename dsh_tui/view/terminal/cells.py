"""An emulator's cells as rows."""

import itertools
import re
from collections.abc import Mapping
from functools import lru_cache
from types import MappingProxyType

from rich.color import Color
from rich.style import Style

from dsh_tui.terminal import pens
from dsh_tui.terminal.lines import TAIL, Kept, Line, text_of
from dsh_tui.view.kit.text.links import linking
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.spans import Span, cells, marked

_ATTRIBUTES = (pens.BOLD, pens.DIM, pens.ITALIC, pens.UNDERLINE, pens.REVERSE, pens.CONCEAL, pens.STRIKE)
_ADDRESS = re.compile(r"https?://[!#-&(-;=?-~]+")


def _colour(number: int) -> Color | None:
    if number & pens.TRUE_COLOUR:
        return Color.from_rgb(number >> 16 & 255, number >> 8 & 255, number & 255)
    return Color.from_ansi(number - 1) if number else None


@lru_cache(maxsize=4096)
def _style(pen: int) -> Style:
    ink, paper = map(_colour, pens.colours_of(pen))
    bold, dim, italic, underline, reverse, conceal, strike = (bool(pen & one) or None for one in _ATTRIBUTES)
    return Style(
        color=ink,
        bgcolor=paper,
        bold=bold,
        dim=dim,
        italic=italic,
        underline=underline,
        reverse=reverse,
        conceal=conceal,
        strike=strike,
    )


def row_of(line: Line | Kept, joint: str, links: Mapping[int, str] = MappingProxyType({})) -> Row:
    spans: list[Span] = []
    start = 0
    for pen, run in itertools.groupby(line.pens):
        part = line.cells[start : (start := start + len(list(run)))]
        if cells(text := text_of(part)) != len(part):
            # Rich measures a few characters otherwise, and one would shift the rest of the row.
            widths = (2 if following == TAIL else 1 for following in (*part[1:], ""))
            text = "".join(
                _as_wide(cell, width) for cell, width in zip(part, widths, strict=True) if cell != TAIL
            )
        address = links.get(pen >> pens.LINK)
        spans.append((text, _style(pen) + linking(address) if address else _style(pen)))
    if spans and not line.wrapped and not line.pens[-1]:
        spans[-1] = spans[-1][0].rstrip(" "), spans[-1][1]
    return Row(spans, joint=joint)


def with_addresses(row: Row, text: str, start: int) -> Row:
    """As links, whole even where they wrap. The row has the part of the `text` from `start` on."""
    for found in _ADDRESS.finditer(text) if "://" in text else ():
        address = found[0].rstrip(".,;:!?)]")
        if (end := found.start() + len(address) - start) > 0:
            row.body = marked(row.body, max(0, found.start() - start), end, linking(address))
    return row


def _as_wide(cell: str, width: int) -> str:
    return cell + " " * (width - cells(cell)) if cells(cell) <= width else "?" * width
