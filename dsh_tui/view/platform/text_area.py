"""Textual's text area, made cheaper for each key.

It works its colours out from the CSS again, and wraps and styles a whole line again for each row in sight."""

from collections.abc import Iterator
from typing import Any

from rich.cells import cell_len
from rich.style import Style
from rich.text import Text
from textual._wrap import compute_wrap_offsets
from textual.document import _wrapped_document
from textual.document._wrapped_document import WrappedDocument
from textual.geometry import Region
from textual.strip import Strip
from textual.widgets import TextArea

LONG_LINE = 4000
"""Past this, a line is cut where a row is full, instead of at words."""


def _wrap_offsets(text: str, width: int, tab_size: int, **more: Any) -> list[int]:
    if len(text) <= LONG_LINE:
        return compute_wrap_offsets(text, width, tab_size, **more)
    offsets = [0]
    while offsets[-1] < len(text):
        row = text[offsets[-1] : offsets[-1] + width]
        fits = "\t" not in row and (row.isascii() or len(row) == cell_len(row))
        offsets.append(offsets[-1] + max(1, width if fits else width // (tab_size if "\t" in row else 2)))
    return offsets[1:-1]


def _sections(wrapped: WrappedDocument, line_index: int) -> list[str]:
    line = wrapped.document[line_index]
    offsets = wrapped.get_offsets(line_index)
    return [line[start:end] for start, end in zip([0, *offsets], [*offsets, None], strict=True)]


_wrapped_document.compute_wrap_offsets = _wrap_offsets  # type: ignore[attr-defined, assignment]
WrappedDocument.get_sections = _sections  # type: ignore[method-assign, assignment]


class ThriftyTextArea(TextArea, inherit_bindings=False):
    _coloured_for: object = None

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._coloured_for = None

    def render_lines(self, crop: Region) -> list[Strip]:
        if self._coloured_for is self._theme:
            return super(TextArea, self).render_lines(crop)
        self._coloured_for = self._theme
        return super().render_lines(crop)

    def plain_line(self, row: int) -> str:
        """As it is shown."""
        return self.document[row]

    def _render_line(self, y: int) -> Strip:
        places = self.wrapped_document._offset_to_line_info
        if (y_in_text := y + self.scroll_offset.y) >= len(places):
            return super()._render_line(y)
        row, section = places[y_in_text]
        if len(self.document[row]) <= LONG_LINE:
            return super()._render_line(y)
        line = self.plain_line(row)
        start, end = [0, *self.wrapped_document.get_offsets(row), len(line) + 1][section : section + 2]
        shown = Text((line[start:end] + " ")[: end - start])
        for first, last, style in self._styles_in(row):
            if style and first < end and last > start:
                shown.stylize(style, max(0, first - start), last - start)
        shown.expand_tabs(self.indent_width)
        base = self._theme.base_style or self.rich_style
        return (
            Strip(shown.render(self.app.console)).apply_style(base).adjust_cell_length(self.size.width, base)
        )

    def _styles_in(self, row: int) -> Iterator[tuple[int, int, Style | None]]:
        """The selection and the caret."""
        (top, left), (bottom, right) = sorted(self.selection)
        if top <= row <= bottom:
            last = right if row == bottom else len(self.document[row])
            yield left if row == top else 0, last, self._theme.selection_style
        if self._draw_cursor and self.cursor_location[0] == row:
            yield self.cursor_location[1], self.cursor_location[1] + 1, self._theme.cursor_style
