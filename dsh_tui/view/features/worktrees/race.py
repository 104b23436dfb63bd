"""A race's table. Each entry has its figures in columns, and under them its model and its check."""

from dsh_tui.control.features.worktrees.pages import Listed, RacePage
from dsh_tui.control.window.strip import TabState
from dsh_tui.sanitize import one_line
from dsh_tui.view.features.worktrees.listing import change_spans
from dsh_tui.view.kit.context import MARGIN
from dsh_tui.view.kit.formats import amount, duration
from dsh_tui.view.kit.lists import heading
from dsh_tui.view.kit.palette import BOLD, PLAIN
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.spans import Span, width_of
from dsh_tui.view.pages.listing import ListView
from dsh_tui.view.pages.view import note_rows

_COLUMNS = {"worktree": 11, "result": 20, "changes": 22, "time": 9, "tokens": 7}


def _in_columns(cells: list[list[Span]]) -> list[Span]:
    spans = []
    for cell, width in zip(cells, _COLUMNS.values(), strict=True):
        spans += [*cell, (" " * max(1, width - width_of(cell)), PLAIN)]
    return spans[:-1]


class RaceView(ListView[RacePage, Listed]):
    @property
    def has_second_rows(self) -> bool:
        return True

    def head(self, width: int) -> list[Row]:
        context = self.context
        race = self.cursor.item and self.cursor.item.worktree.race
        names = [[(context.words(f"race_column.{name}"), context.palette.muted)] for name in _COLUMNS]
        return [
            *heading(context, context.words("race.title"), race.prompt[:300] if race else ""),
            *note_rows(self.page.note, context, width),
            Row(_in_columns(names), MARGIN),
        ]

    def when_empty(self) -> str:
        return super().when_empty() if self.page.is_loaded else ""

    def row(self, item: Listed) -> Row:
        result = item.worktree.race.result if item.worktree.race else None
        milliseconds: float = result.milliseconds if result else 0
        turn = item.document.turn if item.document else None
        if turn and turn.running and turn.tally.started and not self.context.in_words:
            milliseconds += max(0, self.context.now() * 1000 - turn.tally.started)
        cells = [
            [(item.worktree.branch, BOLD)],
            [self._outcome(item)],
            change_spans(item, self.context) or [("–", PLAIN)],
            [
                (
                    duration(milliseconds, precise=item.state is not TabState.WORKING)
                    if milliseconds
                    else "–",
                    PLAIN,
                )
            ],
            [(amount(result.tokens) if result else "–", PLAIN)],
        ]
        return Row(_in_columns(cells))

    def second_row(self, item: Listed) -> Row:
        race = item.worktree.race
        facts = [race.model, race.result.check_line if race.result else ""] if race else []
        return Row(
            [(one_line(" · ".join(filter(None, facts))), self.context.palette.muted)], [("    ", PLAIN)]
        )

    def _outcome(self, item: Listed) -> Span:
        words = self.context.words
        palette = self.context.palette
        result = item.worktree.race.result if item.worktree.race else None
        if item.state is TabState.WAITING:
            return f"⚠ {words('chat_state.waiting')}", palette.warning
        if item.state is TabState.WORKING:
            return f"● {words('chat_state.working')}", palette.accent
        if item.activity:
            return f"● {words('race.state_checking')}", palette.accent
        if result is None:
            return f"○ {words('race.no_result')}", palette.muted
        if result.ending:
            return f"✗ {words('race.cut_short')}", palette.error
        if result.check_code is None:
            return f"○ {words('race.done')}", PLAIN
        if result.check_code:
            return f"✗ {words('race.failed', code=result.check_code)}", palette.error
        return f"✓ {words('race.passed')}", palette.success
