"""Every call to a model, from all windows and scripts, in one database."""

import contextlib
import sqlite3
import time
from collections.abc import Iterator, Mapping
from dataclasses import astuple
from pathlib import Path
from typing import Any

from dsh_tui.config.files import Explained
from dsh_tui.config.paths import home_relative
from dsh_tui.config.prices import Price
from dsh_tui.cost.requests import Line, Payer, Report, Spending
from dsh_tui.document.cost import Cost
from dsh_tui.document.entries import Usage

_VERSION = 1
_SCHEMA = f"""
PRAGMA journal_mode = WAL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS calls (
    time REAL, session TEXT, turn INTEGER, project TEXT, provider TEXT, model TEXT, purpose TEXT,
    input INTEGER, output INTEGER, cache_read INTEGER, cache_write INTEGER, list_cost REAL
);
CREATE INDEX IF NOT EXISTS calls_by_session ON calls (session);
CREATE INDEX IF NOT EXISTS calls_by_time ON calls (time);
CREATE TABLE IF NOT EXISTS sessions (id TEXT PRIMARY KEY, parent TEXT, created INTEGER, budget REAL);
CREATE TABLE IF NOT EXISTS list_prices (provider TEXT, model TEXT, day INTEGER, schedule BLOB);
PRAGMA user_version = {_VERSION};
COMMIT;
"""
_SUMS = (
    "provider, model, count(*), count(input), total(input + output + cache_read = 0),"
    " count(list_cost), total(list_cost),"
    " total(input), total(output), total(cache_read), total(cache_write)"
)
_MOST_ANCESTORS = 1000


class Ledger:
    """Its methods block, and raise Explained. The person's own prices apply to past calls too."""

    def __init__(self, state: Path) -> None:
        self._file = state / "usage.db"
        self._database: sqlite3.Connection | None = None

    def close(self) -> None:
        if self._database:
            self._database.close()
        self._database = None

    def add(
        self,
        payer: Payer,
        project: str,
        route: tuple[str, str],
        purpose: str,
        usage: Usage | None,
        list_cost: float | None,
        when: float,
    ) -> None:
        tokens = astuple(usage) if usage else (None,) * 4
        with self._open() as database:
            _note(database, payer)
            row = (when, payer.session, payer.turn, project, *route, purpose, *tokens, list_cost)
            database.execute(f"INSERT INTO calls VALUES ({', '.join('?' * len(row))})", row)

    def schedule(self, provider: str, model: str, day: int) -> bytes | None:
        query = "SELECT schedule FROM list_prices WHERE provider = ? AND model = ? AND day = ?"
        with self._open() as database:
            return next((found for (found,) in database.execute(query, (provider, model, day))), None)

    def keep_schedule(self, provider: str, model: str, day: int, schedule: bytes) -> None:
        with self._open() as database:
            database.execute("DELETE FROM list_prices WHERE day < ?", [day])
            database.execute("INSERT INTO list_prices VALUES (?, ?, ?, ?)", (provider, model, day, schedule))

    def set_budget(self, payer: Payer, amount: float) -> None:
        with self._open() as database:
            _note(database, payer)
            database.execute("UPDATE sessions SET budget = ? WHERE id = ?", (amount, payer.session))

    def budget(self, payer: Payer, usual: float) -> float:
        with self._open() as database:
            return next((budget for _, _, budget in _lineage(database, payer) if budget is not None), usual)

    def spending(
        self, payer: Payer, prices: Mapping[str, Price], usual_budget: float, since: float
    ) -> Spending:
        lines: list[Line] = []
        by_turn: dict[int, Cost] = {}
        with self._open() as database:
            for session, until, _ in _lineage(database, payer):
                span = ("session = ? AND time BETWEEN ? AND ?", session, since, until)
                lines += _lines(database, prices, "session", *span)
                turns = _lines(
                    database, prices, "turn", f"purpose != 'side-question' AND {span[0]}", *span[1:]
                )
                by_turn = {int(line.name): line.cost for line in turns} | by_turn
        total = _sum("", lines)
        return Spending(total.cost, by_turn, total.calls, self.budget(payer, usual_budget))

    def report(self, prices: Mapping[str, Price], days: int) -> Report:
        year, month, day = time.localtime()[:3]
        since = time.mktime((year, month, day - days + 1, 0, 0, 0, 0, 0, -1))
        with self._open() as database:
            by_day, *others = (
                _lines(database, prices, column, "time >= ?", since)
                for column in (
                    "date(time, 'unixepoch', 'localtime')",
                    "project",
                    "provider || '/' || model",
                    "purpose",
                )
            )
        for lines in others:
            lines.sort(key=lambda line: (line.cost.largest, line.usage.total), reverse=True)
        return Report(_sum("", by_day), by_day[::-1], *others)

    @contextlib.contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            if self._database is None:
                self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._database = sqlite3.connect(self._file, check_same_thread=False)
                self._database.execute("PRAGMA synchronous = NORMAL")
                if (version := self._database.execute("PRAGMA user_version").fetchone()[0]) == 0:
                    self._database.executescript(_SCHEMA)
                elif version != _VERSION:
                    raise sqlite3.DatabaseError(f"version {version}")
            with self._database:
                yield self._database
        except (sqlite3.Error, OSError, UnicodeError) as error:
            self.close()
            raise Explained("file.unreadable", file=home_relative(self._file), cause=error) from error


