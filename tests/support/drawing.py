"""Drawing bodies without a screen."""

from dsh_tui.config.catalog import Catalog
from dsh_tui.config.files import Shelf
from dsh_tui.config.paths import bundled
from dsh_tui.config.themes import build_theme
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.kit.palette import Palette
from dsh_tui.view.kit.text.rows import plain_text

THEMES = Shelf("themes", bundled("themes"), "web")
PALETTE = Palette(build_theme(THEMES.layers("web"), dark=True)[0])
WORDS = Catalog()


def render_context(now=0.0, **options):
    return RenderContext(PALETTE, WORDS, lambda: now, **options)


def rows_of(body, width=60):
    return [row for block in range(len(body)) for row in body.rows(block, width)]


def lines_of(body, width=60):
    return plain_text(rows_of(body, width), width)


def style_of(body, text, width=60):
    return next(style for row in rows_of(body, width) for piece, style in row.body if text in piece)
