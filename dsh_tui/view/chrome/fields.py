"""One chat's four editors, and which of them shows."""

from collections.abc import Callable

from dsh_tui.control.core.interfaces import Field, Fields
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.widgets.boxes import Box
from dsh_tui.view.kit.widgets.editor import Editor
from dsh_tui.view.kit.widgets.rows import RowView

_SHARE_OF_HEIGHT = 0.37


class Editors:
    def __init__(self, context: RenderContext, is_secret: Callable[[], bool]) -> None:
        """`is_secret` is about the answer on a card."""
        self._context = context
        self.draft = Editor(context.words, "draft")
        self.answer = Editor(context.words, "answer", is_secret=is_secret)
        self.query = Editor(context.words, "filter", one_line=True)
        self.file = Editor(context.words, "document", has_chips=False)
        self.fields = Fields(self.draft, self.answer, self.query, self.file)
        self._prompts = {
            editor: RowView(context, f"{editor.id}-prompt")
            for editor in (self.draft, self.answer, self.query)
        }
        self.boxes = {
            editor: Box(prompt, editor, id=f"{editor.id}-field", classes="field beside")
            for editor, prompt in self._prompts.items()
        }
        """Each with its prompt. The file has none."""
        for hidden in (self.boxes[self.answer], self.boxes[self.query], self.file):
            hidden.display = False

    def of(self, field: Field) -> Editor:
        return next(editor for editor in (*self.boxes, self.file) if editor is field)

    def place(self, active: Editor, height: int) -> None:
        self.boxes[self.draft].display = active not in (self.query, self.file)
        for editor in (self.answer, self.query):
            self.boxes[editor].display = active is editor
        for editor in self.boxes:
            # In cells: Textual ignores a relative limit when it sizes the parent, and after a resize.
            editor.styles.max_height = max(1, int(height * _SHARE_OF_HEIGHT))

    def draw_prompts(self, lit: Editor | None) -> None:
        palette = self._context.palette
        for editor, prompt in self._prompts.items():
            prompt.paint([Row([("❯", palette.accent if editor is lit else palette.border)])])
