"""Two views of the raw log: every event, and what was injected."""

import bisect
import json
from datetime import datetime

from dsh_tui.control.pages import Pages
from dsh_tui.control.raw_log import RawLog
from dsh_tui.document.document import Session
from dsh_tui.foreign import one_line
from dsh_tui.projection.trajectory import Record, injected, matching
from dsh_tui.view.context_meter import meter, parts_of
from dsh_tui.view.entries import context_title
from dsh_tui.view.formats import amount
from dsh_tui.view.look import MARGIN, Look
from dsh_tui.view.pages.base import ListPage, TextPage, heading
from dsh_tui.view.palette import BOLD, PLAIN
from dsh_tui.view.speed import CHARACTERS_PER_TOKEN
from dsh_tui.view.text.listings import code, prose
from dsh_tui.view.text.rows import Row
from dsh_tui.view.text.spans import padded

_METER_CELLS = 40


class Trajectory(ListPage[Record]):
    placeholder = "trajectory.placeholder"

    def __init__(self, look: Look, pages: Pages, log: RawLog) -> None:
        super().__init__(look, look.words("trajectory.title"))
        self._pages, self._log = pages, log
        self._listed: tuple[int, str] = 0, ""

    def refresh(self) -> None:
        """The highlight stays on its event, or at the end if it was there."""
        if self._listed == (listed := (len(self._log.records), self.query)):
            return
        current = self.item if self.highlighted < len(self.items) - 1 else None
        self._listed, self.items = listed, matching(self._log.records, self.query)
        seq = current.seq if current else float("inf")
        self.highlighted = bisect.bisect_left(self.items, seq, key=lambda record: record.seq)
        super().move(0)

    def move(self, rows: int) -> None:
        self.refresh()
        super().move(rows)

    def jump(self, step: int, *, errors: bool) -> None:
        """To the next error, or the first event of the next turn."""
        self.refresh()
        items = self.items
        for at in range(self.highlighted + step, len(items) if step > 0 else -1, step):
            if items[at].is_error if errors else at == 0 or items[at].turn != items[at - 1].turn:
                self.highlighted = at
                return

    def head(self) -> list[Row]:
        corner = (
            [(f"{self.highlighted + 1}/{len(self.items)}", self.look.palette.muted)] if self.items else []
        )
        return heading(
            self.look, self.title, "" if self._log.complete else self.look.words("page.loading"), corner
        )

    def row(self, item: Record) -> Row:
        palette = self.look.palette
        style = palette.error if item.is_error else palette.accent if item.type == "turn/start" else PLAIN
        moment = f"{datetime.fromtimestamp(item.time / 1000):%H:%M:%S.%f}"[:-3]
        kind = f"{'✗' if item.is_error else ' '} {one_line(item.type).rpartition('deepseek/')[2][:23]:<23} "
        tool = f"{one_line(item.tool)} " if item.tool else ""
        gutter = [(f"{moment} {item.seq:>5} {item.turn or '':>3} ", palette.muted)]
        return Row([(kind, style), (tool, BOLD), (one_line(item.summary), palette.muted)], gutter)

    def pick(self, item: Record) -> None:
        text = json.dumps(json.loads(item.json), indent=2, ensure_ascii=False)
        self._pages.push(
            TextPage(self.look, f"{item.seq} {item.type}", code(text, "json", self.look.palette))
        )

    def closed(self) -> None:
        self._log.close()


class Context(ListPage[tuple[str, list[str]]]):
    def __init__(self, look: Look, pages: Pages, log: RawLog, session: Session) -> None:
        super().__init__(look, look.words("context_page.title"))
        self._pages, self._log, self._session = pages, log, session
        self._read = False

    def move(self, rows: int) -> None:
        if self._log.complete and not self._read:
            self._read, self.items = True, list(injected(self._log.records).items())
        super().move(rows)

    def when_empty(self) -> str:
        return super().when_empty() if self._log.complete else self.look.words("page.loading")

    def head(self) -> list[Row]:
        look, session = self.look, self._session
        used = look.words(
            "context_page.used", used=amount(session.context_used), window=amount(session.context_window)
        )
        rows = heading(look, self.title, used if session.context_window else "")
        if session.context_window:
            rows.append(Row(meter(session, look.palette, _METER_CELLS), MARGIN))
        for name, tokens, glyph in parts_of(session, look.palette):
            rows.append(Row([glyph, (f" {padded(look.words(name), 16)}{amount(tokens):>7}", PLAIN)], MARGIN))
        return [*rows, *heading(look, look.words("context_page.injected"))]

    def row(self, item: tuple[str, list[str]]) -> Row:
        kind, texts = item
        tokens = amount(sum(map(len, texts)) // CHARACTERS_PER_TOKEN)
        size = self.look.words("context_page.size", count=len(texts), tokens=tokens)
        return Row([(context_title(kind, self.look), PLAIN)], aside=[(size, self.look.palette.muted)])

    def pick(self, item: tuple[str, list[str]]) -> None:
        self._pages.push(
            TextPage(self.look, context_title(item[0], self.look), prose("\n\n⋯\n\n".join(item[1])))
        )

    def closed(self) -> None:
        self._log.close()
