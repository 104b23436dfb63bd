"""The session picker's rows."""

from dsh_tui.config.paths import home_relative
from dsh_tui.control.picker import SessionPicker
from dsh_tui.foreign import one_line
from dsh_tui.runtime.values import SessionRow
from dsh_tui.view.formats import ago
from dsh_tui.view.look import Look
from dsh_tui.view.pages.base import ListWindow, heading
from dsh_tui.view.palette import PLAIN
from dsh_tui.view.text.rows import Row
from dsh_tui.view.widgets.pane import Pane


def paint_picker(picker: SessionPicker, window: ListWindow, look: Look, pane: Pane) -> None:
    words, count = look.words, len(picker.matches)
    scope = words("picker.everywhere") if picker.everywhere else home_relative(picker.workspace)
    corner = [(f"{picker.highlighted + 1}/{count}", look.palette.muted)] if count else []

    def click(index: int) -> None:
        picker.highlighted = index
        picker.choose()

    def body() -> list[Row]:
        return window.rows(
            count, picker.highlighted, lambda at: _row(picker, picker.matches[at], look), click
        )

    when_empty = words("picker.none" if picker.loaded else "page.loading")
    window.paint(pane, heading(look, words("picker.title"), scope, corner), body, when_empty)


def _row(picker: SessionPicker, session: SessionRow, look: Look) -> Row:
    muted, words = look.palette.muted, look.words
    facts = [
        words("picker.current") if session.id == picker.current else "",
        words("picker.old_format") if session.old_format else "",
        words("picker.turns", count=session.turns) if session.turns else "",
        ago(session.updated, look.now(), words),
    ]
    place = f"  {one_line(home_relative(session.cwd))}" if picker.everywhere else ""
    title = one_line(session.title) or words("session.untitled")
    return Row([(title, PLAIN), (place, muted)], aside=[(" · ".join(filter(None, facts)), muted)])
