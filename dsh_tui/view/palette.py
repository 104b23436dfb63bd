"""A theme's roles as styles."""

from rich.style import Style
from textual.theme import Theme as TextualTheme

from dsh_tui.config.themes import Theme

PLAIN = Style.null()
BOLD = Style(bold=True)
ITALIC = Style(italic=True)


class Palette:
    def __init__(self, theme: Theme) -> None:
        self.theme = theme
        self.base = Style(color=theme.text, bgcolor=theme.background)
        self.muted = Style(color=theme.muted)
        self.border = Style(color=theme.border)
        self.accent = Style(color=theme.accent)
        self.success = Style(color=theme.success)
        self.warning = Style(color=theme.warning)
        self.error = Style(color=theme.error)
        self.code = Style(color=theme.type)
        self.on_surface = Style(bgcolor=theme.surface)
        self.on_user = Style(bgcolor=theme.user)
        self.on_selection = Style(bgcolor=theme.selection)
        self.hit = Style(color=theme.text, bgcolor=theme.selection, underline=True)
        self.current_hit = Style(color=theme.warning, bgcolor=theme.background, bold=True, reverse=True)
        self.on_added = Style(bgcolor=theme.added)
        self.on_added_word = Style(bgcolor=theme.added_word)
        self.on_removed = Style(bgcolor=theme.removed)
        self.on_removed_word = Style(bgcolor=theme.removed_word)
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

    def for_textual(self) -> TextualTheme:
        theme = self.theme
        return TextualTheme(
            name=f"{theme.name}-{'dark' if theme.dark else 'light'}",
            dark=theme.dark,
            primary=theme.accent,
            foreground=theme.text,
            background=theme.background,
            surface=theme.surface,
            success=theme.success,
            warning=theme.warning,
            error=theme.error,
            variables={"muted": theme.muted, "rule": theme.border, "selection": theme.selection},
        )
