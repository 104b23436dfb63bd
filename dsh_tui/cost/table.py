"""A report as the cells of a table, for /usage and for `dsh-tui usage`."""

from typing import NamedTuple

from dsh_tui.config.catalog import Catalog
from dsh_tui.config.paths import home_relative
from dsh_tui.cost.requests import Line, Report
from dsh_tui.sanitize import one_line


class TableRow(NamedTuple):
    name: str
    share: float
    """Of the section's largest: by cost, or by tokens if a price is unknown or the currencies differ."""
    cost: str
    tokens: int
    cached: str


def rows_of(section: str, lines: list[Line], report: Report, words: Catalog) -> list[TableRow]:
    def size(line: Line) -> float:
        return line.cost.largest if is_priced else line.usage.total

    def name_of(line: Line) -> str:
        if section == "purposes":
            return words.get(f"purpose.{line.name}", line.name)
        return home_relative(line.name) if section == "projects" else line.name

    is_priced = report.total.cost.as_json()["cost"]
    largest = max(map(size, lines), default=0) or 1
    return [
        TableRow(
            one_line(name_of(line)),
            size(line) / largest,
            cost_text(line, words),
            line.usage.total,
            _cached(line),
        )
        for line in lines
    ]


def cost_text(line: Line, words: Catalog) -> str:
    return line.cost.text(words("cost.unknown")) or words("cost.unknown")


def summary_of(report: Report, days: int, words: Catalog) -> list[str]:
    total = report.total
    if not total.calls:
        return [words("cost.nothing", days=days)]
    lines = [
        words("cost.total", days=days, cost=cost_text(total, words), count=total.calls, cached=_cached(total))
    ]
    if total.cost.unpriced:
        lines.append(words("cost.unpriced", count=total.cost.unpriced))
    if total.uncounted:
        lines.append(words("cost.uncounted", count=total.uncounted))
    return lines


def _cached(line: Line) -> str:
    return "–" if line.cache_share is None else f"{line.cache_share:.0%}"
