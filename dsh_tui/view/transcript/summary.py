"""The line that sums a turn up, and the figures behind it."""

from collections.abc import Sequence

from dsh_tui.document.entries import FileChange, Tally
from dsh_tui.view.kit.context import MARGIN, RenderContext
from dsh_tui.view.kit.formats import clock, duration, sparkline
from dsh_tui.view.kit.text.body import Body, single
from dsh_tui.view.kit.text.links import path_span
from dsh_tui.view.kit.text.rows import Row, paragraph
from dsh_tui.view.kit.text.spans import Span, Spans, end_of, joined, width_of
from dsh_tui.view.transcript.diff import change_counts

REVIEW_COMMAND = "/diff"
_SHORTEST_RATED_MS = 100


def files_spans(files: Sequence[FileChange], context: RenderContext) -> list[Span]:
    """Such as "2 files +5 −1"."""
    counts = change_counts(
        sum(one.added for one in files), sum(one.removed for one in files), context.palette
    )
    return [(f"{context.words('tool.files', count=len(files))} ", context.palette.muted), *counts]


def file_row(file: FileChange, context: RenderContext, workspace: str, width: int) -> Row:
    counts = change_counts(file.added, file.removed, context.palette)
    path, style = path_span(file.path, workspace)
    room = max(2, width - width_of(counts) - 1)
    return Row([(end_of(path, room), style)], aside=counts)


def summary_body(tally: Tally, context: RenderContext, workspace: str, *, expanded: bool) -> Body:
    """It is one block, whether open or not."""
    palette = context.palette
    between = (" · ", palette.muted)
    took = tally.finished - tally.started
    when = duration(max(took, 1000), precise=False) if tally.started else clock(tally.finished, context.now())
    if context.in_words:
        when = context.words("spoken.turn_done", time=when)
    parts: list[Spans] = [[(when, palette.muted)]]
    if tally.cost:
        parts.append([(tally.cost.text(context.words("cost.unknown")), palette.muted)])
    if tally.files:
        parts += [files_spans(tally.files, context), [(REVIEW_COMMAND, palette.accent)]]

    def draw(width: int) -> list[Row]:
        rows = paragraph(joined(parts, between), width, MARGIN)
        if expanded:
            edge = [*MARGIN, ("│ ", palette.border)]
            rows += paragraph([(_figures(tally, context), palette.muted)], width, edge, hanging=edge)
            for file in tally.files:
                row = file_row(file, context, workspace, width - width_of(edge) - 1)
                rows.append(Row([*row.body, ("  ", palette.muted), *row.aside], edge))
        for row in rows:
            row.copied = False
        return [Row(copied=False), *rows] if context.detail != "compact" else rows

    return single(draw)


def _figures(tally: Tally, context: RenderContext) -> str:
    words = context.words
    figures = [clock(tally.finished, context.now())]
    if tally.first_token_ms:
        figures.append(words("entry.first_token", time=duration(tally.first_token_ms)))
    if tally.writing_ms >= _SHORTEST_RATED_MS:
        rate = round(tally.tokens * 1000 / tally.writing_ms)
        figures.append(f"{words('status.speed', rate=rate)} {sparkline(tally.pace)}".strip())
    return " · ".join(figures)
