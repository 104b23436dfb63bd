"""The transcript's scrollbar. Every entry counts the same, so that nothing out of sight is measured."""

import bisect
import math
from collections.abc import Collection, Sequence

from textual import events

from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.kit.palette import PLAIN
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.viewport import Line, Place
from dsh_tui.view.kit.widgets.rows import RowView, Touched
from dsh_tui.view.transcript.feed import Feed
from dsh_tui.view.transcript.state import TranscriptState

_GAP = ((" ", PLAIN),)


class Scrollbar(RowView):
    def __init__(self, context: RenderContext) -> None:
        super().__init__(context, "scrollbar")
        self._state: TranscriptState | None = None
        self._thumb = range(0)
        self._grip: int | None = None
        """Where in the thumb the mouse holds it."""
        self._hits_of: tuple[Collection[str], int] | None = None
        self._hits: list[int] = []
        self._drawn_for: object = None

    def hide(self) -> None:
        self._state = None
        self._drawn_for = None
        self.paint([])

    def show(self, state: TranscriptState, lines: Sequence[Line]) -> None:
        feed = state.feed
        height = state.viewport.height
        if len(lines) < max(height, 2) or (state.is_following and lines[0][0] == Place(feed.first)):
            self.hide()
            return
        self._state = state
        self._thumb = _thumb(state, lines, height)
        self._note_hits(state)
        count = len(feed) - feed.first
        if (
            drawn_for := (feed, feed.first, count, height, self._thumb, self._hits, self.context.revision)
        ) == self._drawn_for:
            return
        self._drawn_for = drawn_for
        starts = [feed.first + math.ceil(y * count / height) for y in range(height + 1)]
        self.paint([self._cell(feed, range(starts[y], starts[y + 1]), y) for y in range(height)])

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if event.button == 1 and self._state is not None:
            is_on_thumb = event.y in self._thumb
            self._grip = event.y - self._thumb.start if is_on_thumb else 0
            self.capture_mouse()
            if not is_on_thumb:
                self._drag_to(event.y)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        self._drag_to(event.y)

    def on_mouse_up(self) -> None:
        self._grip = None
        self.release_mouse()

    def _drag_to(self, y: int) -> None:
        if self._grip is None or (state := self._state) is None:
            return
        feed = state.feed
        height = state.viewport.height
        if y >= height - 1:
            state.to_end()
        else:
            item, within = divmod(max(0, y - self._grip) * (len(feed) - feed.first), height)
            item += feed.first
            state.viewport.top = Place(item, within * len(feed.body(item)) // height)
        self.post_message(Touched())

    def _note_hits(self, state: TranscriptState) -> None:
        known = self._hits_of
        if known is None or known[0] is not state.hit_entries or known[1] != len(state.feed):
            self._hits_of = (state.hit_entries, len(state.feed))
            self._hits = sorted(at for at in map(state.feed.index, state.hit_entries) if at is not None)

    def _cell(self, feed: Feed, entries: range, y: int) -> Row:
        """`entries` are those that start in it."""
        palette = self.context.palette
        is_thumb = y in self._thumb
        if bisect.bisect_left(self._hits, entries.start) < bisect.bisect_left(self._hits, entries.stop):
            return Row([("◆" if is_thumb else "◇", palette.warning)], _GAP)
        if entries and (message := feed.message_from(entries.start, 1)) is not None and message in entries:
            return Row([("■" if is_thumb else "▪", palette.accent)], _GAP)
        return Row([("▐" if is_thumb else " ", palette.muted)], _GAP)


def _thumb(state: TranscriptState, lines: Sequence[Line], height: int) -> range:
    feed = state.feed

    def cell_of(place: Place, blocks_further: int) -> float:
        within = (place.block + blocks_further) / max(1, len(feed.body(place.item)))
        return (place.item - feed.first + within) * height / (len(feed) - feed.first)

    start = min(int(cell_of(lines[0][0], 0)), height - 1)
    if state.is_following:
        return range(max(1, start), height)
    # It touches the end only while the view does.
    start = min(start, height - 2)
    return range(start, max(start + 1, min(round(cell_of(lines[-1][0], 1)), height - 1)))
