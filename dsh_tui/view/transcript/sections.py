"""The parts of a tool card as bodies."""

from collections.abc import Callable

from dsh_tui.projection.card_model import (
    Answer,
    ChangedFile,
    FileMatches,
    Links,
    Meters,
    Note,
    Output,
    Paths,
    Section,
    Source,
    Text,
)
from dsh_tui.projection.diff import Change, Diff
from dsh_tui.sanitize import clean, one_line
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.kit.markdown.body import Markdown
from dsh_tui.view.kit.meters import meter_spans
from dsh_tui.view.kit.palette import BOLD, PLAIN
from dsh_tui.view.kit.text.body import Body, Lazy, Stack, fixed, single
from dsh_tui.view.kit.text.highlight import language_of
from dsh_tui.view.kit.text.links import link_style, path_span
from dsh_tui.view.kit.text.listings import code, output, prose
from dsh_tui.view.kit.text.patterns import first_match
from dsh_tui.view.kit.text.rows import Row, paragraph
from dsh_tui.view.kit.text.spans import Spans, marked
from dsh_tui.view.transcript.diff import change_counts, diff_body

CARD_INSET = 6
"""The cells of a window's width that a diff's gutter and the scrollbar take."""
_LONGEST_MATCH = 1000


def section_body(section: Section, context: RenderContext, workspace: str) -> Body:
    palette = context.palette
    match section:
        case Text(text, muted):
            return prose(text, palette.muted if muted else PLAIN)
        case Note(phrase):
            return prose(context.words(phrase.key, **phrase.values), palette.warning)
        case Output(text, stderr):
            return output(text.split("\n"), palette.muted if stderr else PLAIN)
        case Source(text, language, is_command=True):
            return code(text, language, palette, [("$ ", palette.muted)])
        case Source(text, language, first_number):
            return code(text, language_of(language), palette, first_number=first_number)
        case Answer(text):
            return Markdown.of(text, context)
        case FileMatches():
            return _matches(section, context, workspace)
        case Paths(paths):
            return Lazy(
                len(paths),
                lambda at, width: paragraph([path_span(paths[at], workspace)], width, at_words=False),
            )
        case Links(links):
            return Lazy(len(links), lambda at, width: _link(at + 1, *links[at], context, width))
        case Diff():
            return diff_body(section, context, inset=CARD_INSET)
        case ChangedFile():
            return file_body(section, context, CARD_INSET, lambda text: clean(text.replace("\r", "")))
        case Meters(rows):
            return fixed(
                *(
                    Row(meter_spans(share, one_line(details), palette), [(f"{one_line(name)} ", PLAIN)])
                    for name, share, details in rows
                )
            )


def file_heading(file: ChangedFile, context: RenderContext, show: Callable[[str], str]) -> Body:
    title = [(show(file.title).replace("\n", " ").expandtabs(), BOLD)]
    if file.added or file.removed:
        title += [("  ", PLAIN), *change_counts(file.added, file.removed, context.palette)]
    return single(lambda width: paragraph(title, width, at_words=False))


def file_body(file: ChangedFile, context: RenderContext, inset: int, show: Callable[[str], str]) -> Body:
    parts = [file_heading(file, context, show)]
    if file.diff.lines:
        parts.append(diff_body(file.diff, context, inset=inset, show=show))
    if (
        rest := file.added + file.removed - file.diff.count(Change.ADDED) - file.diff.count(Change.REMOVED)
    ) > 0:
        parts.append(prose(context.words("entry.more_lines", count=rest), context.palette.muted))
    return Stack(*parts)


def _link(number: int, title: str, url: str, context: RenderContext, width: int) -> list[Row]:
    address = one_line(url), link_style(url, context.palette)
    spans = [(f"{one_line(title)} ", PLAIN), address] if title else [address]
    return paragraph(spans, width, [(f"{number}. ", context.palette.muted)])


def _matches(file: FileMatches, context: RenderContext, workspace: str) -> Body:
    digits = len(str(max(number for number, _ in file.lines)))

    def draw(at: int, width: int) -> list[Row]:
        number, line = file.lines[at]
        text = clean(line[:_LONGEST_MATCH]).expandtabs(4).strip("\n")
        spans: Spans = [(text, PLAIN)]
        if hit := first_match(file.pattern, text):
            spans = marked(spans, *hit, context.palette.warning + BOLD)
        return paragraph(spans, width, [(f"  {number:>{digits}} ", context.palette.muted)], at_words=False)

    head = single(lambda width: paragraph([path_span(file.path, workspace, BOLD)], width, at_words=False))
    return Stack(head, Lazy(len(file.lines), draw))
