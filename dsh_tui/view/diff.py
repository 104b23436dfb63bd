"""A diff as a body: unified, highlighted, with the changed words marked."""

from collections.abc import Callable

from dsh_tui.foreign import clean
from dsh_tui.projection.diff import Change, Diff, changed_words
from dsh_tui.view.palette import PLAIN, Palette
from dsh_tui.view.text.body import LONGEST_BLOCK, Body, by_line
from dsh_tui.view.text.highlight import Highlighted, language_of
from dsh_tui.view.text.rows import Row, paragraph
from dsh_tui.view.text.spans import TAB, Span, Spans, marked


def diff_counts(diff: Diff, palette: Palette) -> list[Span]:
    return [
        (f"+{diff.count(Change.ADDED)}", palette.success),
        (" ", PLAIN),
        (f"−{diff.count(Change.REMOVED)}", palette.error),
    ]


def _inert(line: str) -> str:
    return clean(line.replace("\r", ""))


def diff_body(diff: Diff, palette: Palette, show: Callable[[str], str] = _inert) -> Body:
    """`show` makes a line safe to draw."""
    texts = [show(line.text) for line in diff.lines]
    highlighted = Highlighted(language_of(diff.path), palette, texts)
    digits = len(str(max((max(line.old_number, line.new_number) for line in diff.lines), default=0) or ""))
    looks = {
        Change.ADDED: (palette.success, palette.on_added, palette.on_added_word),
        Change.REMOVED: (palette.error, palette.on_removed, palette.on_removed_word),
    }

    def draw(piece: str, index: int, width: int) -> list[Row]:
        line = diff.lines[index]
        sign, fill, word = looks.get(line.change, (palette.muted, None, PLAIN))
        whole = len(texts[index]) <= LONGEST_BLOCK
        spans: Spans = highlighted[index] if whole else [(piece.replace("\t", TAB), PLAIN)]
        if whole and line.partner is not None:
            for start, end in changed_words(piece.replace("\t", TAB), show(line.partner).replace("\t", TAB)):
                spans = marked(spans, start, end, word)
        number = f"{line.new_number or line.old_number or '':>{digits}} " if digits else ""
        rows = paragraph(spans, width, [(number, palette.muted), (f"{line.change} ", sign)], at_words=False)
        for row in rows:
            row.fill = fill
        return rows

    return by_line(texts, draw)
