"""A Markdown table's columns and rows."""

import itertools

from dsh_tui.view.kit.markdown.blocks import Block, table_cells
from dsh_tui.view.kit.markdown.inline import inline_spans
from dsh_tui.view.kit.markdown.references import References
from dsh_tui.view.kit.palette import BOLD, PLAIN, Palette
from dsh_tui.view.kit.text.rows import Row, paragraph
from dsh_tui.view.kit.text.spans import Span, Spans, text_of, width_of, wrap
from dsh_tui.view.kit.text.spans import cells as cell_count

MEASURED_ROWS = 200
"""Later rows wrap within the columns that these give."""
_NARROWEST = 6
_GAP = " │ "


def _widest_line(cell: Spans) -> int:
    return max(map(cell_count, text_of(cell).split("\n")))


class Table:
    def __init__(self, header: Block, palette: Palette, references: References) -> None:
        self._references = references
        self._palette = palette
        self._alignments = header.alignments
        self._titles = self._cells(header)
        self.natural = tuple(max(1, _widest_line(title)) for title in self._titles)
        self.measured = 1

    def measure(self, row: Block) -> None:
        self.natural = tuple(map(max, self.natural, map(_widest_line, self._cells(row))))
        self.measured += 1

    def rows(self, block: Block, width: int) -> list[Row]:
        cells = self._cells(block)
        widths = self._widths(width)
        if widths is None:
            return self._as_list(block, cells, width)
        columns = [[part for part, _ in wrap(cell, size)] for cell, size in zip(cells, widths, strict=True)]
        rows = []
        for parts in itertools.zip_longest(*columns, fillvalue=list[Span]()):
            spans: list[Span] = []
            for part, size, alignment in zip(parts, widths, self._alignments, strict=True):
                slack = max(0, size - width_of(part))
                left = {"<": 0, "^": slack // 2, ">": slack}[alignment]
                spans += [
                    (_GAP, self._palette.border),
                    (" " * left, PLAIN),
                    *part,
                    (" " * (slack - left), PLAIN),
                ]
            rows.append(Row(spans[1:-1]))
        if block.number == 0:
            rows.append(Row([("─┼─".join("─" * size for size in widths), self._palette.border)]))
        return rows

    def _cells(self, block: Block) -> list[Spans]:
        count = len(self._alignments)
        texts = table_cells(block.text, count)
        # A stray bar in a cell must not make the rest of the row vanish.
        texts = [*texts[: count - 1], " | ".join(texts[count - 1 :])]
        texts += [""] * (count - len(texts))
        style = PLAIN if block.number else BOLD
        return [inline_spans(text, self._palette, style, self._references, in_cell=True) for text in texts]

    def _widths(self, width: int) -> list[int] | None:
        """Narrow columns keep their width and wide ones share the rest. None if they cannot fit."""
        room = width - len(_GAP) * (len(self.natural) - 1)
        if sum(min(size, _NARROWEST) for size in self.natural) > room:
            return None
        widths = list(self.natural)
        for done, column in enumerate(sorted(range(len(widths)), key=widths.__getitem__)):
            widths[column] = min(widths[column], room // (len(widths) - done))
            room -= widths[column]
        return widths

    def _as_list(self, block: Block, cells: list[Spans], width: int) -> list[Row]:
        if block.number == 0:
            return paragraph([span for title in cells for span in (*title, ("  ", PLAIN))][:-1], width)
        lines = (
            [*title, (": ", self._palette.muted), *cell]
            for title, cell in zip(self._titles, cells, strict=True)
        )
        return [Row(), *(row for line in lines for row in paragraph(line, width))]
