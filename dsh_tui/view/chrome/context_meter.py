"""How full the model's context is, and with what."""

from rich.style import Style

from dsh_tui.document.document import Session
from dsh_tui.view.kit.palette import Palette
from dsh_tui.view.kit.text.spans import Span

WARNING_SHARE = 0.6
ERROR_SHARE = 0.8


def share_of(session: Session) -> float:
    return (
        min(1.0, max(0.0, session.context_used / session.context_window)) if session.context_window else 0.0
    )


def level_style(session: Session, palette: Palette, calm: Style) -> Style:
    share = share_of(session)
    if share >= ERROR_SHARE:
        return palette.error
    return palette.warning if share >= WARNING_SHARE else calm


def parts_of(session: Session, palette: Palette) -> list[tuple[str, int, Span]]:
    """Each part's message key, tokens and glyph. The glyphs tell them apart without colour."""
    counts = session.statistics
    # DSH's estimate of the messages dates from the last turn's end. The total is fresher, and measured.
    rest = session.context_used - counts.system_tokens - counts.tool_tokens
    return [
        ("context_page.system", counts.system_tokens, ("█", level_style(session, palette, palette.muted))),
        ("context_page.tools", counts.tool_tokens, ("▓", level_style(session, palette, palette.code))),
        (
            "context_page.messages",
            rest if rest > 0 else counts.message_tokens,
            ("▒", level_style(session, palette, palette.accent)),
        ),
    ]


def meter(session: Session, palette: Palette, cells: int) -> list[Span]:
    parts = parts_of(session, palette)
    spans = []
    drawn = 0
    counted = 0
    total = sum(tokens for _, tokens, _ in parts) or 1
    for _, tokens, (glyph, style) in parts:
        counted += tokens
        end = round(share_of(session) * cells * counted / total)
        spans.append((glyph * (end - drawn), style))
        drawn = end
    return [*spans, ("░" * (cells - drawn), palette.border)]
