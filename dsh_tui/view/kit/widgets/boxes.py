"""Containers that only arrange their children."""

from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget


class Box(Widget):
    """A column, or a row with the class `beside`."""

    def render_lines(self, crop: Region) -> list[Strip]:
        """Textual would draw every box's whole area for each frame, only for its children to cover
        it. The screen's own background fills what they leave."""
        return []
