"""What can be done on the open page, as a row of buttons that name their keys."""

from dsh_tui.config.keys import key_label
from dsh_tui.control.core.actions import Actions
from dsh_tui.control.pages.page import VERBS, Page
from dsh_tui.view.kit.context import MARGIN, RenderContext
from dsh_tui.view.kit.palette import PLAIN
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.spans import width_of

_GAP = ("  ", PLAIN)


def button_rows(page: Page, actions: Actions, context: RenderContext, width: int) -> list[Row]:
    rows: list[Row] = []
    verbs = page.verbs
    palette = context.palette
    for name in (name for name in VERBS if name in verbs and verbs[name].label):
        action = actions[f"page.{name}"]
        key = actions.key_for(action.id) or ""
        button = [
            (f"{key_label(key)} " if key else "", palette.accent),
            (context.words(verbs[name].label), PLAIN),
        ]
        if not rows or width_of([*MARGIN, *rows[-1].body, *button]) > width:
            rows.append(Row(gutter=MARGIN, fill=palette.on_surface))
        row = rows[-1]
        start = width_of([*MARGIN, *row.body])
        row.body = [*row.body, *button, _GAP]
        row.targets = [*row.targets, (start, start + width_of(button), action.run)]
    for row in rows:
        row.body = row.body[:-1]
    return rows
