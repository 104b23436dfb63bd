"""What an entry's drawing depends on beside the entry."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from dsh_tui.document.entries import ChildReport, ContextEntry, Entry, ToolEntry


@dataclass(frozen=True, slots=True)
class Surroundings:
    workspace: str = ""
    working: frozenset[str] = frozenset()
    """The subagents that are at work."""
    reports: Mapping[str, ChildReport] = field(default_factory=dict)
    """By a subagent's session id."""
    agent_names: Mapping[str, str] = field(default_factory=dict)
    is_printed: bool = False
    """Once and for good, so no row above can bring news."""

    def of(self, entry: Entry) -> "Surroundings":
        """Only what matters to one entry, so that a subagent's news draws no other again."""
        ids = {child.session_id for child in entry.children} if isinstance(entry, ToolEntry) else set()
        reports = {key: self.reports[key] for key in ids if key in self.reports}
        names = self.agent_names if isinstance(entry, ContextEntry) else {}
        return Surroundings(self.workspace, self.working & ids, reports, names)
