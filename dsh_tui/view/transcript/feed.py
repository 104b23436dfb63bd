"""The document's entries as a list of bodies, reconciled by id and drawn on demand."""

import bisect
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dsh_tui.document.document import ViewDocument
from dsh_tui.document.entries import AssistantEntry, Entry, RetryEntry, ToolEntry, UserEntry
from dsh_tui.document.entry_list import EntryList
from dsh_tui.view.kit.context import MARGIN, RenderContext
from dsh_tui.view.kit.text.body import Body, Stack, fixed, indented
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.transcript.entries import NOTHING, EntryView, has_gap
from dsh_tui.view.transcript.groups import group_in, group_row, run_around
from dsh_tui.view.transcript.surroundings import Surroundings
from dsh_tui.view.transcript.thinking import is_thinking

_KEPT_VIEWS = 100
"""Beside those that are in sight."""


class _Looks(NamedTuple):
    """All that a body depends on beside its entry."""

    above: str | None
    expanded: bool
    figures: bool
    moment: int
    around: Surroundings
    members: Sequence[Entry]
    """Of the group that starts with it."""
    is_in_open_group: bool


@dataclass(slots=True)
class _Drawn:
    view: EntryView
    entry: Entry | None = None
    looks: _Looks | None = None
    body: Body = NOTHING
    frame: int = 0
    """The last that has used it."""


