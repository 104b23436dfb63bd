"""A report's sections, with their labels in a column."""

from dsh_tui.control.pages.report import MARKS, Health, ReportPage, Section
from dsh_tui.sanitize import one_line
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.kit.palette import BOLD, PLAIN
from dsh_tui.view.kit.text.body import Body, Lazy, Stack, fixed
from dsh_tui.view.kit.text.listings import prose
from dsh_tui.view.kit.text.rows import Row, paragraph
from dsh_tui.view.kit.text.spans import cells, padded
from dsh_tui.view.pages.text import ScrollingView


class ReportView(ScrollingView[ReportPage]):
    def title(self) -> str:
        return self.context.words(self.page.title)

    def content(self) -> object:
        return self.page.sections, self.page.trouble

    def body(self, width: int) -> Body | None:
        if self.page.trouble:
            return self.trouble(self.page.trouble)
        if self.page.sections is None:
            return None
        return Stack(*(_section(one, self.context) for one in self.page.sections))


def _section(section: Section, context: RenderContext) -> Body:
    palette = context.palette
    lines = section.lines
    styles = {Health.OK: palette.success, Health.WARNING: palette.warning, Health.FAILED: palette.error}
    widest = max((cells(one_line(line.label)) for line in lines), default=0) + 2
    blank = "  " if any(line.health for line in lines) else ""

    def draw(index: int, width: int) -> list[Row]:
        line = lines[index]
        column = min(widest, width // 3)
        mark = (f"{MARKS[line.health]} ", styles[line.health]) if line.health else (blank, PLAIN)
        label = one_line(line.label)
        text = [(one_line(line.text), PLAIN)]
        if cells(label) + 2 <= column:
            return paragraph(text, width, [mark, (padded(label, column), palette.accent)])
        below = paragraph(text, width, [(blank + " " * column, PLAIN)]) if line.text else []
        return [*paragraph([(label, palette.accent)], width, [mark]), *below]

    title = [fixed(Row([(one_line(section.title), BOLD)]))] if section.title else []
    note = [prose(section.note, palette.muted)] if section.note else []
    return Stack(*title, Lazy(len(lines), draw), *note, fixed(Row()))