def _note(database: sqlite3.Connection, payer: Payer) -> None:
    query = "INSERT OR IGNORE INTO sessions VALUES (?, ?, ?, NULL)"
    database.execute(query, (payer.session, payer.parent, payer.created))


def _lineage(database: sqlite3.Connection, payer: Payer) -> Iterator[tuple[str, float, float | None]]:
    """The session and its ancestors, each with the time up to which it counts, and its budget."""
    session = payer.session
    until = float("inf")
    unrecorded = (payer.parent, payer.created, None)
    for _ in range(_MOST_ANCESTORS):
        found = database.execute("SELECT parent, created, budget FROM sessions WHERE id = ?", [session])
        parent, created, budget = found.fetchone() or unrecorded
        yield session, until, budget
        if not parent:
            return
        session = parent
        until = created / 1000
        unrecorded = ("", 0, None)


def _lines(
    database: sqlite3.Connection, prices: Mapping[str, Price], by: str, condition: str, *values: object
) -> list[Line]:
    parts: dict[str, list[Line]] = {}
    query = f"SELECT {by}, {_SUMS} FROM calls WHERE {condition} GROUP BY 1, 2, 3 ORDER BY 1"
    for name, *sums in database.execute(query, values):
        parts.setdefault(str(name), []).append(_priced(prices, *sums))
    return [_sum(name, lines) for name, lines in parts.items()]


def _priced(prices: Mapping[str, Price], provider: str, model: str, calls: int, *sums: Any) -> Line:
    counted, silent, listed, list_cost, *tokens = sums
    usage = Usage(*map(int, tokens))
    cost = Cost((("USD", list_cost),) if listed else (), counted - listed)
    if counted > silent and (price := prices.get(f"{provider}/{model}".lower()) or prices.get(model.lower())):
        cached = [price.input if rate is None else rate for rate in (price.cache_read, price.cache_write)]
        amount = sum(
            count * rate for count, rate in zip(tokens, (price.input, price.output, *cached), strict=True)
        )
        cost = Cost(((price.currency.upper(), amount / 1e6),), int(silent))
    return Line("", calls, usage, cost, calls - counted)


def _sum(name: str, lines: list[Line]) -> Line:
    usage = Usage(*map(sum, zip(*(astuple(line.usage) for line in lines), strict=True)))
    cost = sum((line.cost for line in lines), Cost())
    return Line(name, sum(line.calls for line in lines), usage, cost, sum(line.uncounted for line in lines))
