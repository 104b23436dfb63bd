"""Consecutive reads, listings and searches as one row."""

import posixpath
from collections.abc import Sequence

from dsh_tui.document.entries import AssistantEntry, Entry, Progress, ToolEntry
from dsh_tui.projection.wire import Node
from dsh_tui.sanitize import one_line
from dsh_tui.view.kit.context import MARGIN, RenderContext
from dsh_tui.view.kit.palette import BOLD
from dsh_tui.view.kit.text.rows import Row

_MOST_NAMED = 20


def only_looks(entry: Entry) -> bool:
    """A call that has failed or was stopped stands by itself."""
    return (
        isinstance(entry, ToolEntry)
        and entry.name in ("read", "glob", "grep")
        and entry.state in (Progress.RUNNING, Progress.DONE)
        and not entry.nested
    )


def can_lie_between(entry: Entry, *, shows_thinking: bool) -> bool:
    """A reply that says nothing. Its folded thinking goes into the group too."""
    return (
        isinstance(entry, AssistantEntry)
        and not (entry.text.strip() or entry.outcome or entry.tally)
        and not (entry.thinking and shows_thinking)
    )


def run_around(entries: Sequence[Entry], index: int, *, shows_thinking: bool) -> range:
    """All the neighbours that could be in one group with this entry."""

    def fits(at: int) -> bool:
        entry = entries[at]
        return only_looks(entry) or can_lie_between(entry, shows_thinking=shows_thinking)

    if not fits(index):
        return range(index, index)
    start = index
    end = index + 1
    while start > 0 and fits(start - 1):
        start -= 1
    while end < len(entries) and fits(end):
        end += 1
    return range(start, end)


def group_in(entries: Sequence[Entry], run: range) -> range:
    """From the run's first call to its last. Empty unless those differ."""
    calls = [index for index in run if only_looks(entries[index])]
    return range(calls[0], calls[-1] + 1) if len(calls) > 1 else range(0)


def group_row(members: Sequence[Entry], context: RenderContext, *, is_open: bool) -> Row:
    palette = context.palette
    words = context.words
    calls = [entry for entry in members if isinstance(entry, ToolEntry)]
    paths = list(dict.fromkeys(_path_of(call) for call in calls if call.name == "read"))
    counts = {
        "group.files": len(paths),
        "group.searches": sum(call.name == "grep" for call in calls),
        "group.listings": sum(call.name == "glob" for call in calls),
    }
    what = words("group.comma").join(words(key, count=count) for key, count in counts.items() if count)
    is_running = any(call.state is Progress.RUNNING for call in calls)
    mark = ("○ ", palette.accent) if is_running else ("● ", palette.muted)
    if is_open:
        mark = ("▾ ", mark[1])
    patterns = [
        Node.parse(call.arguments)["pattern"].text for call in calls[:_MOST_NAMED] if call.name != "read"
    ]
    named = [*(posixpath.basename(path) for path in paths[:_MOST_NAMED]), *(f"“{one}”" for one in patterns)]
    names = ", ".join(dict.fromkeys(named))
    title = words("group.doing" if is_running else "group.did", what=what)
    return Row([(title, BOLD), ("" if is_open else f"  {one_line(names)}", palette.muted)], [*MARGIN, mark])


def _path_of(read: ToolEntry) -> str:
    return Node(read.meta.get("path")).text or Node.parse(read.arguments)["file_path"].text
