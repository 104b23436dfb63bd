"""A page that is one text to read."""

from dsh_tui.control.pages.page import Page


class TextPage(Page):
    kind = "text"

    def __init__(self, title: str, text: str, language: str = "") -> None:
        """With a `language` it is code, and else prose."""
        super().__init__()
        self.title = title
        self.text = text
        self.language = language
