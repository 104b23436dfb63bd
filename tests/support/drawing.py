"""Drawing bodies without a screen."""

from dsh_tui.config.catalog import Catalog
from dsh_tui.config.themes import load_theme
from dsh_tui.view.look import Look
from dsh_tui.view.palette import Palette
from dsh_tui.view.text.rows import plain_text

PALETTE = Palette(load_theme("web", "dark"))
WORDS = Catalog()


def look(now=0.0, **options):
    return Look(PALETTE, WORDS, lambda: now, **options)


def rows_of(body, width=60):
    return [row for block in range(len(body)) for row in body.rows(block, width)]


def lines_of(body, width=60):
    return plain_text(rows_of(body, width), width)


def style_of(body, text, width=60):
    return next(style for row in rows_of(body, width) for piece, style in row.body if text in piece)
