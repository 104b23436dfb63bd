"""The instruction files' place on the screen: their list in the pane, or an editor in its stead."""

from typing import TYPE_CHECKING

from dsh_tui.control.actions import Action
from dsh_tui.control.controller import Controller
from dsh_tui.view.look import Look
from dsh_tui.view.widgets.editor import Editor
from dsh_tui.view.widgets.pane import Pane

if TYPE_CHECKING:
    from dsh_tui.control.instructions.listing import InstructionList


class InstructionsSide:
    def __init__(self, control: Controller, look: Look, pane: Pane, editor: Editor) -> None:
        self._control, self._look, self._pane, self._editor = control, look, pane, editor
        self._list: InstructionList | None = None
        editor.display = False

    def actions(self) -> list[Action]:
        return [
            Action("instructions.show", self._open, commands=("instructions",)),
            Action("instructions.create", lambda: self._open(creating=True), commands=("init",)),
        ]

    def _open(self, *, creating: bool = False) -> None:
        from dsh_tui.control.instructions.listing import InstructionList

        if self._control.has_the_files():
            self._list = self._list or InstructionList(self._control)
            self._list.open(creating=creating)

    def paint(self, width: int) -> bool:
        """False if it is not on the screen."""
        if self._list is None:
            return False
        from dsh_tui.control.instructions.draft import DraftPage
        from dsh_tui.view.pages.instructions import draft_head, list_rows

        page = self._control.pages.last
        if isinstance(page, DraftPage):
            self._pane.show_rows(head := draft_head(page, self._look, width))
            self._pane.styles.max_height, self._editor.display = len(head), True
            return True
        self._pane.styles.max_height, self._editor.display = None, False
        if self._list in self._control.pages:
            self._pane.show_rows(list_rows(self._list, self._look, width, self._pane.size.height))
        return self._list in self._control.pages
