"""A question to the model outside the session, and its answer as it streams."""

from dsh_tui.control.pages.answer import AnswerPage
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.kit.markdown.body import Markdown
from dsh_tui.view.kit.text.body import Body, Stack, fixed
from dsh_tui.view.kit.text.listings import prose
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.spans import Spans
from dsh_tui.view.pages.text import ScrollingView


class AnswerView(ScrollingView[AnswerPage]):
    def __init__(self, page: AnswerPage, context: RenderContext) -> None:
        super().__init__(page, context)
        self._markdown = Markdown(context)

    def title(self) -> str:
        return self.context.words(self.page.title)

    def corner(self) -> Spans:
        return [(self.context.words(self.page.note), self.context.palette.muted)]

    def content(self) -> object:
        return self.page.text, self.page.trouble

    def body(self, width: int) -> Body:
        page = self.page
        palette = self.context.palette
        asked = Stack(prose(page.question, palette.muted, [("▌ ", palette.accent)]), fixed(Row()))
        if not page.text and page.trouble is None:
            return Stack(asked, prose(self.context.words("status.thinking"), palette.muted))
        self._markdown.update(page.text, final=page.trouble is not None)
        return Stack(asked, self._markdown, prose(page.trouble or "", palette.error))
