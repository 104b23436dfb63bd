"""The document's entries as a list of bodies, reconciled by id and drawn on demand."""

import bisect
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass

from dsh_tui.document.document import ViewDocument
from dsh_tui.document.entries import AssistantEntry, Entry, RetryEntry, ToolEntry
from dsh_tui.document.entry_list import EntryList
from dsh_tui.view.kit.context import MARGIN, RenderContext, Surroundings
from dsh_tui.view.kit.text.body import Body, Stack, fixed
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.transcript.entries import NOTHING, EntryView, has_gap

_KEPT_VIEWS = 300


@dataclass(slots=True)
class _Drawn:
    view: EntryView
    entry: Entry | None = None
    state: object = None
    body: Body = NOTHING


class Feed:
    """Block 0 of each body is the space above the entry, and may have no rows."""

    def __init__(self, context: RenderContext) -> None:
        self.context = context
        self._document = ViewDocument()
        self._logged = EntryList()
        self._positions: list[int] = []
        self._drawn: OrderedDict[str, _Drawn] = OrderedDict()
        self._revision = context.revision
        self._toggled: set[str] = set()
        self._expand_all: set[type] = set()
        self._around = Surroundings()
        self._folded_before = ""
        self.opened = ""
        """An entry that is expanded for as long as a search is on it."""
        self.entries: list[Entry] = []
        """The document's, then those on their way into it."""

    def __len__(self) -> int:
        return len(self.entries)

    def index(self, entry_id: str) -> int | None:
        position = self._logged.position(entry_id)
        return None if position is None else bisect.bisect_left(self._positions, position)

    @property
    def first(self) -> int:
        """The entries before this one are folded away."""
        return self.index(self._folded_before) or 0

    def fold_before(self, entry_id: str) -> None:
        self._folded_before = entry_id

    def show(
        self, document: ViewDocument, pending: Sequence[Entry] = (), working: frozenset[str] = frozenset()
    ) -> None:
        self._around = Surroundings(document.session.cwd, working)
        del self.entries[len(self._positions) :]
        changed = document.entries.changed_since(self._logged)
        if changed is None:
            self.entries = list(document.entries)
            self._positions = [document.entries.position(entry.id) or 0 for entry in self.entries]
        elif document.entries is not self._logged:
            self._reconcile(document.entries, changed)
        self._document = document
        self._logged = document.entries
        self.entries += pending

    def is_expanded(self, entry: Entry) -> bool:
        usually = (type(entry) in self._expand_all) != (
            self.context.shows_thinking and isinstance(entry, AssistantEntry)
        )
        return entry.id == self.opened or (entry.id in self._toggled) != usually

    def keep_opened(self) -> None:
        entry = self._logged.get(self.opened)
        self.opened = ""
        if entry is not None and not self.is_expanded(entry):
            self.toggle(entry)

    def toggle(self, entry: Entry) -> None:
        self._toggled ^= {entry.id}

    def toggle_all(self, kind: type[ToolEntry | AssistantEntry]) -> None:
        self._expand_all ^= {kind}
        self._toggled = {key for key in self._toggled if not isinstance(self._logged.get(key), kind)}

    def body(self, index: int) -> Body:
        entry = self.entries[index]
        if self._revision != self.context.revision:
            self._revision = self.context.revision
            self._drawn.clear()
        if (drawn := self._drawn.get(entry.id)) is None:
            drawn = self._drawn[entry.id] = _Drawn(EntryView(self.context))
            if len(self._drawn) > _KEPT_VIEWS:
                self._drawn.popitem(last=False)
        self._drawn.move_to_end(entry.id)
        above = self._above(index)
        expanded = self.is_expanded(entry)
        ticking = isinstance(entry, ToolEntry | RetryEntry) and entry.id in self._document.unsettled
        # Clocks gain their date at midnight.
        moment = int(self.context.now() * 2) if ticking else int(self.context.now() / 60)
        state = above, expanded, moment, self._around
        if drawn.entry is not entry or drawn.state != state:
            space = (
                fixed()
                if above is None
                else fixed(Row(gutter=[*MARGIN, (above, self.context.palette.muted)]))
            )
            drawn.body = Stack(space, drawn.view.body(entry, self._around, expanded=expanded))
            drawn.entry = entry
            drawn.state = state
        return drawn.body

    def _above(self, index: int) -> str | None:
        """The text of the row above an entry, if it has one."""
        if index == 0:
            return self.context.words("transcript.loading") if self._document.window.has_older else ""
        if self.entries[index].id == self._folded_before:
            return self.context.words("transcript.folded")
        return "" if has_gap(self.entries[index - 1], self.entries[index]) else None

    def _reconcile(self, entries: EntryList, changed: set[str]) -> None:
        arrived = []
        for key in changed:
            before = self._logged.position(key)
            now = entries.position(key)
            entry = entries.get(key)
            if before is not None:
                index = bisect.bisect_left(self._positions, before)
                if entry is not None and now == before:
                    self.entries[index] = entry
                    continue
                del self.entries[index], self._positions[index]
            if entry is not None and now is not None:
                arrived.append((now, entry))
        for position, entry in sorted(arrived, key=lambda pair: pair[0]):
            self._positions.append(position)
            self.entries.append(entry)
