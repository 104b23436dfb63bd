"""How forks and rewinds hang together."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from dsh_tui.runtime.values import SessionRow


def short_id(session_id: str) -> str:
    return session_id.removeprefix("session-")[:8]


def fork_labels(rows: Sequence[SessionRow]) -> dict[str, str]:
    """A fork inherits its title. Its last message tells it apart, or failing that its id."""

    def last_message(row: SessionRow) -> str:
        return next((message for message, _ in reversed(row.outline) if message), "")

    titles = Counter(row.title for row in rows)
    endings = Counter((row.title, last_message(row)) for row in rows)
    return {
        row.id: (endings[row.title, last_message(row)] == 1 and last_message(row)) or short_id(row.id)
        for row in rows
        if row.parent and not row.subagent and titles[row.title] > 1
    }


def tree_around(rows: Sequence[SessionRow], session_id: str) -> Iterator[tuple[SessionRow, int]]:
    """From its first ancestor down, each with its depth."""
    by_id = {row.id: row for row in rows if not row.subagent}
    children = defaultdict(list)
    for row in by_id.values():
        children[row.parent].append(row)
    if (root := by_id.pop(session_id, None)) is None:
        return
    while root.parent in by_id:
        root = by_id.pop(root.parent)
    waiting = [(root, 0)]
    while waiting:
        row, depth = waiting.pop()
        yield row, depth
        waiting += [(child, depth + 1) for child in children.pop(row.id, ())]
