"""The estimates by day, project, model and purpose, each with a bar."""

from dsh_tui.control.features.cost.page import UsagePage
from dsh_tui.cost.requests import USUAL_DAYS
from dsh_tui.cost.table import TableRow, rows_of, summary_of
from dsh_tui.view.kit.formats import amount
from dsh_tui.view.kit.meters import share_bar
from dsh_tui.view.kit.palette import BOLD, PLAIN
from dsh_tui.view.kit.text.body import Body, Stack, fixed, single
from dsh_tui.view.kit.text.listings import prose
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.spans import cells, end_of, padded
from dsh_tui.view.pages.text import ScrollingView

_FIGURE_CELLS = 8
_WIDEST_NAME = 36
_WIDEST_BAR = 20


def _right(text: str, width: int) -> str:
    return " " * max(1, width - cells(text)) + text


class UsageView(ScrollingView[UsagePage]):
    def title(self) -> str:
        return self.context.words("cost.title")

    def content(self) -> object:
        return self.page.found, self.page.trouble

    def body(self, width: int) -> Body | None:
        if self.page.trouble:
            return self.trouble(self.page.trouble)
        if self.page.found is None:
            return None
        words = self.context.words
        spending, report = self.page.found
        own = words("cost.session", cost=spending.total.text(words("cost.unknown")) or "–")
        if spending.budget:
            own += f" · {words('cost.of_budget', amount=f'{spending.budget:g}')}"
        sections = {
            name: rows_of(name, lines, report, words) for name, lines in report.sections.items() if lines
        }
        lead = [prose(text) for text in (own, *summary_of(report, USUAL_DAYS, words))]
        return Stack(*lead, single(lambda width: self._table(sections, width)), fixed(Row()))

    def _table(self, sections: dict[str, list[TableRow]], width: int) -> list[Row]:
        words = self.context.words
        palette = self.context.palette
        every = [row for rows in sections.values() for row in rows]
        cost_cells = max([_FIGURE_CELLS, *(cells(row.cost) for row in every)]) + 2
        room = max(12, width - cost_cells - 2 * _FIGURE_CELLS)
        name_cells = min(_WIDEST_NAME, room * 3 // 4, max([12, *(cells(row.name) + 1 for row in every)]))
        bar_cells = 0 if self.context.in_words else min(_WIDEST_BAR, room - name_cells)

        def figures(cost: str, tokens: str, cached: str) -> str:
            return _right(cost, cost_cells) + _right(tokens, _FIGURE_CELLS) + _right(cached, _FIGURE_CELLS)

        drawn = []
        names = figures(words("cost.estimate"), words("race_column.tokens"), words("cost.cached"))
        for section, rows in sections.items():
            title = padded(words(f"usage_section.{section}"), name_cells + bar_cells)
            drawn += [Row(), Row([(title, BOLD), (names, palette.muted)])]
            for row in rows:
                name = padded(end_of(row.name, name_cells - 1), name_cells)
                numbers = figures(row.cost, amount(row.tokens), row.cached)
                drawn.append(
                    Row([(name, PLAIN), *share_bar(row.share, bar_cells, palette), (numbers, PLAIN)])
                )
        return drawn
