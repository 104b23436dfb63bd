"""The transcript: scrolling, walking the entries, expanding them and selecting text."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import replace

from textual import events

from dsh_tui.document.document import ViewDocument
from dsh_tui.document.entries import AssistantEntry, Entry, ToolEntry
from dsh_tui.view.entries import can_expand, is_blank
from dsh_tui.view.feed import Feed
from dsh_tui.view.look import Look
from dsh_tui.view.palette import PLAIN
from dsh_tui.view.text.rows import Row
from dsh_tui.view.text.selection import Point, Selection
from dsh_tui.view.text.spans import cut, fitting, text_of, width_of
from dsh_tui.view.text.viewport import START, Line, Place, Viewport
from dsh_tui.view.widgets.rows import RowView, Touched

# Older history is asked for this many entries before the reader reaches the top.
_LOAD_AHEAD = 40
_RIGHT_MARGIN = 1


class Transcript(RowView):
    def __init__(self, look: Look, load_older: Callable[[], None], copy: Callable[[str], None]) -> None:
        super().__init__(look, "transcript")
        self.feed = Feed(look)
        self.viewport = Viewport(self.feed.__len__, self.feed.body)
        self.walking: str | None = None
        """The id of the entry that has the keys."""
        self._load_older, self._copy = load_older, copy
        self._document = ViewDocument()
        self._lines: list[Line] = []
        self._selection: Selection | None = None
        self._pressed: Point | None = None

    @property
    def is_following(self) -> bool:
        return self.viewport.top is None

    def show(self, document: ViewDocument, pending: Sequence[Entry], when_empty: Sequence[Row]) -> None:
        self._adopt(document, pending)
        self.viewport.width = max(1, self.size.width - _RIGHT_MARGIN)
        self.viewport.height = self.size.height
        self._lines = self.viewport.lines()
        if (
            document.window.has_older
            and self.size.height
            and (not self._lines or self._lines[0][0].item < _LOAD_AHEAD)
        ):
            self._load_older()
        self.paint(
            [self._decorated(place, row) for place, row in self._lines] if len(self.feed) else when_empty
        )

    def scroll_rows(self, rows: int) -> None:
        self.viewport.scroll(rows)

    def page(self, pages: int) -> None:
        self.viewport.scroll(pages * max(1, self.viewport.height - 2))

    def to_start(self) -> None:
        self.viewport.top = START

    def to_end(self) -> None:
        self.viewport.top = self.walking = self._selection = None

    def wheel(self, rows: int) -> None:
        self.viewport.scroll(rows)

    def walk(self, step: int) -> None:
        """To the next entry that has something to show. Past the newest, the walk ends."""
        entries, at = self.feed.entries, self.feed.index(self.walking or "")
        start = len(self._document.entries) if at is None else at
        ahead = range(start + step, len(self._document.entries) if step > 0 else -1, step)
        if (index := next((index for index in ahead if not is_blank(entries[index])), None)) is not None:
            self.walking = entries[index].id
            self._reveal(index)
        elif step > 0:
            self.to_end()

    def stop_walking(self) -> None:
        self.walking = None

    def toggle_walked(self) -> None:
        if (index := self.feed.index(self.walking or "")) is not None:
            self._toggle(index)

    def toggle_all(self, kind: type[ToolEntry | AssistantEntry]) -> None:
        self.feed.toggle_all(kind)
        self._selection = None

    def on_resize(self) -> None:
        if self.size.width - _RIGHT_MARGIN != self.viewport.width:
            self._selection = None
        self.post_message(Touched())

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if event.button == 1:
            self._pressed, self._selection = self._point(event), None
            self.capture_mouse()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self._pressed is None:
            return
        if not 0 <= event.y < self.size.height:
            self.viewport.scroll(-1 if event.y < 0 else 1)
            self._lines = self.viewport.lines()
        if (point := self._point(event)) is not None and (self._selection or point != self._pressed):
            self._selection = Selection(*sorted((self._pressed, point)))
            self.post_message(Touched())

    def on_mouse_up(self) -> None:
        pressed, self._pressed = self._pressed, None
        self.release_mouse()
        if pressed is None:
            return
        if self._selection is not None:
            self._copy(self._selection.text(self.viewport))
        elif pressed.place.item < len(self.feed) and self._is_handle(pressed.place):
            self._toggle(pressed.place.item)
        self.post_message(Touched())

    def _adopt(self, document: ViewDocument, pending: Sequence[Entry]) -> None:
        """Take the new document, and keep the reader on the row that they were on."""
        if document.session.id != self._document.session.id:
            self.to_end()
        viewport, anchor = self.viewport, None
        if viewport.top is not None and document.entries is not self._document.entries:
            # The space above an entry can come or go with its neighbour, so hold a row of content.
            rows = enumerate(itertools.islice(viewport.down_from(viewport.top), 2))
            anchor = next(((self.feed.entries[at.item].id, at, y) for y, (at, _) in rows if at.block), None)
        if document.window.first_seq != self._document.window.first_seq:
            self._selection = self._pressed = None
        self.feed.show(document, pending)
        self._document = document
        if anchor and (index := self.feed.index(anchor[0])) is not None:
            viewport.hold(anchor[1]._replace(item=index), anchor[2])
        if self.walking and self.feed.index(self.walking) is None:
            self.walking = None

    def _is_handle(self, place: Place) -> bool:
        """A click on a reply's text is no request to open its thinking."""
        return place.block == 1 or (
            place.block > 1 and not isinstance(self.feed.entries[place.item], AssistantEntry)
        )

    def _toggle(self, index: int) -> None:
        if can_expand(entry := self.feed.entries[index]):
            head = Place(index, 1)
            y = next((y for y, (place, _) in enumerate(self.viewport.lines()) if place == head), 0)
            self.feed.toggle(entry)
            self.viewport.hold(head, y)
            self._reveal(index)

    def _reveal(self, index: int) -> None:
        """Scroll as little as brings the entry into view, or its start if it is taller."""
        viewport, head = self.viewport, Place(index, 1)
        rows = itertools.takewhile(lambda line: line[0].item == index, viewport.down_from(head))
        own = [place for place, _ in itertools.islice(rows, viewport.height)]
        if not own or not (lines := viewport.lines()):
            return
        if own[0] < lines[0][0]:
            viewport.hold(own[0], 0)
        elif own[-1] > lines[-1][0]:
            viewport.hold(own[-1], viewport.height - 1)

    def _point(self, event: events.MouseEvent) -> Point | None:
        if not self._lines:
            return None
        place, row = self._lines[max(0, min(event.y, len(self._lines) - 1))]
        if event.y >= len(self._lines):
            return Point(place._replace(row=place.row + 1), 0) if self._pressed else None
        return Point(place, fitting(row.text, max(0, event.x - width_of(row.gutter))))

    def _decorated(self, place: Place, row: Row) -> Row:
        palette = self.look.palette
        if self._selection is not None:
            row = self._selection.drawn(place, row, palette.on_selection)
        if place.block and self.walking == self.feed.entries[place.item].id:
            rest = cut(row.gutter, 1, len(text_of(row.gutter)))
            row = replace(row, gutter=[("┃", palette.warning), *(rest or [(" ", PLAIN)])])
        return row
