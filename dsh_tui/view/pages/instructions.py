"""Drawing the instruction files with their budget, and the head of one that is being edited."""

from functools import partial

from rich.style import Style

from dsh_tui.config.paths import home_relative
from dsh_tui.control.instructions.draft import DraftPage
from dsh_tui.control.instructions.listing import InstructionList
from dsh_tui.control.instructions.wording import budget_of, name_of, percent, reach_of, size_of, trouble_of
from dsh_tui.document.entries import Level
from dsh_tui.foreign import one_line
from dsh_tui.instructions.survey import File, State, Survey
from dsh_tui.view.look import MARGIN, Look
from dsh_tui.view.pages.base import heading, note_rows
from dsh_tui.view.palette import BOLD, PLAIN
from dsh_tui.view.text.rows import Row, paragraph
from dsh_tui.view.text.spans import Span, cells, padded

_NOTE_INSET = ((" " * 6, PLAIN),)
_WIDEST, _WIDEST_NAME = 100, 40
_SWITCHES = {State.PAUSED: "[ ] ", State.MISSING: " +  "}


def _segment(at: int, look: Look) -> tuple[str, Style]:
    """Neighbours differ without colour too."""
    return ("█", look.palette.accent) if at % 2 == 0 else ("▓", look.palette.success)


def _bar(survey: Survey, look: Look, width: int) -> list[Span]:
    shares = [one.share for one in survey.files if one.share]
    counts = [max(1, round(share / survey.rules.budget * width)) for share in shares]
    while sum(counts) > width and max(counts) > 1:
        counts[counts.index(max(counts))] -= 1
    parts = [
        (glyph * count, style) for at, count in enumerate(counts) for glyph, style in [_segment(at, look)]
    ]
    return [*parts, ("░" * (width - sum(counts)), look.palette.border)]


def _file_rows(page: InstructionList, survey: Survey, file: File, look: Look, width: int) -> list[Row]:
    words, palette, is_there = look.words, look.palette, file.state is not State.MISSING
    column = min(_WIDEST_NAME, max(cells(name_of(one, survey)) for one in survey.files))
    size = [(size_of(file.size) if is_there else words("instructions.missing"), palette.muted)]
    if file.share:
        glyph, style = _segment([one for one in survey.files if one.share].index(file), look)
        size += [(f"{percent(file.share, survey.rules.budget):>5} ", palette.muted), (f"{glyph} ", style)]
    else:
        size += [(" " * 8, PLAIN)]
    name = padded(one_line(name_of(file, survey)), column), BOLD if file.share else palette.muted
    switch = _SWITCHES.get(file.state, "[x] "), palette.accent if file.share else palette.muted
    rows = [Row([name, (f"  {one_line(reach_of(file, survey, words))}", palette.muted)], [switch], size)]
    is_harmless = file.state in (State.PAUSED, State.DUPLICATE) or not survey.rules.budget
    notes = [
        (trouble_of(file, survey, words), palette.muted if is_harmless else palette.warning),
        (
            words("instructions.still_out") * bool(file.share and file.label in page.given.omitted),
            palette.warning,
        ),
        (words("instructions.has_draft") * page.has_draft(file), palette.accent),
    ]
    return rows + [
        row
        for text, style in notes
        if text
        for row in paragraph([(one_line(text), style)], width - 1, _NOTE_INSET)
    ]


def list_rows(page: InstructionList, look: Look, width: int, height: int) -> list[Row]:
    words, palette, whole, width = look.words, look.palette, width, min(width, _WIDEST)
    if (survey := page.survey) is None:
        return [
            *heading(look, words("instructions.title")),
            Row([(words("page.loading"), palette.muted)], MARGIN),
        ]
    name = words(f"scope.{page.scope}" if page.scope else "instructions.custom")
    scope = [(f"{words('instructions.reads', scope=name)} ", palette.muted)]
    head = heading(look, words("instructions.title"), home_relative(survey.root), scope)[height < 16 : 2]
    head += [Row(_bar(survey, look, width - 3), MARGIN)] * bool(survey.rules.budget)
    head += [
        *paragraph([(budget_of(survey, words), palette.muted)], width - 1, MARGIN),
        *note_rows(page.note, look, width),
        Row(),
    ]

    def click(at: int, *, on_switch: bool) -> None:
        page.highlighted = at
        page.switch(survey.files[at]) if on_switch else page.choose()

    rows, start, end = list[Row](), 0, 0
    for at, file in enumerate(survey.files):
        first, *notes = _file_rows(page, survey, file, look, width)
        is_current = at == page.highlighted
        first.gutter = [("❯ " if is_current else "  ", palette.accent), *first.gutter]
        first.fill, first.on_click = (
            palette.on_user if is_current else None,
            partial(click, at, on_switch=False),
        )
        first.targets = [(2, 5, partial(click, at, on_switch=file.state is not State.MISSING))]
        start, end = (len(rows), len(rows) + 1 + len(notes)) if is_current else (start, end)
        rows += [first, *notes]
    if page.picked_up:
        rows += [Row(), Row([(words("instructions.picked_up"), palette.muted)], MARGIN)]
        rows += [Row([(one_line(label), PLAIN)], _NOTE_INSET) for label in page.picked_up]
    end = len(rows) if page.highlighted == len(survey.files) - 1 else end
    first_shown = max(0, min(start, end - (height - len(head))))
    head[-1].aside = [("↓ ", palette.muted)] * (first_shown + height - len(head) < len(rows))
    for row in (*head, *rows):
        row.aside = row.aside and [*row.aside, (" " * (whole - width), PLAIN)]
    return [*head, *rows[first_shown:]]


def draft_head(page: DraftPage, look: Look, width: int) -> list[Row]:
    words, palette = look.words, look.palette
    state = "instructions.unsaved" if page.is_changed else "instructions.missing" if page.is_new else ""
    corner = [
        (f"● {words(state)} " if state else "", palette.warning),
        (f" {size_of(len(page.text.encode(errors='replace')))} ", palette.muted),
    ]
    is_outdated = page.is_changed and page.note[1] is Level.INFO
    notes = [] if is_outdated else note_rows(page.note, look, width)
    notes += note_rows(
        (words("instructions.paused") * (page.file.state is State.PAUSED), Level.WARNING), look, width
    )
    return [Row([(one_line(page.name), BOLD)], MARGIN, corner, palette.on_surface), *(notes or [Row()])]
