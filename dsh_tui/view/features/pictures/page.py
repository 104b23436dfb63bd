"""A picture's half blocks."""

from dsh_tui.control.features.pictures.page import PicturePage
from dsh_tui.view.kit.text.body import Body, Lazy
from dsh_tui.view.kit.text.listings import output_spans, prose
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.spans import Spans
from dsh_tui.view.pages.text import ScrollingView
from dsh_tui.view.transcript.tool_cards import attachment_spans


class PictureView(ScrollingView[PicturePage]):
    def title(self) -> str:
        return self.page.image.name

    def corner(self) -> Spans:
        return attachment_spans(self.page.image, self.context)[1:]

    def content(self) -> object:
        return self.page.lines, self.page.trouble

    def body(self, width: int) -> Body | None:
        if self.page.trouble:
            return prose(self.page.trouble, self.context.palette.error)
        if (lines := self.page.lines) is None:
            return None
        return Lazy(len(lines), lambda at, _: [Row(output_spans(lines[at]), copied=False)])

    def report(self) -> None:
        self.page.fit(max(1, self.viewport.width - 2), max(1, self.viewport.height))
