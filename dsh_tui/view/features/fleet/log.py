"""A job's log, with the hits of a search marked."""

from dsh_tui.control.features.fleet.log import LogPage
from dsh_tui.sanitize import clean
from dsh_tui.view.kit.palette import BOLD, PLAIN
from dsh_tui.view.kit.text.body import Body, Lazy
from dsh_tui.view.kit.text.listings import output_spans
from dsh_tui.view.kit.text.rows import Row, paragraph
from dsh_tui.view.kit.text.spans import Spans, marked
from dsh_tui.view.pages.text import ScrollingView

_LONGEST_LINE = 2000


class LogView(ScrollingView[LogPage]):
    starts_at_end = True

    def title(self) -> str:
        return f"{self.page.job.session} · {self.page.job.log_path}"

    def corner(self) -> Spans:
        return [(f"{self.page.summary} ", self.context.palette.muted)]

    def content(self) -> object:
        return self.page.lines, self.page.searched, self.page.note

    def body(self, width: int) -> Body | None:
        if self.page.note.text:
            return self.trouble(self.page.note)
        if (lines := self.page.lines) is None:
            return None
        palette = self.context.palette
        wanted = self.page.searched.lower()
        digits = len(str(lines[-1][0])) if lines else 0

        def draw(at: int, width: int) -> list[Row]:
            number, line = lines[at]
            # Of a progress bar's states, the last one that has the hit.
            states = [one for one in line.split("\r") if wanted in one.lower()] or [line]
            spans: Spans = output_spans(states[-1][:_LONGEST_LINE])
            if wanted:
                text = clean(states[-1][:_LONGEST_LINE]).expandtabs(4)
                start = max(0, text.lower().find(wanted))
                spans = marked([(text, PLAIN)], start, start + len(wanted), palette.warning + BOLD)
            return paragraph(spans, width, [(f"{number:>{digits}} ", palette.muted)], at_words=False)

        return Lazy(len(lines), draw)
