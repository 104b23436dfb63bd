"""Finding where a pattern or a query lies in drawn text."""

import itertools
import re
from collections.abc import Sequence
from typing import TypeAlias

from dsh_tui.view.kit.text.rows import Row

_PATTERN_SECONDS = 0.005

Hit: TypeAlias = list[tuple[int, int, int]]
"""For each row that it touches: the row, and where in it the hit starts and ends."""


def first_match(pattern: str, text: str) -> tuple[int, int] | None:
    """The model wrote the pattern for ripgrep, which cannot hang on one. `re` can."""
    import regex

    try:
        # The limit is on the whole process's time, so no other thread may run meanwhile.
        found = regex.search(pattern, text, timeout=_PATTERN_SECONDS, concurrent=False)
    except (regex.error, TimeoutError, RecursionError, OverflowError, ValueError):
        return None
    return found.span() if found else None


def hits_in(rows: Sequence[Row], query: str) -> list[Hit]:
    """In one block's rows, ignoring case and the breaks that wrapping made."""
    pieces = [row.joint + row.text for row in rows]
    ends = list(itertools.accumulate(map(len, pieces)))
    spans = [(end - len(row.text), end) for row, end in zip(rows, ends, strict=True)]
    return [
        [
            (at, max(found.start() - start, 0), min(found.end(), end) - start)
            for at, (start, end) in enumerate(spans)
            if start < found.end() and found.start() < end
        ]
        for found in re.finditer(re.escape(query), "".join(pieces), re.IGNORECASE)
    ]
