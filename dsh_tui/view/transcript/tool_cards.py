"""A tool call as a body: its head, and as much of its result as the level of detail asks for."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from dsh_tui.document.entries import Attachment, Child, Progress, ToolEntry, UnfinishedCall
from dsh_tui.projection.card_model import DIFF_ROWS, ChangedFile, Output, Section
from dsh_tui.projection.cards import card_for
from dsh_tui.projection.diff import Diff, abridged, with_less_context
from dsh_tui.projection.edits import found_changed, how_changed
from dsh_tui.projection.tools import deciding_rules
from dsh_tui.projection.unfinished import so_far
from dsh_tui.sanitize import clean, one_line
from dsh_tui.view.kit.context import MARGIN, RenderContext
from dsh_tui.view.kit.formats import byte_size
from dsh_tui.view.kit.markdown.body import Markdown
from dsh_tui.view.kit.palette import BOLD, PLAIN
from dsh_tui.view.kit.text.body import Body, Stack, fixed, glimpse, indented, single
from dsh_tui.view.kit.text.links import path_span
from dsh_tui.view.kit.text.listings import prose
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.spans import Span, width_of
from dsh_tui.view.transcript.sections import section_body
from dsh_tui.view.transcript.summary import file_row
from dsh_tui.view.transcript.surroundings import Surroundings
from dsh_tui.view.transcript.tool_heads import child_state, head_row, verb_for

GLIMPSE_ROWS = 6
_ANSWER_ROWS = 2
_CLOSED_FILES = 3
_CLOSED_CONTEXT = 1
_EMPTY_LINE = re.compile(r"^[-=_ ]*\n", re.MULTILINE)
"""Or one that is only a rule."""
_BLANK_LINES = re.compile(r"\n\n+")
OFFER_BLOCK = 2
"""Of an open card in the transcript: after the gap above it, and its head."""


def more_lines(count: int, context: RenderContext) -> Row:
    return Row(gutter=[(context.words("entry.more_lines", count=count), context.palette.muted)], copied=False)


def attachment_spans(attachment: Attachment, context: RenderContext) -> list[Span]:
    shape = f"{attachment.width}×{attachment.height} · " if attachment.width else ""
    mark = "▣" if attachment.image_id else "⧉"
    return [
        (f"{mark} {one_line(attachment.name)}", PLAIN),
        (f"  {shape}{byte_size(attachment.size)}", context.palette.muted),
    ]


def tool_body(tool: ToolEntry, context: RenderContext, around: Surroundings, *, expanded: bool) -> Body:
    card = card_for(tool)
    palette = context.palette
    margin = [*MARGIN, *MARGIN] if tool.nested else list(MARGIN)
    head = single(lambda width: [head_row(tool, card, context, around, margin, width, expanded=expanded)])

    def bodies(sections: Sequence[Section]) -> Body:
        return Stack(*(section_body(section, context, around.workspace) for section in sections))

    parts = []
    if expanded and card.offer:
        parts.append(fixed(Row([(f"↗ {context.words(card.offer.label)}", palette.accent)], copied=False)))
    if rows := [Row(attachment_spans(image, context)) for image in tool.images]:
        parts.append(fixed(*rows))
    if expanded:
        parts.append(bodies(card.given))
    parts += [_child_body(tool, child, context, around, expanded=expanded) for child in tool.children]
    parts.append(bodies(card.glance))
    is_printing = tool.state is Progress.RUNNING and bool(tool.output)
    if expanded:
        parts.append(bodies(card.result))
    elif card.trouble or is_printing:
        parts.append(_peek(bodies(_trimmed(card.result)), GLIMPSE_ROWS, context, tail=card.tail))
    elif card.peek_rows and card.result and context.detail != "compact":
        parts.append(_peek(bodies(_trimmed(card.result)), card.peek_rows, context, tail=card.tail))
    effect, rules = deciding_rules(tool)
    if rules and effect != "ask":
        said = context.words(f"ruled.{effect}", rule=", ".join(rules))
        parts.append(prose(one_line(said), palette.muted))
    parts.append(_changed_files(tool, context, around.workspace, expanded=expanded))
    # Numbered lines are set off well enough by their numbers.
    edge = "  " if card.changes and not (card.trouble or card.host) else "  │ "
    return Stack(head, indented(Stack(*parts), [*margin, (edge, palette.border)]))


def unfinished_body(call: UnfinishedCall, context: RenderContext, workspace: str, *, is_last: bool) -> Body:
    """The last one of a reply is the one that grows."""
    palette = context.palette
    written = so_far(call)
    subject = path_span(written.subject, workspace) if written.is_path else (one_line(written.subject), PLAIN)
    count = context.words("tool.line_count", count=written.line_count) if written.line_count > 1 else ""
    head = Row(
        [(verb_for(call.name, context, is_done=False), BOLD), (" ", PLAIN), subject],
        [*MARGIN, ("○ ", palette.accent)],
        [(count, palette.muted)],
    )
    if not (is_last and count) or context.detail == "compact":
        return fixed(head)
    lines = written.last_lines[-GLIMPSE_ROWS:]
    edge = [*MARGIN, ("  │ ", palette.border)]
    return fixed(head, *(Row([(clean(line).expandtabs(4), palette.muted)], edge) for line in lines))


def _changed_files(tool: ToolEntry, context: RenderContext, workspace: str, *, expanded: bool) -> Body:
    files, count = found_changed(tool)
    if not files or (context.detail == "compact" and not expanded):
        return Stack()
    if count > _CLOSED_FILES and not expanded:
        files = files[: _CLOSED_FILES - 1]
    muted = context.palette.muted

    def draw(width: int) -> list[Row]:
        rows = []
        for file, how in zip(files, how_changed(tool), strict=False):
            lead = [(f"{context.words(f'file_was.{how}')} ", muted)]
            row = file_row(file, context, workspace, width - width_of(lead) - 1)
            rows.append(
                Row([*row.body, ("  ", muted), *(row.aside if file.added or file.removed else ())], lead)
            )
        if more := count - len(files):
            rows.append(Row([(context.words("tool.more_changed", count=more), muted)], copied=False))
        return rows

    return single(draw)


def _trimmed(sections: Sequence[Section]) -> list[Section]:
    """For the few rows of a closed card."""

    def trim(section: Section) -> Section:
        match section:
            case Diff():
                return abridged(with_less_context(section, _CLOSED_CONTEXT), DIFF_ROWS)
            case ChangedFile(diff=diff):
                return replace(section, diff=with_less_context(diff, _CLOSED_CONTEXT))
            case Output(text=text):
                return replace(section, text=_EMPTY_LINE.sub("", text).rstrip("\n") or text)
        return section

    return list(map(trim, sections))


def _peek(result: Body, height: int, context: RenderContext, *, tail: bool = False) -> Body:
    """What is left out of a command's output is counted at the edge, which saves a row for each."""
    shown = glimpse(result, height, partial(more_lines, context=context), tail=tail)

    def draw(width: int) -> Sequence[Row]:
        rows = shown.rows(0, width)
        if not tail or len(rows) <= height:
            return rows
        more, first, *rest = rows
        fits = width_of([*first.gutter, *first.body, *more.gutter]) < width
        return [replace(first, aside=more.gutter), *rest] if fits else rows

    return single(draw)


def _child_body(
    tool: ToolEntry, child: Child, context: RenderContext, around: Surroundings, *, expanded: bool
) -> Body:
    if tool.name == "workflow":
        return fixed(Row([(one_line(child.label), PLAIN)], aside=child_state(child, context, around)))
    report = around.reports.get(child.session_id)
    if report is None or child.session_id in around.working:
        return Stack()
    if report.outcome and report.outcome.message:
        return prose(report.outcome.message)
    if expanded and report.answer:
        return Stack(fixed(Row()), Markdown.of(report.answer, context))
    return start_of_answer(report.answer, context)


def start_of_answer(answer: str, context: RenderContext) -> Body:
    if not answer or context.detail == "compact":
        return Stack()
    return _peek(Markdown.of(_BLANK_LINES.sub("\n", answer), context), _ANSWER_ROWS, context)
