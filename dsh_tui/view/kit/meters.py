"""A share of something, as a bar and as a colour."""

from rich.style import Style

from dsh_tui.view.kit.palette import PLAIN, Palette
from dsh_tui.view.kit.text.spans import Span

_HIGH = 0.8
_FULL = 0.95
_BAR_CELLS = 10


def load_style(share: float, palette: Palette) -> Style:
    if share >= _FULL:
        return palette.error
    return palette.warning if share >= _HIGH else PLAIN


def share_bar(share: float, cells: int, palette: Palette) -> list[Span]:
    full = round(min(1.0, max(0.0, share)) * cells)
    return [("█" * full, palette.accent), ("░" * (cells - full), palette.border)]


def meter_spans(share: float | None, details: str, palette: Palette) -> list[Span]:
    figure = "    –" if share is None else f"{share:5.0%}"
    return [*share_bar(share or 0, _BAR_CELLS, palette), (figure, PLAIN), (f"  {details}", palette.muted)]
