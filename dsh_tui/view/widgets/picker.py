"""The session picker's rows."""

from collections.abc import Callable
from functools import partial

from dsh_tui.config.paths import home_relative
from dsh_tui.control.picker import SessionPicker
from dsh_tui.foreign import one_line
from dsh_tui.runtime.values import SessionRow
from dsh_tui.view.formats import ago
from dsh_tui.view.look import MARGIN, Look
from dsh_tui.view.palette import BOLD, PLAIN
from dsh_tui.view.text.rows import Row
from dsh_tui.view.widgets.rows import RowView


class PickerView(RowView):
    def __init__(self, look: Look, choose: Callable[[], None]) -> None:
        super().__init__(look, "picker")
        self._choose = choose
        self._picker: SessionPicker | None = None
        self._first = 0

    def wheel(self, rows: int) -> None:
        if self._picker is not None:
            self._picker.move(rows)

    def show(self, picker: SessionPicker, height: int) -> None:
        self._picker = picker
        palette, words = self.look.palette, self.look.words
        scope = words("picker.everywhere") if picker.everywhere else one_line(home_relative(picker.workspace))
        count = [(f"{picker.highlighted + 1}/{len(picker.matches)}", palette.muted)] if picker.matches else []
        rows = [
            Row(),
            Row([(words("picker.title"), BOLD), (f"  {scope}", palette.muted)], MARGIN, count),
            Row(),
        ]
        room = max(1, height - len(rows))
        self._first = max(0, min(self._first, picker.highlighted), picker.highlighted - room + 1)
        shown = range(self._first, min(self._first + room, len(picker.matches)))
        rows += [self._row(picker, index, picker.matches[index]) for index in shown]
        if not picker.matches:
            rows.append(
                Row([(words("picker.none" if picker.loaded else "picker.loading"), palette.muted)], MARGIN)
            )
        self.paint(rows[-max(1, height) :])

    def _row(self, picker: SessionPicker, index: int, session: SessionRow) -> Row:
        palette, words, current = self.look.palette, self.look.words, index == picker.highlighted
        facts = [
            words("picker.current") if session.id == picker.current else "",
            words("picker.old_format") if session.old_format else "",
            words("picker.turns", count=session.turns) if session.turns else "",
            ago(session.updated, self.look.now(), words),
        ]
        place = f"  {one_line(home_relative(session.cwd))}" if picker.everywhere else ""
        return Row(
            [
                (one_line(session.title) or words("session.untitled"), BOLD if current else PLAIN),
                (place, palette.muted),
            ],
            [("❯ " if current else "  ", palette.accent)],
            [(" · ".join(filter(None, facts)), palette.muted)],
            fill=palette.on_user if current else None,
            on_click=partial(self._pick, picker, index),
        )

    def _pick(self, picker: SessionPicker, index: int) -> None:
        picker.highlighted = index
        self._choose()
