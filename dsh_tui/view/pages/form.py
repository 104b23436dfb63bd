"""A form's rows: its title above and its notes below stay put while the values scroll."""

from dsh_tui.control.form import Blank, Form
from dsh_tui.foreign import one_line
from dsh_tui.view.look import MARGIN, Look
from dsh_tui.view.pages.base import ListWindow, heading, note_rows
from dsh_tui.view.palette import BOLD, PLAIN
from dsh_tui.view.text.rows import Row, paragraph
from dsh_tui.view.text.spans import cells, padded
from dsh_tui.view.widgets.pane import Pane

_LABEL_CELLS = 16
_HINT_ROWS = 2


def paint_form(form: Form, window: ListWindow, look: Look, pane: Pane) -> None:
    words, palette, (width, height), rows = look.words, look.palette, pane.size, form.rows

    def click(index: int) -> None:
        again, form.highlighted = index == form.highlighted, index
        form.move(0)
        if form.blank is None or (again and form.can_step):
            form.step(1)

    def draw(blank: Blank | None, is_current: bool) -> Row:
        if blank is None:
            return Row([(f"{'▾' if form.shows_advanced else '▸'} {words('form.advanced')}", palette.muted)])
        label, value = words(blank.label), one_line(form.value_of(blank))
        if blank.choices:
            value = value if blank.name == "host" else words(f"choice.{value}")
            value = f"‹ {value} ›" if is_current else value
        caret = "▏" * (is_current and not blank.choices)
        return Row(
            [(value, PLAIN), (caret, palette.accent), (blank.default * (not value), palette.muted)],
            [(padded(label, max(_LABEL_CELLS, cells(label) + 1)), BOLD if is_current else palette.muted)],
        )

    head = heading(look, words(form.title))[height < 10 : 2 + (height >= 14)]
    hint = paragraph([(words(form.blank.hint), palette.muted)], width - 1, MARGIN) if form.blank else []
    below = [*note_rows(form.note, look, width), *hint][: max(0, height - len(head) - 2)]
    window.height = max(1, height - len(head) - max(len(below), _HINT_ROWS * (height >= 10)))
    body = window.rows(len(rows), form.highlighted, lambda at: draw(rows[at], at == form.highlighted), click)
    pane.show_rows([*head, *body, *[Row()] * (height - len(head) - len(body) - len(below)), *below])
