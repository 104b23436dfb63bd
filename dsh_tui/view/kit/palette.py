"""A theme's roles as styles."""

from dataclasses import asdict

from rich.style import Style
from rich.terminal_theme import TerminalTheme
from textual.theme import Theme as TextualTheme

from dsh_tui.config.themes import ROLES, TERMINAL, Theme

PLAIN = Style.null()
BOLD = Style(bold=True)
ITALIC = Style(italic=True)


DARK_TERMINAL = TerminalTheme(
    (0, 0, 0),
    (255, 255, 255),
    [
        (40, 42, 46),
        (240, 105, 105),
        (80, 200, 125),
        (230, 185, 85),
        (105, 160, 250),
        (200, 145, 240),
        (90, 200, 210),
        (205, 208, 212),
    ],
    [
        (130, 135, 142),
        (255, 135, 135),
        (115, 225, 155),
        (250, 210, 115),
        (140, 185, 255),
        (220, 175, 255),
        (130, 225, 235),
        (255, 255, 255),
    ],
)
# A program's "white" text has to show on a light background too.
LIGHT_TERMINAL = TerminalTheme(
    (255, 255, 255),
    (0, 0, 0),
    [
        (0, 0, 0),
        (190, 35, 40),
        (20, 120, 50),
        (140, 95, 0),
        (35, 85, 195),
        (130, 55, 175),
        (10, 110, 125),
        (150, 155, 160),
    ],
    [
        (95, 100, 105),
        (215, 55, 55),
        (25, 140, 65),
        (165, 115, 0),
        (55, 110, 225),
        (160, 75, 205),
        (15, 135, 150),
        (130, 135, 140),
    ],
)


def _marking(background: str, otherwise: Style) -> Style:
    """The terminal's own background would mark nothing."""
    return otherwise if background == TERMINAL else Style(bgcolor=background)


class Palette:
    def __init__(self, theme: Theme) -> None:
        self.theme = theme
        self.base = Style(color=theme.text, bgcolor=theme.background)
        self.muted = Style(color=theme.muted, dim=theme.muted == theme.text or None)
        self.border = Style(color=theme.border)
        self.accent = Style(color=theme.accent)
        self.success = Style(color=theme.success)
        self.warning = Style(color=theme.warning)
        self.error = Style(color=theme.error)
        self.code = Style(color=theme.type)
        self.on_surface = Style(bgcolor=theme.surface)
        self.on_user = Style(bgcolor=theme.user)
        self.on_selection = _marking(theme.selection, Style(reverse=True))
        self.hit = Style(color=theme.text, bgcolor=theme.selection, underline=True)
        self.current_hit = Style(color=theme.warning, bgcolor=theme.background, bold=True, reverse=True)
        self.on_added = _marking(theme.added, self.success)
        self.on_added_word = _marking(theme.added_word, Style(bold=True, underline=True))
        self.on_removed = _marking(theme.removed, self.error)
        self.on_removed_word = _marking(theme.removed_word, Style(bold=True, underline=True))
        self.syntax = {
            "Keyword": Style(color=theme.keyword),
            "Keyword.Type": self.code,
            "Keyword.Constant": Style(color=theme.number),
            "Operator.Word": Style(color=theme.keyword),
            "Literal.String": Style(color=theme.string),
            "Literal.Number": Style(color=theme.number),
            "Name.Function": Style(color=theme.function),
            "Name.Decorator": Style(color=theme.function),
            "Name.Tag": Style(color=theme.function),
            "Name.Attribute": self.code,
            "Name.Builtin": self.code,
            "Name.Class": self.code,
            "Name.Exception": self.code,
            "Name.Variable": Style(color=theme.number),
            "Comment": Style(color=theme.comment, italic=True),
            "Generic.Inserted": self.success,
            "Generic.Deleted": self.error,
            "Generic.Heading": BOLD,
            "Generic.Subheading": self.accent,
            "Generic.Prompt": self.muted,
        }
        """By Pygments token type. A subtype without a row takes its parent's."""

    def for_textual(self, name: str) -> TextualTheme:
        """Only the editor is drawn by Textual."""
        given = asdict(self.theme)
        colours = {
            role: given[role] if given[role].startswith("#") else f"ansi_{given[role]}" for role in ROLES
        }
        return TextualTheme(
            name=name,
            dark=self.theme.dark,
            ansi=any(colour.startswith("ansi_") for colour in colours.values()),
            primary=colours["accent"],
            foreground=colours["text"],
            background=colours["background"],
            variables={
                "ansi-background": "ansi_default",
                "ansi-foreground": "ansi_default",
                "ink": colours["text"],
                "paper": colours["background"],
                "muted": colours["muted"],
                "muted-style": "dim" if self.muted.dim else "none",
                "selection": colours["selection"],
                "selection-style": "reverse" if self.on_selection.reverse else "none",
            },
        )
