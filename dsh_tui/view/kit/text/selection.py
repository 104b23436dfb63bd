"""A stretch of selected text, held as places in the content so that it survives scrolling."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from rich.style import Style

from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.spans import marked
from dsh_tui.view.kit.text.viewport import Place, Viewport


class Point(NamedTuple):
    place: Place
    character: int


@dataclass(frozen=True, slots=True)
class Selection:
    start: Point
    end: Point
    """The last character that is selected."""

    def drawn(self, place: Place, row: Row, style: Style) -> Row:
        if not self.start.place <= place <= self.end.place:
            return row
        return replace(row, body=marked(row.body, *self._range(place, row), style))

    def text(self, viewport: Viewport) -> str:
        """Without gutters, padding or the breaks that wrapping made."""
        parts = []
        for place, row in viewport.down_from(self.start.place):
            if place > self.end.place:
                break
            if row.copied:
                parts += [row.joint, row.copy_text(*self._range(place, row))]
        return "".join(parts[1:]).strip("\n")

    def _range(self, place: Place, row: Row) -> tuple[int, int]:
        start = self.start.character if place == self.start.place else 0
        return start, self.end.character + 1 if place == self.end.place else len(row.text)
