"""A search through the session, as marks on the transcript."""

from functools import partial

from dsh_tui.control.features.search.page import SearchPage
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.pages.view import PageView, PageViews
from dsh_tui.view.transcript.reader import TranscriptReader


class SearchView(PageView[SearchPage]):
    takes_wheel = False

    def __init__(self, page: SearchPage, context: RenderContext, reader: TranscriptReader) -> None:
        super().__init__(page, context)
        self._reader = reader
        self._state = reader.state
        page.counted.subscribe(self._mark)
        page.moved.subscribe(self._reveal)
        page.scrolled.subscribe(lambda by: self._state.page(by.pages))
        page.closing.subscribe(self._state.end_search)

    @property
    def covers_transcript(self) -> bool:
        return False

    def _mark(self) -> None:
        self._state.query = self.page.query
        self._state.hit_entries = self.page.hit_entries

    def _reveal(self, entry_id: str, number: int) -> None:
        self._reader.catch_up()
        self._state.go_to_hit(entry_id, number)


def register(*, page_views: PageViews, reader: TranscriptReader) -> None:
    page_views.add(SearchPage.kind, partial(SearchView, reader=reader))
