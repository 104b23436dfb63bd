"""The list of sessions to resume: titles are filtered at once, and content is searched meanwhile."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.cursor import ListCursor
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.sessions.listing import Listing
from dsh_tui.control.features.sessions.relatives import fork_labels, tree_around
from dsh_tui.control.pages.page import Page, Verb
from dsh_tui.control.session.branches import branches_of
from dsh_tui.control.session.session_set import SessionSet
from dsh_tui.control.session.targets import has_id_prefix, is_same_directory
from dsh_tui.runtime.errors import Disconnected, Refused
from dsh_tui.runtime.values import SessionRow
from dsh_tui.signals import Signal

SEARCH_AFTER = 0.25
_LONGEST_SEARCH = 500
_SHORTEST_ID = 4


@dataclass(frozen=True, slots=True)
class Listed:
    session: SessionRow
    depth: int = 0
    children: int = 0
    unfolded: bool = False
    snippet: str = ""

    @property
    def is_child(self) -> bool:
        return self.depth > 0


class SessionPicker(Page):
    kind = "sessions"
    needs_dsh = False
    placeholder = "picker.search"

    def __init__(
        self,
        services: Services,
        connection: DshConnection,
        listing: Listing,
        sessions: SessionSet,
        workspace: Path,
        current: str,
        set_archived: Callable[[str, bool], Awaitable[None]],
        *,
        is_tree: bool = False,
        is_local: bool = True,
    ) -> None:
        """`current` is the id of the session that is open. A tree has only that one's relatives."""
        super().__init__()
        self._services = services
        self._connection = connection
        self._listing = listing
        self._cursor = ListCursor[Listed](key=lambda one: one.session.id)
        self.sessions = sessions
        self.chosen = Signal[[SessionRow]]()
        self.workspace = workspace
        self.current = current
        self.everywhere = False
        self.loaded = False
        self.is_tree = is_tree
        self._is_local = is_local
        self.shows_archived = is_tree
        self.branches: dict[str, str] = {}
        self._set_archived = set_archived
        self._labels: dict[str, str] = {}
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
        return (
            (one := self.cursor.item) is not None and bool(one.children or one.is_child) and not self.is_tree
        )

    @property
    def verbs(self) -> Mapping[str, Verb]:
        verbs = {}
        if (one := self.cursor.item) and not one.session.subagent:
            label = "archive.undo" if one.session.archived else "archive.do"
            verbs["remove"] = Verb(label, lambda: self._services.start(self._toggle_archived(one.session)))
        if not self.is_tree and any(row.archived for row in self._rows):
            verbs["more"] = Verb(
                "archive.hide" if self.shows_archived else "archive.show", self._toggle_shown
            )
        return verbs

    def label_of(self, row: SessionRow) -> str:
        """What tells a fork from the relatives that have its title."""
        return self._labels.get(row.id, "")

    def _toggle_shown(self) -> None:
        self.shows_archived = not self.shows_archived
        self._match(self.cursor.item.session.id if self.cursor.item else "")

    async def _toggle_archived(self, session: SessionRow) -> None:
        await self._set_archived(session.id, not session.archived)
        self._rows = [
            replace(row, archived=not session.archived) if row.id == session.id else row for row in self._rows
        ]
        index = self.cursor.index
        self._match()
        self.cursor.go_to(index)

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
                rows = await self._listing.used(await self._connection.connected())
                break
            except Disconnected:
                await asyncio.sleep(SEARCH_AFTER)
        folders = {row.cwd for row in rows}
        self._local = await asyncio.to_thread(
            lambda: {one for one in folders if is_same_directory(one, self.workspace)}
        )
        self.branches = await asyncio.to_thread(branches_of, self._services.paths, [row.id for row in rows])
        self._rows = rows
        self._labels = fork_labels(rows)
        self.loaded = True
        self._match(self.current if self.is_tree else "")

    async def _search(self, query: str) -> None:
        from dsh_tui.control.features.sessions.content_search import search_content

        await asyncio.sleep(SEARCH_AFTER)
        await self._services.until(lambda: self.loaded)
        try:
            api = await self._connection.connected()
            async for snippets in search_content(
                self._services, api, self._rows, query[:_LONGEST_SEARCH], is_local=self._is_local
            ):
                self._snippets = snippets
                self._match(self.cursor.item.session.id if self.cursor.item else "")
        except (Refused, Disconnected) as error:
            self.search_failure = str(error)
        self._match(self.cursor.item.session.id if self.cursor.item else "")

    def _match(self, keep: str = "") -> None:
        rows = [row for row in self._rows if self.everywhere or row.cwd in self._local]
        tree = list(tree_around(self._rows, self.current)) if self.is_tree else []
        if self.query.strip():
            self.cursor.show(self._found([row for row, _ in tree] if self.is_tree else rows))
        elif self.is_tree:
            self.cursor.show([Listed(row, depth) for row, depth in tree])
        else:
            rows = [row for row in rows if self.shows_archived or not row.archived]
            self.cursor.show(list(self._families(rows)))
            keep = keep or next((row.id for row in rows if not row.subagent), "")
        self.cursor.select(keep)
        self._services.changed()

    def _found(self, rows: list[SessionRow]) -> list[Listed]:
        """Hits in the content come after those in titles, so that no row moves when they arrive."""
        words = self.query.casefold().split()

        def is_named(row: SessionRow) -> bool:
            place = row.cwd if self.everywhere else ""
            text = f"{row.title} {self.label_of(row)} {self.branches.get(row.id, '')} {place}".casefold()
            is_its_id = len(query := self.query.strip()) >= _SHORTEST_ID and has_id_prefix(row.id, query)
            return all(word in text for word in words) or (is_its_id and not "session-".startswith(query))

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
            yield from (Listed(row, depth=1) for row in children if unfolded)
