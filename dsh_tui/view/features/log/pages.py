"""Two views of the raw log: every event, and what was injected."""

from datetime import datetime

from dsh_tui.control.core.titles import context_title
from dsh_tui.control.features.log.pages import ContextList, Injected, Trajectory
from dsh_tui.projection.trajectory import Record
from dsh_tui.sanitize import one_line
from dsh_tui.view.chrome.context_meter import meter, parts_of
from dsh_tui.view.chrome.speed import CHARACTERS_PER_TOKEN
from dsh_tui.view.kit.context import MARGIN
from dsh_tui.view.kit.formats import amount
from dsh_tui.view.kit.lists import heading
from dsh_tui.view.kit.palette import BOLD, PLAIN
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.spans import padded
from dsh_tui.view.pages.listing import ListView

_METER_CELLS = 40


class TrajectoryView(ListView[Trajectory, Record]):
    def head(self, width: int) -> list[Row]:
        words = self.context.words
        note = "" if self.page.log.complete else words("page.loading")
        return heading(
            self.context,
            words("trajectory.title"),
            note,
            [(self.cursor.position, self.context.palette.muted)],
        )

    def row(self, item: Record) -> Row:
        palette = self.context.palette
        style = palette.accent if item.type == "turn/start" else PLAIN
        if item.is_error:
            style = palette.error
        moment = f"{datetime.fromtimestamp(item.time / 1000):%H:%M:%S.%f}"[:-3]
        kind = f"{'✗' if item.is_error else ' '} {one_line(item.type).rpartition('deepseek/')[2][:23]:<23} "
        tool = f"{one_line(item.tool)} " if item.tool else ""
        gutter = [(f"{moment} {item.seq:>5} {item.turn or '':>3} ", palette.muted)]
        return Row([(kind, style), (tool, BOLD), (one_line(item.summary), palette.muted)], gutter)


class ContextView(ListView[ContextList, Injected]):
    def head(self, width: int) -> list[Row]:
        context = self.context
        words = self.context.words
        session = self.page.session
        used = words(
            "context_page.used", used=amount(session.context_used), window=amount(session.context_window)
        )
        rows = heading(context, words("context_page.title"), used if session.context_window else "")
        if session.context_window:
            rows.append(Row(meter(session, context.palette, _METER_CELLS), MARGIN))
        for name, tokens, glyph in parts_of(session, context.palette):
            rows.append(Row([glyph, (f" {padded(words(name), 16)}{amount(tokens):>7}", PLAIN)], MARGIN))
        return [*rows, *heading(context, words("context_page.injected"))]

    def when_empty(self) -> str:
        return super().when_empty() if self.page.log.complete else self.context.words("page.loading")

    def row(self, item: Injected) -> Row:
        words = self.context.words
        kind, texts = item
        tokens = amount(sum(map(len, texts)) // CHARACTERS_PER_TOKEN)
        size = words("context_page.size", count=len(texts), tokens=tokens)
        return Row([(context_title(kind, words), PLAIN)], aside=[(size, self.context.palette.muted)])
