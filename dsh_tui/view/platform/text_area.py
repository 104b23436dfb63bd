"""Textual's text area works its colours out from the CSS again for each key. This one keeps them."""

from textual.geometry import Region
from textual.strip import Strip
from textual.widgets import TextArea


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
