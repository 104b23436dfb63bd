"""A diff as a body: highlighted, with the changed words marked, unified or side by side."""

import itertools
import re
from collections.abc import Callable

from dsh_tui.projection.diff import Change, Diff, changed_words, with_unseen_changes
from dsh_tui.sanitize import clean, with_controls_shown
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.kit.palette import PLAIN, Palette
from dsh_tui.view.kit.text.body import LONGEST_BLOCK, Body, Lazy, by_line
from dsh_tui.view.kit.text.highlight import Highlighted, language_of
from dsh_tui.view.kit.text.listings import FEWEST_DIGITS
from dsh_tui.view.kit.text.rows import Row, paragraph
from dsh_tui.view.kit.text.spans import TAB, Span, Spans, marked, styled, width_of

SPLIT_COLUMNS = 160
_VISIBLE = {" ": "·", "\t": "→   ", "\r": "␍"}
_UNSEEN_SPACE = re.compile(r"^\s+|(?<!\s)\s+$|[^\S ]")


def change_counts(added: int, removed: int, palette: Palette) -> list[Span]:
    return [
        (f"+{added}", palette.success if added else palette.muted),
        (" ", PLAIN),
        (f"−{removed}", palette.error if removed else palette.muted),
    ]


def diff_counts(diff: Diff, palette: Palette) -> list[Span]:
    return change_counts(diff.count(Change.ADDED), diff.count(Change.REMOVED), palette)


def _inert(line: str) -> str:
    return clean(with_controls_shown(line.replace("\r", "")))


def _with_spaces_shown(line: str) -> str:
    return _UNSEEN_SPACE.sub(lambda found: "".join(_VISIBLE.get(char, "␣") for char in found[0]), line)


def diff_body(
    diff: Diff, context: RenderContext, *, inset: int = 0, show: Callable[[str], str] = _inert
) -> Body:
    """`inset` is how much narrower than the window it will be, and `show` makes a line safe to draw."""
    painter = DiffPainter(diff, context, show)
    # With nothing to compare, or a line of several blocks, a second column would only be in the way.
    comparable = (
        diff.count(Change.REMOVED) > 0
        and max(map(len, painter.texts)) <= LONGEST_BLOCK
        and not context.in_words
    )
    narrowest = {"auto": SPLIT_COLUMNS - inset, "split": 24}.get(context.diff_layout) if comparable else None

    def draw(piece: str, index: int, width: int) -> list[Row]:
        if narrowest is not None and width >= narrowest:
            return painter.side_by_side(index, width)
        return painter.line(piece, index, width)

    body = by_line(painter.texts, draw)
    if narrowest is None:
        return body
    return Lazy(len(body), body.rows, lambda: list(map(painter.both_sides, range(len(body)))))


class DiffPainter:
    def __init__(
        self, diff: Diff, context: RenderContext, show: Callable[[str], str] = _inert, highest: int = 0
    ) -> None:
        """For a part of a longer diff, `highest` is the last line's number."""
        self._lines = diff.lines
        self._palette = context.palette
        self._no_newline = context.words("changes.no_newline")
        self._show = show
        self._unseen = with_unseen_changes(diff.lines)
        self.texts = [self._shown(line.text, index) for index, line in enumerate(diff.lines)]
        self._highlighted = Highlighted(language_of(diff.path), context.palette, self.texts)
        highest = highest or max((max(line.old_number, line.new_number) for line in diff.lines), default=0)
        self._digits = highest and max(FEWEST_DIGITS, len(str(highest)))
        self._facing: dict[int, int] = {}
        """For each added line that is drawn beside a removed one, that line; and the reverse."""
        runs = [
            list(run)
            for _, run in itertools.groupby(range(len(diff.lines)), lambda at: diff.lines[at].change)
        ]
        for removed, added in itertools.pairwise(runs):
            if (diff.lines[removed[0]].change, diff.lines[added[0]].change) == (Change.REMOVED, Change.ADDED):
                for old, new in zip(removed, added, strict=False):
                    self._facing[old] = new
                    self._facing[new] = old

    def _shown(self, text: str, index: int) -> str:
        return self._show(_with_spaces_shown(text) if index in self._unseen else text)

    def line(self, piece: str, index: int, width: int, *, old_side: bool = False) -> list[Row]:
        line = self._lines[index]
        palette = self._palette
        sign, fill, word = {
            Change.ADDED: (palette.success, palette.on_added, palette.on_added_word),
            Change.REMOVED: (palette.error, palette.on_removed, palette.on_removed_word),
        }.get(line.change, (palette.muted, None, PLAIN))
        whole = len(self.texts[index]) <= LONGEST_BLOCK
        piece = piece.replace("\t", TAB)
        spans: Spans = self._highlighted[index] if whole else [(piece, PLAIN)]
        if whole and line.partner is not None:
            for start, end in changed_words(piece, self._shown(line.partner, index).replace("\t", TAB)):
                spans = marked(spans, start, end, word)
        if line.lacks_newline and self.texts[index].replace("\t", TAB).endswith(piece):
            spans = [*spans, (f"  ⊘ {self._no_newline}", palette.muted)]
        number = line.old_number if old_side else line.new_number or line.old_number
        label = f"{number or '':>{self._digits}} " if self._digits else ""
        rows = paragraph(spans, width, [(label, palette.muted), (f"{line.change} ", sign)], at_words=False)
        for row in rows:
            row.fill = fill
        return rows

    def both_sides(self, index: int) -> str:
        return f"{self.texts[index]}\n{self.texts[self._facing.get(index, index)]}"

    def side_by_side(self, index: int, width: int) -> list[Row]:
        change = self._lines[index].change
        if change is Change.ADDED and index in self._facing:
            return []
        left = None if change is Change.ADDED else index
        right = self._facing.get(index) if change is Change.REMOVED else index
        return self.pair(left, right, width)

    def pair(self, left: int | None, right: int | None, width: int) -> list[Row]:
        half = (width - 1) // 2
        sides = [
            [] if at is None else self.line(self.texts[at], at, half, old_side=old_side)
            for at, old_side in ((left, True), (right, False))
        ]

        def half_of(row: Row) -> list[Span]:
            spans = [*row.gutter, *row.body]
            return styled([*spans, (" " * (half - width_of(spans)), PLAIN)], row.fill or PLAIN)

        divider = "│", self._palette.border
        # A copy takes the new side.
        return [
            Row([*half_of(old), divider, *half_of(new)], joint=new.joint, copied=new.copied, copy_as=new.text)
            for old, new in itertools.zip_longest(*sides, fillvalue=Row(copied=False))
        ]
