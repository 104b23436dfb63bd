"""Drawing the instruction files with their budget, and the head of one that is being edited."""

from functools import partial

from rich.style import Style

from dsh_tui.config.paths import home_relative
from dsh_tui.control.features.instructions.draft import DraftPage
from dsh_tui.control.features.instructions.listing import InstructionList
from dsh_tui.control.features.instructions.wording import (
    budget_of,
    name_of,
    percent,
    reach_of,
    size_of,
    trouble_of,
    unread_of,
)
from dsh_tui.control.pages.page import Note
from dsh_tui.document.entries import Level
from dsh_tui.instructions.survey import File, State, Survey
from dsh_tui.projection.edits import line_count
from dsh_tui.sanitize import one_line
from dsh_tui.view.kit.context import MARGIN, RenderContext
from dsh_tui.view.kit.lists import heading, pointer
from dsh_tui.view.kit.palette import BOLD, PLAIN
from dsh_tui.view.kit.text.rows import Row, paragraph
from dsh_tui.view.kit.text.spans import Span, cells, padded
from dsh_tui.view.kit.widgets.pane import Pane
from dsh_tui.view.pages.view import PageView, note_rows

_NOTE_INSET = ((" " * 6, PLAIN),)
_WIDEST = 100
_WIDEST_NAME = 40
_SWITCHES = {State.PAUSED: "[ ] ", State.MISSING: " +  "}


class InstructionsView(PageView[InstructionList]):
    def draw(self, pane: Pane) -> None:
        pane.show_rows(_list_rows(self.page, self.context, *pane.size))


class DraftView(PageView[DraftPage]):
    def draw(self, pane: Pane) -> None:
        pane.show_rows(_draft_head(self.page, self.context, pane.size.width))


def _segment(at: int, context: RenderContext) -> tuple[str, Style]:
    """Neighbours differ without colour too."""
    return ("█", context.palette.accent) if at % 2 == 0 else ("▓", context.palette.success)


def _bar(survey: Survey, context: RenderContext, width: int) -> list[Span]:
    shares = [one.share for one in survey.files if one.share]
    counts = [max(1, round(share / survey.rules.budget * width)) for share in shares]
    while sum(counts) > width and max(counts) > 1:
        counts[counts.index(max(counts))] -= 1
    parts = [
        (glyph * count, style) for at, count in enumerate(counts) for glyph, style in [_segment(at, context)]
    ]
    return [*parts, ("░" * (width - sum(counts)), context.palette.border)]


def _file_rows(
    page: InstructionList, survey: Survey, file: File, context: RenderContext, width: int
) -> list[Row]:
    words = context.words
    palette = context.palette
    is_there = file.state is not State.MISSING
    column = min(_WIDEST_NAME, max(cells(name_of(one, survey)) for one in survey.files))
    size = [(size_of(file.size) if is_there else words("instructions.missing"), palette.muted)]
    if file.share:
        glyph, style = _segment([one for one in survey.files if one.share].index(file), context)
        size += [(f"{percent(file.share, survey.rules.budget):>5} ", palette.muted), (f"{glyph} ", style)]
    else:
        size += [(" " * 8, PLAIN)]
    name = padded(one_line(name_of(file, survey)), column), BOLD if file.share else palette.muted
    switch = _SWITCHES.get(file.state, "[x] "), palette.accent if file.share else palette.muted
    rows = [Row([name, (f"  {one_line(reach_of(file, survey, words))}", palette.muted)], [switch], size)]
    is_harmless = file.state in (State.PAUSED, State.DUPLICATE) or not survey.rules.budget
    notes = [(trouble_of(file, survey, words), palette.muted if is_harmless else palette.warning)]
    if file.share and file.label in page.given.omitted:
        notes.append((words("instructions.still_out"), palette.warning))
    if page.has_draft(file):
        notes.append((words("instructions.has_draft"), palette.accent))
    return rows + [
        row
        for text, style in notes
        if text
        for row in paragraph([(one_line(text), style)], width - 1, _NOTE_INSET)
    ]


