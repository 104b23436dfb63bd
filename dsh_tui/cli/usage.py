"""`dsh-tui usage`: the estimates of /usage, without the interface."""

import contextlib
from dataclasses import asdict

from dsh_tui.cli.scripts import Script
from dsh_tui.config.settings import load_settings
from dsh_tui.cost.ledger import Ledger
from dsh_tui.cost.requests import Line
from dsh_tui.cost.table import rows_of, summary_of
from dsh_tui.exits import Exit
from dsh_tui.headless.outcome import FORMAT_VERSION

_BAR_CELLS = 20


def main(script: Script) -> Exit:
    return script.carry_out(_report(script))


async def _report(script: Script) -> Exit:
    words = script.words
    days = script.given.days
    loaded = load_settings(script.paths.settings, {}, {})
    for problem in loaded.problems:
        script.note(words.explain(problem))
    with contextlib.closing(Ledger(script.paths.state)) as ledger:
        report = ledger.report(loaded.prices, days)
    if script.wants_json:
        sections = {name: list(map(_as_json, lines)) for name, lines in report.sections.items()}
        script.emit(
            {"version": FORMAT_VERSION, "estimate": True, "total": _as_json(report.total), **sections}
        )
        return Exit()
    print("\n".join(summary_of(report, days, words)))
    for name, lines in report.sections.items():
        if lines:
            print(f"\n{words(f'usage_section.{name}')}")
        for row in rows_of(name, lines, report, words):
            bar = ("█" * round(row.share * _BAR_CELLS)).ljust(_BAR_CELLS, "░")
            figures = words("cost.figures", tokens=f"{row.tokens:>13,}", cached=f"{row.cached:>4}")
            print(f"  {bar} {row.cost:>10} {figures}  {row.name}")
    return Exit()


def _as_json(line: Line) -> dict[str, object]:
    return {
        **({"name": line.name} if line.name else {}),
        **line.cost.as_json(),
        "known_cost": dict(line.cost.amounts),
        "calls": line.calls,
        "unpriced_calls": line.cost.unpriced,
        "uncounted_calls": line.uncounted,
        "usage": asdict(line.usage),
        "cache_share": line.cache_share,
    }
