"""A form's rows: its title above and its notes below stay put while the values scroll."""

from dsh_tui.control.pages.form import Form
from dsh_tui.sanitize import one_line
from dsh_tui.view.kit.context import MARGIN, RenderContext
from dsh_tui.view.kit.lists import ListWindow, heading
from dsh_tui.view.kit.palette import BOLD, PLAIN
from dsh_tui.view.kit.text.rows import Row, paragraph
from dsh_tui.view.kit.text.spans import cells, padded
from dsh_tui.view.kit.widgets.pane import Pane
from dsh_tui.view.pages.view import PageView, note_rows

_LABEL_CELLS = 16
_HINT_ROWS = 2
_ROOMY_HEIGHT = 10
_SPACIOUS_HEIGHT = 14


class FormView(PageView[Form]):
    def __init__(self, page: Form, context: RenderContext) -> None:
        super().__init__(page, context)
        self._window = ListWindow(context)

    def draw(self, pane: Pane) -> None:
        form = self.page
        context = self.context
        width, height = pane.size
        above, title, under = heading(context, context.words(form.title))
        head = [above, title] if height >= _ROOMY_HEIGHT else [title]
        if height >= _SPACIOUS_HEIGHT:
            head.append(under)
        below = note_rows(form.note, context, width)
        if form.field:
            below += paragraph([(context.words(form.field.hint), context.palette.muted)], width - 1, MARGIN)
        below = below[: max(0, height - len(head) - 2)]
        reserved = _HINT_ROWS if height >= _ROOMY_HEIGHT else 0
        self._window.height = max(1, height - len(head) - max(len(below), reserved))
        body = self._window.rows(len(form.cursor), form.cursor.index, self._row, form.click)
        pane.show_rows([*head, *body, *[Row()] * (height - len(head) - len(body) - len(below)), *below])

    def _row(self, index: int) -> Row:
        form = self.page
        words = self.context.words
        palette = self.context.palette
        is_current = index == form.cursor.index
        if (field := form.cursor.items[index]) is None:
            return Row([(f"{'▾' if form.shows_advanced else '▸'} {words('form.advanced')}", palette.muted)])
        label = f"{words(field.label)} {field.number}" if field.number else words(field.label)
        value = one_line(form.value_of(field))
        if field.choices:
            value = value if field.has_names else words(f"choice.{value}")
            value = f"‹ {value} ›" if is_current else value
        caret = "▏" if is_current and not field.choices else ""
        return Row(
            [(value, PLAIN), (caret, palette.accent), ("" if value else field.default, palette.muted)],
            [(padded(label, max(_LABEL_CELLS, cells(label) + 1)), BOLD if is_current else palette.muted)],
        )
