"""Vim's modes in the composer. In insert mode the composer edits as ever."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from dsh_tui.control.core.interfaces import Field, Marked
from dsh_tui.control.core.key_owner import KeyOwner
from dsh_tui.control.input.focus import KeyFocus

if TYPE_CHECKING:
    from dsh_tui.vim.editor import Vim

_NAMED = {"escape": "\x1b", "ctrl+r": "\x12", "backspace": "h", "delete": "x", "left": "h", "right": "l"}
_ARROWS = {"up": "k", "down": "j"}
_STARTS_A_LINE = "/!@"


class VimKeys:
    def __init__(self, draft: Field, focus: KeyFocus, is_on: Callable[[], bool]) -> None:
        self._draft = draft
        self._focus = focus
        self._is_on = is_on
        self._vim: Vim | None = None

    @property
    def mode(self) -> str:
        """Empty while it is turned off."""
        if not self._is_on():
            return ""
        return self._vim.mode if self._vim else "insert"

    @property
    def pending(self) -> str:
        return self._vim.keys if self._vim else ""

    @property
    def is_commanding(self) -> bool:
        return self.mode not in ("", "insert")

    def takes(self, key: str, text: str | None) -> bool:
        """Otherwise the keymap has it. So Esc interrupts only from normal mode."""
        if not self.mode or self._focus.owner is not KeyOwner.COMPOSER:
            return False
        is_at_rest = self.mode == "normal" and not self.pending
        if key == "escape":
            return not is_at_rest
        if not self.is_commanding or (is_at_rest and self._draft.is_empty and key in ("?", "ctrl+r")):
            return False
        return bool(text) or key in _NAMED or (key in _ARROWS and not is_at_rest)

    def as_arrow(self, key: str) -> str:
        """Past the first or the last line, k and j go on through the history."""
        if self.mode != "normal" or self.pending or self._focus.owner is not KeyOwner.COMPOSER:
            return ""
        if key == "k" and self._draft.on_first_row:
            return "up"
        return "down" if key == "j" and self._draft.on_last_row else ""

    def press(self, key: str, text: str | None) -> None:
        from dsh_tui.vim.editor import Vim
        from dsh_tui.vim.edits import Buffer

        vim = self._vim = self._vim or Vim()
        self._focus.editing()
        if text and text in _STARTS_A_LINE and self._draft.is_empty and not self.pending:
            self.start_inserting()
            self._draft.type(text)
            return
        before = self._draft.marked
        after = vim.press(text or (_NAMED | _ARROWS)[key], Buffer(before.text, before.cursor))
        span = vim.selection
        self._draft.show_marked(Marked(*after, span and (span.start, span.end)))

    def start_inserting(self) -> None:
        """Each message begins in insert mode."""
        if self._vim:
            from dsh_tui.vim.edits import Buffer

            self._vim.start_inserting(Buffer(*self._draft.marked[:2]))
