"""Finding text in a session's entries, thinking and folded output included."""

from collections.abc import Iterable

from dsh_tui.document.entries import (
    ApprovalEntry,
    AssistantEntry,
    CompactionEntry,
    ContextEntry,
    Entry,
    NoticeEntry,
    RetryEntry,
    ShellEntry,
    ToolEntry,
    UserEntry,
)
from dsh_tui.projection.cards import card_for
from dsh_tui.sanitize import clean


def text_of(entry: Entry) -> str:
    """What copying the entry gives."""
    match entry:
        case UserEntry(text=text) | RetryEntry(cause=text) | ApprovalEntry(reason=text):
            return text
        case AssistantEntry():
            return entry.text or entry.thinking
        case ToolEntry():
            return card_for(entry).text().strip()
        case CompactionEntry():
            return entry.summary or entry.error
        case ContextEntry():
            return "\n\n".join(entry.parts)
        case ShellEntry():
            return f"$ {entry.command}\n{entry.output}"
        case NoticeEntry():
            return entry.outcome.message if entry.outcome else entry.text


def _searched(entry: Entry) -> str:
    if isinstance(entry, AssistantEntry):
        return f"{entry.thinking}\n{entry.text}\n{entry.outcome.message if entry.outcome else ''}"
    if isinstance(entry, ToolEntry):
        return f"{entry.name}\n{text_of(entry)}"
    return text_of(entry)


class Index:
    """Keeps each entry's text, so that a further letter of the query costs only the counting."""

    def __init__(self) -> None:
        self._texts: dict[str, tuple[Entry, str]] = {}

    def count(self, entries: Iterable[Entry], query: str) -> dict[str, int]:
        """The number of hits in each entry that has any, in the entries' order."""
        needle = query.lower()
        found = {}
        # Also for an empty query, so that the first letter does not have to wait for it.
        for entry in entries:
            known = self._texts.get(entry.id)
            if known is None or known[0] is not entry:
                known = self._texts[entry.id] = entry, clean(_searched(entry)).lower()
            if needle and (hits := known[1].count(needle)):
                found[entry.id] = hits
        return found
