"""A tool call as a body: one line when all went well, open when it did not."""

from dsh_tui.document.entries import Progress, ToolEntry
from dsh_tui.foreign import one_line
from dsh_tui.projection.cards import card_for
from dsh_tui.view.formats import duration
from dsh_tui.view.look import MARGIN, Look
from dsh_tui.view.palette import BOLD, PLAIN
from dsh_tui.view.text.body import Body, Stack, fixed, indented
from dsh_tui.view.text.listings import output, prose
from dsh_tui.view.text.rows import Row
from dsh_tui.view.text.spans import Span, joined

_GLIMPSE_LINES = 6
_GLIMPSE_CHARACTERS = 400


def tool_body(tool: ToolEntry, look: Look, *, expanded: bool) -> Body:
    palette, card = look.palette, card_for(tool)
    margin = [*MARGIN, *MARGIN] if tool.nested else list(MARGIN)
    mark = {
        Progress.RUNNING: ("○ ", palette.accent),
        Progress.DONE: ("● ", palette.muted),
        Progress.FAILED: ("● ", palette.error),
        Progress.STOPPED: ("○ ", palette.muted),
    }[tool.state]
    name = one_line(tool.name) or look.words("tool.unnamed")
    head = fixed(
        Row(
            [(name, BOLD), ("  ", PLAIN), (one_line(card.subject), palette.muted)],
            [*margin, mark],
            _state(tool, look),
        )
    )
    gutter, lines = [*margin, ("  │ ", palette.border)], card.output.split("\n") if card.output else []
    if expanded:
        arguments = [prose(card.arguments, palette.muted)] if card.arguments else []
        return Stack(head, indented(Stack(*arguments, output(lines)), gutter))
    if tool.state is not Progress.FAILED:
        return head
    glimpse = [line[:_GLIMPSE_CHARACTERS] for line in lines[:_GLIMPSE_LINES]]
    hidden = len(lines) - len(glimpse)
    more = [fixed(Row([(look.words("entry.more_lines", count=hidden), palette.muted)]))] if hidden else []
    return Stack(head, indented(Stack(output(glimpse), *more), gutter))


def _state(tool: ToolEntry, look: Look) -> list[Span]:
    palette = look.palette
    if tool.state is Progress.RUNNING:
        elapsed = look.now() * 1000 - tool.started
        return [(duration(elapsed, precise=False), palette.muted)] if tool.started and elapsed >= 1000 else []
    badge = {
        Progress.FAILED: [(f"✗ {look.words('tool.failed')}", palette.error)],
        Progress.STOPPED: [(look.words("tool.stopped"), palette.muted)],
    }.get(tool.state, [])
    took = tool.finished - tool.started if tool.started else 0
    return joined([badge, [(duration(took), palette.muted)] if took >= 100 else []], (" · ", palette.muted))
