"""Textual's text area, made cheaper for each key.

It works its colours out from the CSS again, and wraps and styles a whole line again for each row in sight."""

from typing import Any

from rich.cells import cell_len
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
        fits = "\t" not in row and (row.isascii() or (len(row) == cell_len(row)))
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
    _long_line: tuple[object, Text] | None = None

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._coloured_for = None

    def render_lines(self, crop: Region) -> list[Strip]:
        if self._coloured_for is self._theme:
            return super(TextArea, self).render_lines(crop)
        self._coloured_for = self._theme
        return super().render_lines(crop)

    def _render_line(self, y: int) -> Strip:
        places = self.wrapped_document._offset_to_line_info
        if (y_in_text := y + self.scroll_offset.y) >= len(places):
            return super()._render_line(y)
        row, section = places[y_in_text]
        if len(self.document[row]) <= LONG_LINE:
            return super()._render_line(y)
        line = self._styled(row)
        bounds = [0, *self.wrapped_document.get_offsets(row), len(line)]
        shown = line[bounds[section] : bounds[section + 1]]
        shown.expand_tabs(self.indent_width)
        base = self._theme.base_style or self.rich_style
        return (
            Strip(shown.render(self.app.console)).apply_style(base).adjust_cell_length(self.size.width, base)
        )

    def _styled(self, row: int) -> Text:
        """With the selection and the caret."""
        key = (row, self.document[row], self.selection, self._draw_cursor, self._theme)
        if self._long_line is None or self._long_line[0] != key:
            line = self.get_line(row)
            line.append(" ")
            (top, left), (bottom, right) = sorted(self.selection)
            if top <= row <= bottom and self._theme.selection_style:
                line.stylize(
                    self._theme.selection_style, left if row == top else 0, right if row == bottom else -1
                )
            if self._draw_cursor and self.cursor_location[0] == row and self._theme.cursor_style:
                line.stylize(self._theme.cursor_style, self.cursor_location[1], self.cursor_location[1] + 1)
            self._long_line = key, line
        return self._long_line[1]
