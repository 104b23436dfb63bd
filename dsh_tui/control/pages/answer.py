"""A question to the model outside the session, and its answer as it streams."""

from dsh_tui.control.core.services import Services
from dsh_tui.control.pages.page import Page


class AnswerPage(Page):
    kind = "answer"

    def __init__(self, services: Services, title: str, note: str, question: str) -> None:
        """`title` and `note` are message keys."""
        super().__init__()
        self._services = services
        self.title = title
        self.note = note
        self.question = question
        self.text = ""
        self.trouble: str | None = None
        """None until the answer has ended."""

    def show(self, text: str, trouble: str | None = None) -> None:
        self.text = text
        self.trouble = trouble
        self._services.changed()
