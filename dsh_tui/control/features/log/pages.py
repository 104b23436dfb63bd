"""Two views of the raw log: every event, and what was injected."""

import bisect
import json
from collections.abc import Callable
from typing import TypeAlias

from dsh_tui.config.catalog import Catalog
from dsh_tui.control.core.cursor import ListCursor
from dsh_tui.control.core.titles import context_title
from dsh_tui.control.features.log.raw_log import RawLog
from dsh_tui.control.pages.page import Page, Pages
from dsh_tui.control.pages.text import TextPage
from dsh_tui.document.document import Session
from dsh_tui.projection.trajectory import Record, injected, matching

Injected: TypeAlias = tuple[str, list[str]]
"""A kind of context, with its messages."""


class Trajectory(Page):
    kind = "trajectory"
    placeholder = "trajectory.placeholder"

    def __init__(self, pages: Pages, log: RawLog) -> None:
        super().__init__()
        self._pages = pages
        self._cursor = ListCursor[Record]()
        self._listed: tuple[int, str] = 0, ""
        self.log = log
        self.closing.subscribe(log.close)

    @property
    def cursor(self) -> ListCursor[Record]:
        return self._cursor

    def update(self) -> None:
        """The highlight stays on its event, or at the end if it was there."""
        if self._listed == (listed := (len(self.log.records), self.query)):
            return
        self._listed = listed
        current = self.cursor.item if self.cursor.index < len(self.cursor) - 1 else None
        records = matching(self.log.records, self.query)
        seq = current.seq if current else float("inf")
        self.cursor.show(records, bisect.bisect_left(records, seq, key=lambda record: record.seq))

    def jump_to_error(self, step: int) -> None:
        self._jump(step, lambda at: self.cursor.items[at].is_error)

    def jump_to_turn(self, step: int) -> None:
        """To its first event."""
        records = self.cursor.items
        self._jump(step, lambda at: at == 0 or records[at].turn != records[at - 1].turn)

    def choose(self) -> None:
        if record := self.cursor.item:
            text = json.dumps(json.loads(record.json), indent=2, ensure_ascii=False)
            self._pages.push(TextPage(f"{record.seq} {record.type}", text, "json"))

    def _jump(self, step: int, is_wanted: Callable[[int], bool]) -> None:
        ahead = range(self.cursor.index + step, len(self.cursor) if step > 0 else -1, step)
        self.cursor.go_to(next(filter(is_wanted, ahead), self.cursor.index))


class ContextList(Page):
    kind = "context"

    def __init__(self, words: Catalog, pages: Pages, log: RawLog, session: Session) -> None:
        super().__init__()
        self._words = words
        self._pages = pages
        self._cursor = ListCursor[Injected]()
        self._has_read = False
        self.log = log
        self.session = session
        self.closing.subscribe(log.close)

    @property
    def cursor(self) -> ListCursor[Injected]:
        return self._cursor

    def update(self) -> None:
        if self.log.complete and not self._has_read:
            self._has_read = True
            self.cursor.show(list(injected(self.log.records).items()))

    def choose(self) -> None:
        if self.cursor.item:
            kind, texts = self.cursor.item
            self._pages.push(TextPage(context_title(kind, self._words), "\n\n⋯\n\n".join(texts)))
