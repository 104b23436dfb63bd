"""The first row of a tool card: what was done, to what, and how it went."""

from rich.style import Style

from dsh_tui.document.entries import NOT_APPROVED, Child, ChildReport, Ending, Progress, ToolEntry
from dsh_tui.projection.card_model import Phrase, Subject, ToolCard
from dsh_tui.projection.cards import card_for
from dsh_tui.sanitize import one_line
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.kit.formats import duration
from dsh_tui.view.kit.palette import BOLD, PLAIN
from dsh_tui.view.kit.text.links import link_style, path_span
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.spans import (
    Span,
    Spans,
    brief,
    cells,
    end_of,
    joined,
    shortened,
    text_of,
    width_of,
)
from dsh_tui.view.transcript.diff import change_counts
from dsh_tui.view.transcript.surroundings import Surroundings

NOTABLE_MILLISECONDS = 2000
"""A shorter duration is not worth reading."""
_NARROWEST_SUBJECT = 8
_LONGEST_ACTIVITY = 40


def verb_for(tool_name: str, context: RenderContext, *, is_done: bool) -> str:
    """A tool that the catalogs do not know goes by its own name."""
    own = one_line(tool_name, 60) or context.words("tool.unnamed")
    return context.words.get(f"{'did' if is_done else 'doing'}.{tool_name}", own)


def doing_text(tool: ToolEntry, context: RenderContext, workspace: str) -> str:
    """Such as "Reading retry.py", for a line that tells what is going on."""
    card = card_for(tool)
    if card.description.strip():
        return one_line(card.description)
    verb = one_line(card.name, 60) or verb_for(tool.name, context, is_done=False)
    return f"{verb} {text_of(_subject(card, context, workspace))}".strip()


def head_row(
    tool: ToolEntry,
    card: ToolCard,
    context: RenderContext,
    around: Surroundings,
    margin: Spans,
    width: int,
    *,
    expanded: bool,
) -> Row:
    palette = context.palette
    mark = _mark(tool, card, context, around)
    lead = _lead(tool, card, context)
    fact = [(f"  {say(card.fact, context)}", palette.muted)] if card.fact else []
    aside = _state(tool, card, context, around)
    room = width - width_of([*margin, mark, *fact, *aside]) - (1 if aside else 0)
    subject = _subject(card, context, around.workspace)
    if expanded and card.caption:
        subject = [(one_line(card.caption), palette.muted)]
    elif card.description.strip():
        # The card that asks for approval has the command. Otherwise no description may crowd it out.
        command = "" if _awaits_approval(tool) else text_of(subject)
        subject = [(f" {command}", palette.muted)]
        lead = shortened(lead, max(room // 2, room - cells(command) - 2, _NARROWEST_SUBJECT))
    lead = shortened(lead, max(room, _NARROWEST_SUBJECT))
    room = max(room - width_of(lead) - 1, _NARROWEST_SUBJECT)
    if card.kind is Subject.PATH and width_of(subject) > room:
        # A file's name says more than the folders before it.
        subject = [(end_of(subject[0][0], room), subject[0][1])]
    gap = [(" ", PLAIN)] if text_of(subject).strip() else []
    return Row([*lead, *gap, *shortened(subject if gap else [], room), *fact], [*margin, mark], aside)


def say(phrase: Phrase, context: RenderContext) -> str:
    return one_line(context.words(phrase.key, **phrase.values))


def child_state(child: Child, context: RenderContext, around: Surroundings) -> list[Span]:
    words = context.words
    report = around.reports.get(child.session_id) or ChildReport()
    calls = [(words("tool.calls", count=report.calls), context.palette.muted)] if report.calls else []
    if child.session_id not in around.working:
        return joined([calls, [_child_ending(child, report, context)]], (" · ", context.palette.muted))
    doing = words("tool.child_working")
    if report.latest and not context.in_words:
        doing = brief(doing_text(report.latest, context, around.workspace), _LONGEST_ACTIVITY)
    return joined([calls, [(doing, context.palette.accent)]], (" · ", context.palette.muted))


def _child_ending(child: Child, report: ChildReport, context: RenderContext) -> tuple[str, Style]:
    palette = context.palette
    if report.outcome and report.outcome.ending in (Ending.INTERRUPTED, Ending.CRASHED):
        return context.words("tool.stopped"), palette.muted
    if report.outcome or child.outcome not in ("", "completed"):
        return f"✗ {context.words('tool.failed')}", palette.error
    return context.words("tool.child_finished"), palette.muted


def _awaits_approval(tool: ToolEntry) -> bool:
    return tool.state is Progress.RUNNING and not tool.started


def _mark(tool: ToolEntry, card: ToolCard, context: RenderContext, around: Surroundings) -> Span:
    palette = context.palette
    if card.trouble:
        return "● ", palette.error
    if _awaits_approval(tool):
        return "? ", palette.warning
    if tool.state is Progress.RUNNING or any(child.session_id in around.working for child in tool.children):
        return "○ ", palette.accent
    return "■ " if tool.state is Progress.STOPPED else "● ", palette.muted


def _lead(tool: ToolEntry, card: ToolCard, context: RenderContext) -> list[Span]:
    verb = verb_for(tool.name, context, is_done=tool.state is Progress.DONE)
    lead = [(one_line(card.description) or one_line(card.name, 60) or verb, BOLD)]
    if card.host:
        return [(f"[{one_line(card.host, 40)}]", context.palette.accent + BOLD), (" ", PLAIN), *lead]
    return lead


def _subject(card: ToolCard, context: RenderContext, workspace: str) -> Spans:
    match card.kind:
        case Subject.PATH:
            return [path_span(card.subject, workspace)]
        case Subject.URL:
            return [(one_line(card.subject), link_style(card.subject, context.palette))]
        case Subject.COMMAND:
            return [(one_line(card.subject[:300].strip().replace("\n", " ⏎ "), 400), PLAIN)]
    return [(one_line(card.subject), PLAIN)]


def _state(tool: ToolEntry, card: ToolCard, context: RenderContext, around: Surroundings) -> list[Span]:
    palette = context.palette
    words = context.words
    if tool.children and tool.name != "workflow" and not card.trouble:
        return child_state(tool.children[0], context, around)
    parts: list[Spans] = []
    if tool.state is Progress.STOPPED:
        key = "tool.not_run" if tool.error_code == NOT_APPROVED else "tool.stopped"
        parts.append([(words(key), palette.muted)])
    if card.trouble:
        parts.append([(f"✗ {say(card.trouble, context)}", palette.error)])
    elif context.in_words and tool.state is Progress.DONE and card.description and not card.fact:
        parts.append([(words("spoken.done"), PLAIN)])
    if card.changes and tool.state is Progress.DONE:
        parts.append(change_counts(*card.changes, palette))
    ended = context.now() * 1000 if tool.state is Progress.RUNNING else tool.finished
    if tool.started and ended - tool.started >= NOTABLE_MILLISECONDS:
        parts.append([(duration(ended - tool.started, precise=False), palette.muted)])
    return joined(parts, (" · ", palette.muted))