class Feed:
    """Block 0 of each body is the space above the entry, and may have no rows.

    The row of a group is block 1 of its first entry. A closed group shows nothing else."""

    def __init__(self, context: RenderContext) -> None:
        self.context = context
        self._document = ViewDocument()
        self._logged = EntryList()
        self._positions: list[int] = []
        self._message_positions: list[int] = []
        """Those of the person's messages."""
        self._groups: dict[int, range] = {}
        """For each index that has been asked about since the entries changed."""
        self._toggled_groups: set[str] = set()
        """The id of any one entry of each."""
        self._toggled_figures: set[str] = set()
        self._drawn: OrderedDict[str, _Drawn] = OrderedDict()
        self._revision = context.revision
        self._frame = 0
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
        self._groups.clear()

    def show(
        self, document: ViewDocument, pending: Sequence[Entry] = (), around: Surroundings | None = None
    ) -> None:
        self._around = around or Surroundings(document.session.cwd)
        del self.entries[len(self._positions) :]
        changed = document.entries.changed_since(self._logged)
        if changed is None:
            self.entries = list(document.entries)
            self._positions = [document.entries.position(entry.id) or 0 for entry in self.entries]
            placed = zip(self._positions, self.entries, strict=True)
            self._message_positions = [position for position, entry in placed if isinstance(entry, UserEntry)]
        elif document.entries is not self._logged:
            self._reconcile(document.entries, changed)
        if document.entries is not self._logged or self._revision != self.context.revision:
            self._groups.clear()
        self._frame += 1
        self._document = document
        self._logged = document.entries
        self.entries += pending

    def message_from(self, index: int, step: int) -> int | None:
        """The index of the person's first message at or after an index, or with a step of -1, before it."""
        messages = self._message_positions
        at = (
            bisect.bisect_left(messages, self._positions[index])
            if index < len(self._positions)
            else len(messages)
        )
        at += min(step, 0)
        return bisect.bisect_left(self._positions, messages[at]) if 0 <= at < len(messages) else None

    def expands_all(self, kind: type) -> bool:
        if kind is ToolEntry:
            return (kind in self._expand_all) != (self.context.detail == "full")
        return (kind in self._expand_all) != (kind is AssistantEntry and self.context.shows_thinking)

    def is_expanded(self, entry: Entry) -> bool:
        return entry.id == self.opened or (entry.id in self._toggled) != self.expands_all(type(entry))

    def group_at(self, index: int) -> range:
        """The indexes of the group that an entry is in. Empty if it stands by itself."""
        if index not in self._groups:
            if self.context.detail == "compact" or self.expands_all(ToolEntry):
                return range(0)
            run = run_around(self.entries, index, shows_thinking=self.expands_all(AssistantEntry))
            group = group_in(self.entries, range(max(run.start, self.first), run.stop))
            self._groups |= {at: group if at in group else range(0) for at in (index, *run)}
        return self._groups[index]

    def is_open(self, group: range) -> bool:
        keys = (self.opened, *self._toggled_groups)
        return any((index := self.index(key)) is not None and index in group for key in keys if key)

    def is_hidden(self, index: int) -> bool:
        """In a closed group, whose row another entry has."""
        group = self.group_at(index)
        return bool(group) and index != group.start and not self.is_open(group)

    def toggle_group(self, group: range) -> None:
        if self.is_open(group):
            self._toggled_groups -= {self.entries[index].id for index in group}
        else:
            self._toggled_groups.add(self.entries[group.start].id)

    def toggle_figures(self, entry: Entry) -> None:
        self._toggled_figures ^= {entry.id}

    def keep_opened(self) -> None:
        entry = self._logged.get(self.opened)
        if (index := self.index(self.opened)) is not None and self.group_at(index):
            self._toggled_groups.add(self.opened)
        self.opened = ""
        if entry is not None and not self.is_expanded(entry):
            self.toggle(entry)

    def toggle(self, entry: Entry) -> None:
        self._toggled ^= {entry.id}

    def toggle_all(self, kind: type[ToolEntry | AssistantEntry]) -> None:
        self._expand_all ^= {kind}
        self._groups.clear()
        self._toggled = {key for key in self._toggled if not isinstance(self._logged.get(key), kind)}

    def body(self, index: int) -> Body:
        if self._revision != self.context.revision:
            self._revision = self.context.revision
            self._drawn.clear()
            self._groups.clear()
        if self.is_hidden(index):
            return NOTHING
        entry = self.entries[index]
        if (drawn := self._drawn.get(entry.id)) is None:
            drawn = self._drawn[entry.id] = _Drawn(EntryView(self.context))
        drawn.frame = self._frame
        self._drawn.move_to_end(entry.id)
        while len(self._drawn) > _KEPT_VIEWS and next(iter(self._drawn.values())).frame < self._frame - 1:
            self._drawn.popitem(last=False)
        group = self.group_at(index)
        looks = _Looks(
            above=self._above(index),
            expanded=self.is_expanded(entry),
            figures=(entry.id in self._toggled_figures) != (self.context.detail == "full"),
            moment=self._moment(entry),
            around=self._around.of(entry),
            members=self.entries[group.start : group.stop] if group and index == group.start else (),
            is_in_open_group=bool(group) and self.is_open(group),
        )
        if drawn.entry is not entry or drawn.looks != looks:
            drawn.body = self._draw(drawn.view, entry, looks)
            drawn.entry = entry
            drawn.looks = looks
        return drawn.body

    def _draw(self, view: EntryView, entry: Entry, looks: _Looks) -> Body:
        parts = [fixed()]
        if looks.above is not None:
            parts = [fixed(Row(gutter=[*MARGIN, (looks.above, self.context.palette.muted)]))]
        if looks.members:
            parts.append(fixed(group_row(looks.members, self.context, is_open=looks.is_in_open_group)))
        if looks.is_in_open_group or not looks.members:
            own = view.body(entry, looks.around, expanded=looks.expanded, figures=looks.figures)
            parts.append(indented(own, MARGIN) if looks.is_in_open_group else own)
        return Stack(*parts)

    def _moment(self, entry: Entry) -> int:
        """It changes when a clock in the entry does. Times of day gain their date at midnight."""
        has_clock = (
            is_thinking(entry)
            if isinstance(entry, AssistantEntry)
            else isinstance(entry, ToolEntry | RetryEntry)
        )
        is_ticking = has_clock and entry.id in self._document.unsettled
        return int(self.context.now() * 2) if is_ticking else int(self.context.now() / 60)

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
                if isinstance(self.entries[index], UserEntry):
                    self._message_positions.remove(before)
                del self.entries[index], self._positions[index]
            if entry is not None and now is not None:
                arrived.append((now, entry))
        for position, entry in sorted(arrived, key=lambda pair: pair[0]):
            self._positions.append(position)
            if isinstance(entry, UserEntry):
                self._message_positions.append(position)
            self.entries.append(entry)
