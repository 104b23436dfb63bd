"""The actions that edit text."""

from collections.abc import Callable
from functools import partial

from dsh_tui.control.core.actions import Action, Hint
from dsh_tui.control.core.interfaces import OuterTerminal
from dsh_tui.control.core.key_owner import IN_COMPOSER
from dsh_tui.control.input.focus import KeyFocus
from dsh_tui.control.pages.page import Pages
from dsh_tui.control.pages.text import TextPage
from dsh_tui.view.kit.widgets.editor import Editor

_MOVES: dict[str, Callable[[Editor], object]] = {
    "left": Editor.action_cursor_left,
    "right": Editor.action_cursor_right,
    "up": Editor.action_cursor_up,
    "down": Editor.action_cursor_down,
    "word_left": Editor.action_cursor_word_left,
    "word_right": Editor.action_cursor_word_right,
    "line_start": lambda editor: editor.move_cursor((editor.cursor_location[0], 0)),
    "line_end": lambda editor: editor.move_cursor(
        (row := editor.cursor_location[0], len(editor.document[row]))
    ),
    "select_left": partial(Editor.action_cursor_left, select=True),
    "select_right": partial(Editor.action_cursor_right, select=True),
    "select_up": partial(Editor.action_cursor_up, select=True),
    "select_down": partial(Editor.action_cursor_down, select=True),
    "select_line_start": partial(Editor.action_cursor_line_start, select=True),
    "select_line_end": partial(Editor.action_cursor_line_end, select=True),
}
_EDITS: dict[str, Callable[[Editor], object]] = {
    "newline": Editor.newline,
    "delete_left": Editor.action_delete_left,
    "delete_right": Editor.action_delete_right,
    "cut_word_left": lambda editor: editor.cut_to(editor.get_cursor_word_left_location()),
    "cut_word_right": lambda editor: editor.cut_to(editor.get_cursor_word_right_location()),
    "cut_to_line_start": lambda editor: editor.cut_to(editor.line_start()),
    "cut_to_line_end": lambda editor: editor.cut_to(editor.line_end()),
    "yank": Editor.yank,
    "undo": Editor.undo,
    "redo": Editor.redo,
}


def editor_actions(
    focus: KeyFocus, pages: Pages, outer: OuterTerminal, active: Callable[[], Editor]
) -> list[Action]:
    def run(name: str) -> None:
        if pages.top and focus.at_draft and active().is_empty and name in _MOVES:
            # With nothing to move in, it is no reason to close the page.
            if name in ("line_start", "line_end"):
                pages.top.move_to(end=name == "line_end")
            return
        focus.editing()
        editor = active()
        editor.go(partial((_MOVES | _EDITS)[name], editor))

    def copy_selection() -> None:
        editor = active()
        outer.copy(editor.expanded(editor.selected_text))
        editor.move_cursor(editor.cursor_location)

    def open_paste() -> None:
        editor = active()
        if (chip := editor.nearest_paste()) and not editor.open_paste(chip):
            pages.push(TextPage(chip.strip("⟦⟧"), editor.expanded(chip), "text"))

    return [
        Action(
            "editor.open_paste",
            open_paste,
            lambda: active().nearest_paste(),
            scope=IN_COMPOSER,
            hint=Hint(312),
        ),
        *(Action(f"editor.{name}", partial(run, name), edits_text=True) for name in _MOVES | _EDITS),
        Action("selection.copy", copy_selection, lambda: active().selected_text and not active().is_secret()),
    ]
