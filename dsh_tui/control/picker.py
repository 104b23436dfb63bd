"""The list of sessions to resume, filtered as the person types."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from dsh_tui.control.pages import Page
from dsh_tui.control.targets import in_workspace
from dsh_tui.control.window import Window
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.errors import Refused
from dsh_tui.runtime.values import SessionRow

# Only a process that has just ended leaves a misleading row, so only the newest are worth a call each.
MOST_CONFIRMED = 30


class SessionPicker(Page):
    placeholder = "picker.placeholder"

    def __init__(
        self,
        window: Window,
        workspace: Path,
        current: str,
        on_close: Callable[[], None],
        on_choose: Callable[[str], None],
    ) -> None:
        self._window = window
        self._on_close, self._on_choose = on_close, on_choose
        self.workspace = workspace
        self.current = current
        self.everywhere = False
        self.loaded = False
        self.highlighted = 0
        self.matches: list[SessionRow] = []
        self._rows: list[SessionRow] = []
        self._local: set[str] = set()

    @property
    def can_choose(self) -> bool:
        return bool(self.matches)

    def choose(self) -> None:
        self._on_choose(self.matches[self.highlighted].id)

    def closed(self) -> None:
        self._on_close()

    async def load(self, api: Api) -> None:
        rows = [row for row in await api.sessions() if not row.subagent]
        doubtful = [row for row in rows if row.blank or not row.title][:MOST_CONFIRMED]
        confirmed = {row.id: row for row in await asyncio.gather(*(_confirm(api, row) for row in doubtful))}
        self._rows = [row for hinted in rows if not (row := confirmed.get(hinted.id, hinted)).blank]
        self._local = await asyncio.to_thread(
            lambda: {row.id for row in self._rows if in_workspace(row, self.workspace)}
        )
        self.loaded = True
        self._match()

    def filter(self, query: str) -> None:
        if query != self.query:
            self.query = query
            self._match()

    def toggle_scope(self) -> None:
        self.everywhere = not self.everywhere
        self._match()

    def move(self, rows: int) -> None:
        self.highlighted = max(0, min(self.highlighted + rows, len(self.matches) - 1))

    def _match(self) -> None:
        words = self.query.casefold().split()

        def matches(row: SessionRow) -> bool:
            text = f"{row.title} {row.cwd if self.everywhere else ''}".casefold()
            return all(word in text for word in words) or self.query.strip() == row.id

        self.matches = [
            row for row in self._rows if (self.everywhere or row.id in self._local) and matches(row)
        ]
        self.highlighted = 0
        self._window.changed()


async def _confirm(api: Api, row: SessionRow) -> SessionRow:
    try:
        return await api.confirm(row)
    except Refused:
        # It stays in the list, and opening it names what is wrong.
        return row
