"""An immutable ordered set of entries, where a change costs the same however many there are."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeVar

from rpds import HashTrieMap

from dsh_tui.document.entries import Entry

E = TypeVar("E", bound=Entry)


@dataclass(frozen=True, slots=True, eq=False)
class EntryList:
    """Each entry has a position. Positions only grow, and a removed entry leaves a hole."""

    _entries: HashTrieMap[int, Entry] = field(default_factory=HashTrieMap)
    _positions: HashTrieMap[str, int] = field(default_factory=HashTrieMap)
    _end: int = 0
    _journal: HashTrieMap[int, str] = field(default_factory=HashTrieMap)
    """The ids that were changed, in order. A run of changes to one entry is noted once."""
    _lineage: object = field(default_factory=object)

    def __len__(self) -> int:
        return len(self._entries)

    def __iter__(self) -> Iterator[Entry]:
        return self._at(range(self._end))

    def __reversed__(self) -> Iterator[Entry]:
        return self._at(range(self._end - 1, -1, -1))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, EntryList) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"EntryList({list(self)})"

    def position(self, entry_id: str) -> int | None:
        return self._positions.get(entry_id)

    def get(self, entry_id: str) -> Entry | None:
        position = self.position(entry_id)
        return None if position is None else self._entries[position]

    def find(self, entry_id: str, kind: type[E]) -> E | None:
        entry = self.get(entry_id)
        return entry if isinstance(entry, kind) else None

    def after(self, entry_id: str) -> Iterator[Entry]:
        position = self.position(entry_id)
        return self._at(range(0) if position is None else range(position + 1, self._end))

    def upsert(self, entry: Entry) -> EntryList:
        """Replace the entry that has this id, or append."""
        position = self.position(entry.id)
        positions = self._positions
        end = self._end
        if position is None:
            position = end
            positions = positions.insert(entry.id, end)
            end = end + 1
        entries = self._entries.insert(position, entry)
        return EntryList(entries, positions, end, self._noting(entry.id), self._lineage)

    def remove(self, entry_id: str) -> EntryList:
        position = self.position(entry_id)
        if position is None:
            return self
        entries = self._entries.remove(position)
        positions = self._positions.remove(entry_id)
        return EntryList(entries, positions, self._end, self._noting(entry_id), self._lineage)

    def changed_since(self, older: EntryList) -> set[str] | None:
        """The ids that may differ from an ancestor of this list, or None if it is no ancestor."""
        if older._lineage is not self._lineage:
            return None
        first = max(len(older._journal) - 1, 0)
        return {self._journal[index] for index in range(first, len(self._journal))}

    def _noting(self, entry_id: str) -> HashTrieMap[int, str]:
        size = len(self._journal)
        return (
            self._journal if self._journal.get(size - 1) == entry_id else self._journal.insert(size, entry_id)
        )

    def _at(self, positions: range) -> Iterator[Entry]:
        return (entry for position in positions if (entry := self._entries.get(position)) is not None)
