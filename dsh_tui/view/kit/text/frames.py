"""A line drawn around rows."""

from collections.abc import Sequence

from rich.style import Style

from dsh_tui.view.kit.palette import PLAIN
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.spans import Span, cells

ROUND = "╭╮╰╯"
SQUARE = "┌┐└┘"


def framed(
    rows: Sequence[Row], width: int, corners: str, style: Style, *, left: int = 0, label: Span = ("", PLAIN)
) -> list[Row]:
    """`width` includes the line, and `label` stands in its lower right corner."""
    margin = [(" " * left, PLAIN)]
    inner = max(0, width - 2)
    side = ("│", style)
    corner = f" {label[0]} " if label[0] and cells(label[0]) + 3 <= inner else ""
    return [
        Row([(corners[0] + "─" * inner + corners[1], style)], margin),
        *(Row([side, *row.spans(inner), side], margin, on_click=row.on_click) for row in rows),
        Row(
            [(corners[2] + "─" * (inner - cells(corner)), style), (corner, label[1]), (corners[3], style)],
            margin,
        ),
    ]
