"""One session as someone reads it: where they are, which entry has the keys, what is selected."""

import itertools
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial

from dsh_tui.document.document import ViewDocument
from dsh_tui.document.entries import AssistantEntry, Entry, NoticeEntry, ToolEntry
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.kit.palette import PLAIN
from dsh_tui.view.kit.text.patterns import hits_in
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.spans import cut, marked, text_of
from dsh_tui.view.kit.text.viewport import Line, Place, Viewport
from dsh_tui.view.transcript.entries import can_expand, is_blank
from dsh_tui.view.transcript.feed import Feed
from dsh_tui.view.transcript.hits import HitFinder
from dsh_tui.view.transcript.surroundings import Surroundings

UNFOLDED_ENTRIES = 30
# Older history is asked for this many entries before the reader reaches the top.
LOAD_AHEAD = 40


class TranscriptState:
    def __init__(self, context: RenderContext) -> None:
        self.context = context
        self.document = ViewDocument()
        self.feed = Feed(context)
        self.viewport = Viewport(self.feed.__len__, self.feed.body)
        self.query = ""
        """Marked wherever it is drawn."""
        self.hit_entries: Collection[str] = ()
        """The ids of those that have the query."""
        self._hits = HitFinder()
        self._walking = ""
        self._is_on_group_row = False
        """The walk is on the row of the group that the walked entry starts."""
        self._hit: tuple[str, int, int] | None = None
        """The current hit's entry, its block, and its number within that block."""

    @property
    def is_following(self) -> bool:
        return self.viewport.top is None

    @property
    def walked(self) -> Entry | None:
        """The entry that has the keys."""
        return self.document.entries.get(self._walking)

    def wants_older(self, lines: list[Line]) -> bool:
        near_top = not lines or lines[0][0].item < LOAD_AHEAD
        return near_top and self.document.window.has_older and not self.feed.first

    def show(
        self, document: ViewDocument, pending: Sequence[Entry] = (), around: Surroundings | None = None
    ) -> None:
        """Take the new document, and keep the reader on the row that they were on."""
        viewport = self.viewport
        anchor = None
        if viewport.top is not None and document.entries is not self.document.entries:
            anchor = self._anchor(viewport.top, document)
        self.feed.show(document, pending, around)
        self.document = document
        viewport.first = self.feed.first
        if anchor and (index := self.feed.index(anchor[0])) is not None:
            viewport.hold(anchor[1]._replace(item=index), anchor[2])

    def page(self, pages: int) -> None:
        self.viewport.scroll(pages * max(1, self.viewport.height - 2))

    def to_start(self) -> None:
        self.viewport.top = Place(self.feed.first)

    def to_end(self) -> None:
        self.viewport.top = None
        self._walking = ""

    def walk(self, step: int) -> None:
        """To the next entry that has something to show. Past the newest, the walk ends."""
        feed = self.feed
        at = feed.index(self._walking)
        is_at_open_group = at is not None and self._starts_group(at) and feed.is_open(feed.group_at(at))
        if is_at_open_group and self._is_on_group_row == (step > 0):
            self._is_on_group_row = step < 0
            return
        count = len(self.document.entries)
        ahead = range((count if at is None else at) + step, count if step > 0 else feed.first - 1, step)
        shown = (index for index in ahead if not (is_blank(feed.entries[index]) or feed.is_hidden(index)))
        if (index := next(shown, None)) is not None:
            self._walking = feed.entries[index].id
            self._is_on_group_row = step > 0 or not feed.is_open(feed.group_at(index))
            self._reveal(index)
        elif step > 0:
            self.to_end()

    def stop_walking(self) -> None:
        self._walking = ""

    def jump_to_message(self, step: int) -> None:
        """Bring the person's next message to the top, or with a step of -1, the one before."""
        if not (lines := self.viewport.lines()):
            return
        top = lines[0][0]
        is_past_start = step > 0 or top > Place(top.item, 1)
        index = self.feed.message_from(top.item + 1 if is_past_start else top.item, step)
        if index is not None and index >= self.feed.first:
            self.viewport.top = Place(index)
        elif step > 0:
            self.to_end()
        else:
            self.to_start()

    def toggle(self, entry: Entry) -> None:
        """By a key, which opens all that an entry has."""
        if (index := self.feed.index(entry.id)) is None:
            return
        group = self.feed.group_at(index)
        if self._starts_group(index) and (self._is_on_group_row or not self.feed.is_open(group)):
            self._is_on_group_row = True
            self._change(index, 1, partial(self.feed.toggle_group, group))
        elif can_expand(entry):
            self.feed.toggle_figures(entry)
            self._change(index, 1, partial(self.feed.toggle, entry))

    def toggle_at(self, place: Place) -> None:
        """By a click, which opens only what it is on."""
        feed = self.feed
        entry = feed.entries[place.item]
        if self.is_group_row(place):
            self._change(place.item, 1, partial(feed.toggle_group, feed.group_at(place.item)))
        elif self.is_summary(place):
            self._change(place.item, place.block, partial(feed.toggle_figures, entry))
        elif can_expand(entry) and (not isinstance(entry, AssistantEntry) or place.block == 1):
            # A click on a reply's text is no request to open its thinking.
            self._change(place.item, 1, partial(feed.toggle, entry))

    def is_group_row(self, place: Place) -> bool:
        return place.block == 1 and self._starts_group(place.item)

    def is_summary(self, place: Place) -> bool:
        entry = self.feed.entries[place.item]
        has_one = isinstance(entry, AssistantEntry | NoticeEntry) and entry.tally is not None
        return has_one and place.block == len(self.feed.body(place.item)) - 1

    def toggle_all(self, kind: type[ToolEntry | AssistantEntry]) -> None:
        self.feed.toggle_all(kind)

    def toggle_fold(self) -> None:
        """Hide all but the newest entries, or show them again."""
        shown = (entry for entry in reversed(self.document.entries) if not is_blank(entry))
        last = list(itertools.islice(shown, UNFOLDED_ENTRIES + 1))
        self.feed.fold_before("" if self.feed.first or len(last) <= UNFOLDED_ENTRIES else last[-2].id)
        self.viewport.first = self.feed.first
        if self.feed.first:
            self.to_end()

    def go_to_hit(self, entry_id: str, number: int) -> None:
        """Bring an entry's nth hit into view, expanding the entry if that is what it takes."""
        if (index := self.feed.index(entry_id)) is None:
            return
        entry = self.feed.entries[index]
        viewport = self.viewport
        if index < self.feed.first:
            self.toggle_fold()
        self.feed.opened = entry_id if can_expand(entry) and not self._shows_hits(entry) else ""
        found = self._hits.find(self.feed.body(index), self.query, number, viewport.width)
        self._hit = (entry_id, found[0], found[1])
        place = Place(index, found[0], found[2])
        if place not in [shown for shown, _ in viewport.lines()]:
            viewport.hold(place, viewport.height // 2)

    def end_search(self) -> None:
        """The entry that was found stays open."""
        self.feed.keep_opened()
        self.query = ""
        self.hit_entries = ()
        self._hits = HitFinder()
        self._hit = None

    def decorated(self, place: Place, row: Row) -> Row:
        palette = self.context.palette
        entry_id = self.feed.entries[place.item].id
        if self.query and place.block:
            rows = self.feed.body(place.item).rows(place.block, self.viewport.width)
            body = row.body
            for nth, hit in enumerate(hits_in(rows, self.query)):
                style = palette.current_hit if self._hit == (entry_id, place.block, nth) else palette.hit
                for start, end in (span for at, *span in hit if at == place.row):
                    body = marked(body, start, end, style)
            row = row if body is row.body else replace(row, body=body)
        if place.block and self._walking == entry_id and self._is_walked_part(place):
            rest = cut(row.gutter, 1, len(text_of(row.gutter)))
            row = replace(row, gutter=[("┃", palette.warning), *(rest or [(" ", PLAIN)])])
        return row

    def _starts_group(self, index: int) -> bool:
        group = self.feed.group_at(index)
        return bool(group) and group.start == index

    def _is_walked_part(self, place: Place) -> bool:
        if not (self._starts_group(place.item) and self.feed.is_open(self.feed.group_at(place.item))):
            return True
        return self._is_on_group_row == (place.block == 1)

    def _change(self, index: int, block: int, change: Callable[[], None]) -> None:
        """Keep a block where it is on the screen while its entry opens or closes."""
        held = Place(index, block)
        y = next((y for y, (place, _) in enumerate(self.viewport.lines()) if place == held), 0)
        change()
        self.viewport.hold(held, y)
        self._reveal(index, block)

    def _anchor(self, top: Place, document: ViewDocument) -> tuple[str, Place, int] | None:
        """The row to hold still: its entry, its place and how far down it is."""
        paged = document.window.first_seq != self.document.window.first_seq
        rows = enumerate(itertools.islice(self.viewport.down_from(top), self.viewport.height if paged else 2))
        # The space above an entry can come or go with its neighbour, so it has to be a row of content.
        held = [(self.feed.entries[place.item], place, y) for y, (place, _) in rows if place.block]
        # An older page can complete the first entries, as when it brings a result's call.
        held.sort(key=lambda row: paged and document.entries.get(row[0].id) != row[0])
        return next(((entry.id, place, y) for entry, place, y in held), None)

    def _shows_hits(self, entry: Entry) -> bool:
        """Whether every hit can be seen without expanding."""
        return isinstance(entry, AssistantEntry) and self.query.lower() not in entry.thinking.lower()

    def _reveal(self, index: int, block: int = 1) -> None:
        """Scroll as little as brings the entry into view, or its start if it is taller."""
        viewport = self.viewport
        rows = itertools.takewhile(
            lambda line: line[0].item == index, viewport.down_from(Place(index, block))
        )
        own = [place for place, _ in itertools.islice(rows, viewport.height)]
        if not own or not (lines := viewport.lines()):
            return
        if own[0] < lines[0][0]:
            viewport.hold(own[0], 0)
        elif own[-1] > lines[-1][0]:
            viewport.hold(own[-1], viewport.height - 1)
