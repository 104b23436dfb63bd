"""A tool call as a body: one line when all went well, open when it did not."""

from rich.style import Style

from dsh_tui.document.entries import NOT_APPROVED, Attachment, Child, Progress, ToolEntry
from dsh_tui.projection.card_model import Phrase, Subject, ToolCard
from dsh_tui.projection.cards import card_for
from dsh_tui.sanitize import one_line
from dsh_tui.view.kit.context import MARGIN, RenderContext, Surroundings
from dsh_tui.view.kit.formats import byte_size, duration
from dsh_tui.view.kit.palette import BOLD, PLAIN
from dsh_tui.view.kit.text.body import Body, Stack, fixed, glimpse, indented, single
from dsh_tui.view.kit.text.highlight import Highlighted
from dsh_tui.view.kit.text.links import link_style, path_span
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.spans import Span, Spans, joined, shortened, width_of
from dsh_tui.view.transcript.diff import change_counts
from dsh_tui.view.transcript.sections import section_body

GLIMPSE_ROWS = 6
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
    margin = [*MARGIN, *MARGIN] if tool.nested else list(MARGIN)
    head = single(lambda width: [_head(tool, card, context, around, margin, width, expanded)])
    rows = [Row(attachment_spans(image, context)) for image in tool.images]
    rows += [_child(child, context, around) for child in tool.children if tool.name == "workflow"]
    parts = [fixed(*rows)] if rows else []
    if expanded and card.offer:
        parts.insert(
            0, fixed(Row([(f"↗ {context.words(card.offer.label)}", context.palette.accent)], copied=False))
        )
    parts += [section_body(section, context, around.workspace) for section in card.glance]
    if expanded:
        parts += [section_body(section, context, around.workspace) for section in (*card.given, *card.result)]
    elif card.trouble or (tool.state is Progress.RUNNING and card.result and tool.output):
        result = Stack(*(section_body(section, context, around.workspace) for section in card.result))
        parts.append(glimpse(result, GLIMPSE_ROWS, lambda count: more_lines(count, context), tail=card.tail))
    return Stack(head, indented(Stack(*parts), [*margin, ("  │ ", context.palette.border)]))


def _say(phrase: Phrase, context: RenderContext) -> str:
    return one_line(context.words(phrase.key, **phrase.values))


def _head(
    tool: ToolEntry,
    card: ToolCard,
    context: RenderContext,
    around: Surroundings,
    margin: Spans,
    width: int,
    expanded: bool,
) -> Row:
    palette = context.palette
    busy = tool.state is Progress.RUNNING or any(
        child.session_id in around.working for child in tool.children
    )
    hollow = busy or tool.state is Progress.STOPPED
    calm = palette.accent if busy else palette.muted
    mark = "○ " if hollow else "● ", palette.error if card.trouble else calm
    name = [(one_line(card.name or tool.name, 60) or context.words("tool.unnamed"), BOLD), ("  ", PLAIN)]
    if card.host:
        name[:0] = [(f"[{one_line(card.host, 40)}]", palette.accent + BOLD), (" ", PLAIN)]
    fact = [(f"  {_say(card.fact, context)}", palette.muted)] if card.fact else []
    aside = _state(tool, card, context, around)
    subject = _subject(card, context, around.workspace, expanded)
    room = width - width_of([*margin, mark, *name, *fact, *aside])
    if card.kind is Subject.COMMAND and not expanded:
        # The description gets what room the command leaves.
        caption = f"  {one_line(card.caption)}"
        subject = [*subject, (caption, palette.muted)] if width_of(subject) + 14 < room else subject
    elif card.kind is Subject.PATH and width_of(subject) > room > 8:
        # A file's name says more than the folders before it.
        subject = [(f"…{subject[0][0][1 - room :]}", subject[0][1])]
    return Row([*name, *shortened(subject, max(room, 8)), *fact], [*margin, mark], aside)


def _subject(card: ToolCard, context: RenderContext, workspace: str, expanded: bool) -> Spans:
    if expanded and card.caption:
        return [(one_line(card.caption), context.palette.muted)]
    match card.kind:
        case Subject.PATH:
            return [path_span(card.subject, workspace)]
        case Subject.URL:
            return [(one_line(card.subject), link_style(card.subject, context.palette))]
        case Subject.COMMAND:
            return Highlighted(
                "bash", context.palette, [one_line(card.subject[:300].strip().replace("\n", " ⏎ "), 400)]
            )[0]
    return [(one_line(card.subject), PLAIN)]


def _child_state(child: Child, context: RenderContext, around: Surroundings) -> tuple[str, Style]:
    if child.session_id in around.working:
        return context.words("tool.child_working"), context.palette.accent
    if child.outcome in ("", "completed"):
        return context.words("tool.child_finished"), context.palette.muted
    return one_line(child.outcome), context.palette.error


def _child(child: Child, context: RenderContext, around: Surroundings) -> Row:
    return Row([(one_line(child.label), PLAIN)], aside=[_child_state(child, context, around)])


def _state(tool: ToolEntry, card: ToolCard, context: RenderContext, around: Surroundings) -> list[Span]:
    palette = context.palette
    if tool.state is Progress.RUNNING:
        elapsed = context.now() * 1000 - tool.started
        return [(duration(elapsed, precise=False), palette.muted)] if tool.started and elapsed >= 1000 else []
    if tool.children and tool.name != "workflow" and not card.trouble:
        return [_child_state(tool.children[0], context, around)]
    took = tool.finished - tool.started if tool.started else 0
    parts = [
        [
            (
                context.words("tool.not_run" if tool.error_code == NOT_APPROVED else "tool.stopped"),
                palette.muted,
            )
        ]
        if tool.state is Progress.STOPPED
        else [],
        [(f"✗ {_say(card.trouble, context)}", palette.error)] if card.trouble else [],
        change_counts(*card.changes, palette) if card.changes and tool.state is Progress.DONE else [],
        [(duration(took), palette.muted)] if took >= 100 else [],
    ]
    return joined(parts, (" · ", palette.muted))
