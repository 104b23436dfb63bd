"""The list of sessions to resume: titles are filtered at once, and content is searched meanwhile."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.cursor import ListCursor
from dsh_tui.control.core.services import Services
from dsh_tui.control.pages.page import Page
from dsh_tui.control.session.session_set import SessionSet
from dsh_tui.control.session.targets import is_same_directory
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.errors import Disconnected, Refused
from dsh_tui.runtime.values import SessionRow
from dsh_tui.signals import Signal

# Only a process that has just ended leaves a misleading row, so only the newest are worth a call each.
MOST_CONFIRMED = 30
SEARCH_AFTER = 0.25
_LONGEST_SEARCH = 500


@dataclass(frozen=True, slots=True)
class Listed:
    session: SessionRow
    is_child: bool = False
    children: int = 0
    unfolded: bool = False
    snippet: str = ""


async def used_sessions(api: Api) -> list[SessionRow]:
    """Those that are not blank, the most recently used first."""

    async def confirm(row: SessionRow) -> SessionRow:
        try:
            return await api.confirm(row)
        except Refused:
            # It stays in the list, and opening it names what is wrong.
            return row

    rows = await api.sessions()
    doubtful = [row for row in rows if not row.subagent and (row.blank or not row.title)][:MOST_CONFIRMED]
    confirmed = {row.id: row for row in await asyncio.gather(*map(confirm, doubtful))}
    return [row for hinted in rows if not (row := confirmed.get(hinted.id, hinted)).blank]


class SessionPicker(Page):
    kind = "sessions"
    needs_dsh = False
    placeholder = "picker.search"

    def __init__(
        self,
        services: Services,
        connection: DshConnection,
        sessions: SessionSet,
        workspace: Path,
        current: str,
    ) -> None:
        """`current` is the id of the session that is open."""
        super().__init__()
        self._services = services
        self._connection = connection
        self._cursor = ListCursor[Listed](key=lambda one: one.session.id)
        self.sessions = sessions
        self.chosen = Signal[[SessionRow]]()
        self.workspace = workspace
        self.current = current
        self.everywhere = False
        self.loaded = False
        self.search_failure = ""
        self.in_background: dict[str, str] = {}
        """Those that the background host has open, with the message key of what each does, if anything."""
        self._rows: list[SessionRow] = []
        self._local: set[str] = set()
        self._toggled: set[str] = set()
        self._snippets: dict[str, str] = {}
        self._searching: asyncio.Task[None] | None = None
        self.own(services.start(self._load()))

    @property
    def cursor(self) -> ListCursor[Listed]:
        return self._cursor

    @property
    def can_step(self) -> bool:
        return (one := self.cursor.item) is not None and bool(one.children or one.is_child)

    @property
    def has_snippets(self) -> bool:
        return bool(self._snippets)

    @property
    def is_searching(self) -> bool:
        return self._searching is not None and not self._searching.done()

    def choose(self) -> None:
        if self.cursor.item:
            self.chosen.emit(self.cursor.item.session)

    def filter(self, query: str) -> None:
        self.query = query
        self._snippets = {}
        self.search_failure = ""
        if self._searching is not None:
            self._searching.cancel()
        self._searching = None
        if query.strip():
            self._searching = self._services.start(self._search(query.strip()))
            self.own(self._searching)
        self._match()

    def toggle_scope(self) -> None:
        self.everywhere = not self.everywhere
        self._match()

    def step(self, steps: int) -> None:
        """Right shows a session's forks and subagents, and Left folds them away."""
        parent = next(one for one in self.cursor.items[self.cursor.index :: -1] if not one.is_child)
        if parent.unfolded != (steps > 0):
            self._toggled ^= {parent.session.id}
            self._match(parent.session.id)

    async def _load(self) -> None:
        while True:
            try:
                rows = await used_sessions(await self._connection.connected())
                break
            except Disconnected:
                await asyncio.sleep(SEARCH_AFTER)
        folders = {row.cwd for row in rows}
        self._local = await asyncio.to_thread(
            lambda: {one for one in folders if is_same_directory(one, self.workspace)}
        )
        self._rows = rows
        self.loaded = True
        self._match()

    async def _search(self, query: str) -> None:
        await asyncio.sleep(SEARCH_AFTER)
        try:
            self._snippets = await (await self._connection.connected()).search(query[:_LONGEST_SEARCH])
        except (Refused, Disconnected) as error:
            self.search_failure = str(error)
        self._match(self.cursor.item.session.id if self.cursor.item else "")

    def _match(self, keep: str = "") -> None:
        rows = [row for row in self._rows if self.everywhere or row.cwd in self._local]
        if self.query.strip():
            self.cursor.show(self._found(rows))
        else:
            self.cursor.show(list(self._families(rows)))
            keep = keep or next((row.id for row in rows if not row.subagent), "")
        self.cursor.select(keep)
        self._services.changed()

    def _found(self, rows: list[SessionRow]) -> list[Listed]:
        """Hits in the content come after those in titles, so that no row moves when they arrive."""
        words = self.query.casefold().split()

        def is_named(row: SessionRow) -> bool:
            text = f"{row.title} {row.cwd if self.everywhere else ''}".casefold()
            return all(word in text for word in words) or self.query.strip() == row.id

        found = [row for row in rows if is_named(row)]
        found += [row for row in rows if row.id in self._snippets and not is_named(row)]
        return [Listed(row, snippet=self._snippets.get(row.id, "")) for row in found]

    def _families(self, rows: list[SessionRow]) -> Iterator[Listed]:
        by_id = {row.id: row for row in rows}
        families: dict[str, list[SessionRow]] = {}
        for row in rows:
            root = row
            seen = {row.id}
            while root.parent in by_id and root.parent not in seen:
                seen.add((root := by_id[root.parent]).id)
            families.setdefault(root.id, []).append(row)
        for root_id, members in families.items():
            children = [row for row in members if row.id != root_id]
            # A fork that was used after its parent is the one to go on with, so it is not hidden.
            newest = next((row.id for row in members if not row.subagent), root_id)
            unfolded = (newest != root_id) != (root_id in self._toggled)
            yield Listed(by_id[root_id], children=len(children), unfolded=unfolded)
            yield from (Listed(row, is_child=True) for row in children if unfolded)
