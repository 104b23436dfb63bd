"""The model's thinking: a title with its clock, and while it goes on, its newest lines."""

from dsh_tui.document.entries import AssistantEntry
from dsh_tui.sanitize import clean
from dsh_tui.view.kit.context import MARGIN, RenderContext
from dsh_tui.view.kit.effects import faded
from dsh_tui.view.kit.formats import duration
from dsh_tui.view.kit.palette import ITALIC, PLAIN
from dsh_tui.view.kit.text.body import Body, single
from dsh_tui.view.kit.text.rows import Row, paragraph
from dsh_tui.view.kit.text.spans import styled

_FADES = (0.0, 0.3, 0.55)
"""Of the newest row, and of those before it."""
_STRETCH = 2000
"""Wrapping starts at a multiple of this, so that the rows stand still while the text grows."""


def is_thinking(reply: AssistantEntry) -> bool:
    return reply.streaming and bool(reply.thinking) and not reply.timing.thinking_ended


def thinking_title(reply: AssistantEntry, context: RenderContext) -> str:
    timing = reply.timing
    if not is_thinking(reply):
        took = max(timing.thinking_ended - timing.first_token, 1000)
        return context.words("entry.thought", time=duration(took, precise=False))
    elapsed = context.now() * 1000 - timing.first_token
    title = context.words("entry.thinking")
    return f"{title} {duration(elapsed, precise=False)}" if elapsed >= 1000 else title


def newest_thoughts(thinking: str, context: RenderContext) -> Body:
    """The older a row, the fainter."""
    start = max(0, len(thinking) // _STRETCH - 1) * _STRETCH
    lines = [line for line in clean(thinking[start:]).expandtabs(1).split("\n") if line.strip()]
    edge = [*MARGIN, ("  │ ", context.palette.border)]

    def draw(width: int) -> list[Row]:
        width = min(width, context.prose_width)
        rows = [
            row
            for line in lines[-len(_FADES) :]
            for row in paragraph([(line, PLAIN)], width, edge, hanging=edge)
        ]
        rows = rows[-len(_FADES) :]
        for row, fade in zip(reversed(rows), _FADES, strict=False):
            row.body = styled(row.body, faded(context.palette, fade) + ITALIC)
        return rows

    return single(draw)
