"""Colours between a theme's own: fading and shimmering."""

from functools import lru_cache

from rich.color import Color, blend_rgb
from rich.style import Style

from dsh_tui.view.kit.palette import BOLD, Palette
from dsh_tui.view.kit.text.spans import Span

BAND = 4
"""The characters that a shimmer lights up at once."""


@lru_cache(maxsize=64)
def _between(colour: str, other: str, share: float, otherwise: Style) -> Style:
    """The terminal's own colours are unknown, so those get the style `otherwise`."""
    first, second = (Color.parse(one).triplet for one in (colour, other))
    if first is None or second is None:
        return otherwise
    return Style(color=Color.from_triplet(blend_rgb(first, second, share)))


def faded(palette: Palette, share: float) -> Style:
    """Muted text, `share` of the way into the background."""
    if not share:
        return palette.muted
    return _between(palette.theme.muted, palette.theme.background, share, palette.muted + Style(dim=True))


def glow(palette: Palette) -> Style:
    """Brighter than the accent."""
    return _between(palette.theme.accent, palette.theme.text, 0.7, palette.accent + BOLD)


def shimmering(text: str, style: Style, lit: Style, end: int) -> list[Span]:
    """With the band of light just before the character `end`, which may lie outside the text."""
    start = max(0, end - BAND)
    end = max(0, end)
    return [(text[:start], style), (text[start:end], lit), (text[end:], style)]
