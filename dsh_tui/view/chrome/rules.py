"""The lines above and below the composer. Their colour tells how much a message may set off."""

from rich.style import Style

from dsh_tui.document.document import Session
from dsh_tui.view.kit.palette import Palette
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.spans import Spans, shortened, width_of


def risk_style(permission: str, palette: Palette, usual: Style) -> Style:
    return {"danger-full-access": palette.error, "read-only": palette.success}.get(permission, usual)


def rule(session: Session, palette: Palette, width: int, label: Spans = ()) -> Row:
    """Plan mode does not lower the permission, so full access keeps its colour."""
    style = risk_style(session.permission, palette, palette.border)
    if session.planning and style is not palette.error:
        style = palette.accent
    if not label:
        return Row([("─" * width, style)])
    start = [("─ ", style), *shortened(label, max(1, width - 6)), (" ", style)]
    return Row([*start, ("─" * (width - width_of(start)), style)])