def _list_rows(page: InstructionList, context: RenderContext, width: int, height: int) -> list[Row]:
    words = context.words
    palette = context.palette
    whole = width
    width = min(width, _WIDEST)
    if (survey := page.survey) is None:
        return [
            *heading(context, words("instructions.title")),
            Row([(words("page.loading"), palette.muted)], MARGIN),
        ]
    name = words(f"scope.{page.scope}" if page.scope else "instructions.custom")
    scope = [(f"{words('instructions.reads', scope=name)} ", palette.muted)]
    above, title, _ = heading(context, words("instructions.title"), home_relative(survey.root), scope)
    head = [above, title] if height >= 16 else [title]
    if survey.rules.budget:
        head.append(Row(_bar(survey, context, width - 3), MARGIN))
    head += [
        *paragraph([(budget_of(survey, words), palette.muted)], width - 1, MARGIN),
        *note_rows(page.note, context, width),
        Row(),
    ]

    def click(at: int, *, on_switch: bool) -> None:
        page.cursor.go_to(at)
        if on_switch:
            page.switch(survey.files[at])
        else:
            page.choose()

    rows = list[Row]()
    start = 0
    end = 0
    for at, file in enumerate(survey.files):
        first, *notes = _file_rows(page, survey, file, context, width)
        is_current = at == page.cursor.index
        first.gutter = [pointer(context, is_current=is_current), *first.gutter]
        first.fill = palette.on_user if is_current else None
        first.on_click = partial(click, at, on_switch=False)
        first.targets = [(2, 5, partial(click, at, on_switch=file.state is not State.MISSING))]
        start, end = (len(rows), len(rows) + 1 + len(notes)) if is_current else (start, end)
        rows += [first, *notes]
    if page.picked_up:
        rows += [Row(), Row([(words("instructions.picked_up"), palette.muted)], MARGIN)]
        rows += [Row([(one_line(label), PLAIN)], _NOTE_INSET) for label in page.picked_up]
    for text in unread_of(survey, words):
        rows += [Row(), *paragraph([(one_line(text), palette.warning)], width - 1, MARGIN)]
    end = len(rows) if page.cursor.index == len(survey.files) - 1 else end
    first_shown = max(0, min(start, end - (height - len(head))))
    if first_shown + height - len(head) < len(rows):
        head[-1].aside = [("↓ ", palette.muted)]
    chain = [Row(), *paragraph([(words("instructions.chain"), palette.muted)], width - 1, MARGIN)]
    if len(head) + len(rows) + len(chain) <= height:
        rows += chain
    for row in (*head, *rows):
        row.aside = row.aside and [*row.aside, (" " * (whole - width), PLAIN)]
    return [*head, *rows[first_shown:]]


def _draft_head(page: DraftPage, context: RenderContext, width: int) -> list[Row]:
    words = context.words
    palette = context.palette
    state = ""
    if page.is_changed:
        state = "instructions.unsaved"
    elif page.is_new:
        state = "instructions.missing"
    text = page.text
    size = len(text.encode(errors="replace"))
    lines = words("instructions.lines", count=line_count(text))
    corner = [
        (f"● {words(state)} " if state else "", palette.warning),
        (f" {lines} · {size_of(size)} ", palette.muted),
    ]
    is_outdated = page.is_changed and page.note.level is Level.INFO
    notes = [] if is_outdated else note_rows(page.note, context, width)
    if size > page.room > 0:
        over = words("instructions.over_budget", size=size_of(size - page.room))
        notes += note_rows(Note(over, Level.WARNING), context, width)
    if page.file.state is State.PAUSED:
        notes += note_rows(Note(words("instructions.paused"), Level.WARNING), context, width)
    return [Row([(one_line(page.name), BOLD)], MARGIN, corner, palette.on_surface), *(notes or [Row()])]
