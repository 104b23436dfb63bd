"""A question to the model outside the session, and its answer as it streams."""

from collections.abc import Callable

from dsh_tui.control.controller import Controller
from dsh_tui.control.features.aside import FRAMING, ask_model
from dsh_tui.control.window import Window
from dsh_tui.view.look import Look
from dsh_tui.view.markdown.body import Markdown
from dsh_tui.view.pages.base import TextPage
from dsh_tui.view.text.body import Stack, fixed
from dsh_tui.view.text.listings import prose
from dsh_tui.view.text.rows import Row


class AnswerPage(TextPage):
    def __init__(self, look: Look, window: Window, title: str, note: str, question: str) -> None:
        """`title` and `note` are message keys."""
        palette = look.palette
        self._window, self._markdown = window, Markdown(look)
        self._asked = Stack(prose(question, palette.muted, [("▌ ", palette.accent)]), fixed(Row()))
        super().__init__(
            look, look.words(title), Stack(self._asked, prose(look.words("status.thinking"), palette.muted))
        )
        self.corner = [(look.words(note), palette.muted)]
        self.offer: Callable[[], Callable[[], None] | None] = lambda: None
        """What Enter would do now."""

    @property
    def can_choose(self) -> bool:
        return self.offer() is not None

    def choose(self) -> None:
        if act := self.offer():
            act()

    def show(self, text: str, trouble: str | None = None) -> None:
        """`trouble` is None until the answer has ended."""
        self._markdown.update(text, final=trouble is not None)
        self.set_body(Stack(self._asked, self._markdown, prose(trouble or "", self.look.palette.error)))
        self._window.changed()


def open_aside(control: Controller, look: Look, question: str) -> None:
    page = AnswerPage(look, control.window, "aside.title", "aside.note", question)

    async def answer() -> None:
        page.show(*await ask_model(control, FRAMING + question, page.show, control.document.session.id))

    page.on_close = control.window.start(answer()).cancel
    control.pages.open(page)
