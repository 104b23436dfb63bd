"""Where in an entry's body a search's hit is."""

import itertools
from typing import NamedTuple

from dsh_tui.sanitize import clean
from dsh_tui.view.kit.text.body import Body
from dsh_tui.view.kit.text.patterns import hits_in

_MOST_DRAWN = 100
"""In a body of more blocks, the hits on the way are counted in their source."""


class Found(NamedTuple):
    block: int
    number: int
    """Within the block."""
    row: int


class HitFinder:
    """It keeps the sources of the last long body, as each letter of a query searches it again."""

    def __init__(self) -> None:
        self._body: Body | None = None
        self._sources: list[str | None] = []

    def find(self, body: Body, query: str, number: int, width: int) -> Found:
        """Hits are counted in the entry's text, which can hold more than are drawn. Then it is the last."""
        needle = query.lower()
        if body is not self._body:
            self._body = body
            self._sources = [
                text and (text if text.isprintable() else clean(text)).lower() for text in body.sources()
            ]
        is_long = len(body) > _MOST_DRAWN
        last = (1, 0)
        for block, text in itertools.islice(enumerate(self._sources), 1, None):
            if text is not None and needle not in text:
                continue
            if text is not None and is_long:
                count = text.count(needle)
            else:
                count = len(hits_in(body.rows(block, width), query))
            if count:
                last = (block, min(number, count - 1))
            if (number := number - count) < 0:
                break
        block, nth = last
        hits = hits_in(body.rows(block, width), query) if block < len(body) else []
        nth = min(nth, len(hits) - 1)
        return Found(block, nth, hits[nth][0][0] if hits and hits[nth] else 0)
