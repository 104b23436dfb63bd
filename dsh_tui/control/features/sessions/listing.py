"""Asking DSH which sessions have been used."""

import asyncio
from collections.abc import Callable

from dsh_tui.runtime.api import Api
from dsh_tui.runtime.errors import Refused
from dsh_tui.runtime.values import SessionRow

# Only a process that has just ended leaves a misleading row, so only the newest are worth a call each.
MOST_CONFIRMED = 30


async def used_sessions(api: Api) -> list[SessionRow]:
    """Those that are not blank, the most recently used first."""

    async def confirm(row: SessionRow) -> SessionRow:
        try:
            return await api.confirm(row)
        except Refused:
            # It stays in the list, and opening it names what is wrong.
            return row

    rows = await api.sessions()
    doubtful = [row for row in rows if not row.subagent and row.needs_confirming][:MOST_CONFIRMED]
    confirmed = {row.id: row for row in await asyncio.gather(*map(confirm, doubtful))}
    return [row for hinted in rows if not (row := confirmed.get(hinted.id, hinted)).blank]


class Listing:
    """A thousand sessions take DSH over a second, so the welcome and the picker share one answer."""

    def __init__(self, may_share: Callable[[], bool]) -> None:
        self._may_share = may_share
        self._under_way: asyncio.Future[list[SessionRow] | None] | None = None
        """It ends with None if the call failed or was cancelled."""

    async def used(self, api: Api) -> list[SessionRow]:
        if self._under_way and self._may_share():
            shared = await asyncio.shield(self._under_way)
            if shared is not None:
                return shared
        answer = self._under_way = asyncio.get_running_loop().create_future()
        rows = None
        try:
            rows = await used_sessions(api)
            return rows
        finally:
            answer.set_result(rows)
            self._under_way = None
