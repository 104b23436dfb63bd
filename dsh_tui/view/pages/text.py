"""A page that is drawn as a heading and a text that scrolls."""

from typing import TypeVar

from dsh_tui.control.pages.page import TO_THE_END, Note, Page, Scroll
from dsh_tui.control.pages.text import TextPage
from dsh_tui.view.kit.context import MARGIN, RenderContext
from dsh_tui.view.kit.lists import heading
from dsh_tui.view.kit.text.body import Body, Stack, indented
from dsh_tui.view.kit.text.listings import code, prose
from dsh_tui.view.kit.text.spans import Spans
from dsh_tui.view.kit.text.viewport import START, Viewport
from dsh_tui.view.kit.widgets.pane import Pane
from dsh_tui.view.pages.view import PageView, note_style

P = TypeVar("P", bound=Page)


class ScrollingView(PageView[P]):
    starts_at_end = False

    def __init__(self, page: P, context: RenderContext) -> None:
        super().__init__(page, context)
        self.viewport = Viewport(lambda: 1, lambda _: self._body)
        self._is_at_start = not self.starts_at_end
        self._body: Body = Stack()
        self._built_from: object = None
        page.scrolled.subscribe(self._scroll)

    def title(self) -> str:
        raise NotImplementedError

    def corner(self) -> Spans:
        return ()

    def content(self) -> object:
        """What `body` depends on. It is built again when this changes."""
        return None

    def body(self, width: int) -> Body | None:
        """None while it loads."""
        raise NotImplementedError

    def trouble(self, note: Note) -> Body:
        return prose(note.text, note_style(note, self.context.palette, self.context.palette.muted))

    def draw(self, pane: Pane) -> None:
        words = self.context.words
        muted = self.context.palette.muted
        if (content := (self.content(), self.context.revision)) != self._built_from:
            self._built_from = content
            body = self.body(pane.size.width - 3)
            self._body = indented(prose(words("page.loading"), muted) if body is None else body, MARGIN)
        if self._is_at_start:
            self.viewport.top = START
        head = heading(self.context, self.title(), corner=self.corner())
        pane.show(self.viewport, head=head, more=[(words("page.more_below"), muted)])

    def _scroll(self, by: Scroll) -> None:
        self._is_at_start = by.rows == -TO_THE_END
        if abs(by.rows) == TO_THE_END:
            self.viewport.top = None
        else:
            self.viewport.scroll(by.rows + by.pages * max(1, self.viewport.height - 2))


class TextView(ScrollingView[TextPage]):
    def title(self) -> str:
        return self.page.title

    def body(self, width: int) -> Body:
        page = self.page
        return code(page.text, page.language, self.context.palette) if page.language else prose(page.text)
