"""The reader and its pane alone, fed with documents."""

import contextlib
from types import SimpleNamespace

from textual.app import App

from dsh_tui.control.features.search.page import SearchPage
from dsh_tui.document.document import ViewDocument
from dsh_tui.document.entries import AssistantEntry, Progress, ToolEntry, UserEntry
from dsh_tui.projection.fold import prepend, replay
from dsh_tui.view.features.search import SearchView
from dsh_tui.view.kit.text import listings
from dsh_tui.view.kit.text.rows import plain_text
from dsh_tui.view.kit.widgets.pane import Pane
from dsh_tui.view.transcript import entries as entry_views
from dsh_tui.view.transcript.state import TranscriptState
from tests.projection.test_agreement import chained, events_of
from tests.support.drawing import WORDS, render_context


class Window(App):
    def __init__(self, document):
        super().__init__()
        self.document, self.copied, self.asked = document, [], False
        self.reader, self.view = TranscriptState(render_context()), Pane(render_context(), self.copied.append)
        self.view.place_clicked.subscribe(
            lambda place: self.reader.toggle(self.reader.feed.entries[place.item])
        )

    def compose(self):
        self.view.styles.height = "1fr"
        yield self.view

    def on_touched(self):
        self.lines()

    def lines(self, document=None):
        self.document = document or self.document
        self.reader.show(self.document)
        self.asked = self.reader.wants_older(
            self.view.show(self.reader.viewport, decorate=self.reader.decorated)
        )
        return plain_text(self.view.rows, self.view.size.width)


def search_in(app):
    page = SearchPage(WORDS, app)
    SearchView(page, render_context(), SimpleNamespace(state=app.reader, catch_up=app.lines))
    return page


@contextlib.asynccontextmanager
async def reading(document, size=(40, 10)):
    async with Window(document).run_test(size=size) as pilot:
        pilot.app.lines()
        yield pilot.app, pilot


def with_entries(*entries):
    doc = ViewDocument()
    for entry in entries:
        doc = doc.upsert(entry)
    return doc


def numbered(count):
    return with_entries(*(UserEntry(f"u{n}", f"message {n}") for n in range(count)))


def streaming(doc, paragraphs):
    text = "".join(f"paragraph {n} has a few words that will wrap\n\n" for n in range(paragraphs))
    return doc.upsert(AssistantEntry("1:1", text, streaming=True))


async def test_it_follows_the_end():
    async with reading(numbered(50)) as (app, _):
        assert app.lines()[-1] == "▌ message 49"
        assert "paragraph 19" in app.lines(streaming(app.document, 20))[-2]


async def test_a_reader_who_scrolled_up_is_not_moved_by_streaming_and_follows_again_at_the_end():
    async with reading(streaming(numbered(5), 20)) as (app, _):
        app.reader.viewport.scroll(-12)
        before = app.lines()
        assert app.lines(streaming(app.document, 40)) == before
        app.reader.viewport.scroll(1000)
        assert "paragraph 49" in app.lines(streaming(app.document, 50))[-2]


async def test_a_reader_inside_a_long_reply_keeps_their_paragraph_through_a_resize():
    async with reading(streaming(numbered(5), 60)) as (app, pilot):
        while not app.lines()[0].startswith("  paragraph 30"):
            app.reader.viewport.scroll(-1)
        for size in ((20, 10), (90, 6), (40, 10)):
            await pilot.resize_terminal(*size)
            assert app.lines()[0].startswith("  paragraph 30")


async def test_older_history_is_asked_for_and_arrives_without_moving_the_reader():
    events = events_of(chained(["tools"] * 4))
    for cut in range(100, 140, 3):
        async with reading(replay(events[cut:]), size=(120, 10)) as (app, _):
            app.reader.to_start()
            before = app.lines()
            assert "Loading earlier messages" in before[0]
            assert app.asked
            after = app.lines(prepend(app.document, events[:cut]))
            # The first entry, and the turn's summary, may be completed by the older page.
            last = next(y for y in reversed(range(10)) if before[y].startswith(("  ●", "  Done.", "▌")))
            assert after[last][:16] == before[last][:16]


async def test_only_the_visible_entries_of_ten_thousand_are_drawn(monkeypatch):
    drawn, body = [], entry_views.EntryView.body
    monkeypatch.setattr(
        entry_views.EntryView, "body", lambda *args, **kw: drawn.append(1) or body(*args, **kw)
    )
    async with reading(numbered(10_000)) as (app, pilot):
        app.reader.page(-1)
        await pilot.resize_terminal(60, 12)
        app.reader.to_start()
        assert app.lines()[1] == "▌ message 0"
    assert len(drawn) < 40


async def drag(pilot, start, end):
    await pilot.mouse_down(Pane, start)
    await pilot.hover(Pane, end)
    await pilot.mouse_up(Pane, end)


async def test_copied_code_has_no_gutter_padding_label_or_soft_wraps():
    code = "def f():\n\treturn '" + "long " * 10 + "'"
    async with reading(with_entries(AssistantEntry("1:1", f"```python\n{code}\n```"))) as (app, pilot):
        await drag(pilot, (0, 1), (39, 9))
        assert app.copied == [code]


async def test_a_selection_counts_characters_not_cells_and_is_highlighted():
    async with reading(with_entries(AssistantEntry("1:1", "你好 world 世界"))) as (app, pilot):
        await drag(pilot, (4, 1), (11, 1))
        assert app.copied == ["好 world"]
        assert [text for text, style in app.view.rows[1].body if style.bgcolor] == ["好 world"]


async def test_a_click_expands_a_tool_and_its_head_stays_in_place():
    tool = ToolEntry("t", "c", "other", "{}", Progress.DONE, "the output")
    async with reading(numbered(9).upsert(tool).upsert(UserEntry("last", "last"))) as (app, pilot):
        y = app.lines().index("  ● other")
        await pilot.click(Pane, (5, y))
        assert app.lines()[y : y + 2] == ["  ● other", "    │ the output"]


async def test_all_but_the_last_thirty_entries_fold_away_and_come_back():
    async with reading(numbered(50)) as (app, _):
        app.reader.toggle_fold()
        app.reader.to_start()
        assert app.lines()[:2] == ["  ⋯ Earlier entries are folded away.", "▌ message 20"]
        app.reader.toggle_fold()
        app.reader.to_start()
        assert app.lines()[1] == "▌ message 0"


async def test_search_counts_and_marks_hits_in_thinking_folded_output_and_across_wraps():
    doc = with_entries(
        AssistantEntry("1:1", "Plain.", thinking="A Needle Case in thought"),
        ToolEntry("t", "c", "other", "{}", Progress.DONE, "hay\n" * 50 + "NEEDLE CASE\n" + "hay\n" * 50),
        *numbered(20).entries,
        AssistantEntry("2:1", "Some words that bring it to a needle case, needle case."),
    )
    async with reading(doc) as (app, _):
        search = search_in(app)

        def current():
            search.update()
            app.lines()
            return search.status, [text for row in app.view.rows for text, style in row.body if style.reverse]

        search.filter("needle case")
        assert current() == ("4/4", ["needle case"])
        seen = []
        for _ in range(4):
            search.move(-1)
            seen.append(current())
        assert seen == [
            ("3/4", ["needle", "case"]),
            ("2/4", ["NEEDLE CASE"]),
            ("1/4", ["Needle Case"]),
            ("4/4", ["needle case"]),
        ]
        app.lines(doc.upsert(UserEntry("new", "one more needle case")))
        assert current()[0] == "4/5"
        search.filter("absent")
        assert current() == ("No hits", [])


async def test_search_reads_output_as_it_is_shown_and_draws_only_the_lines_that_match(monkeypatch):
    drawn, spans = [], listings.output_spans
    monkeypatch.setattr(listings, "output_spans", lambda *args: drawn.append(1) or spans(*args))
    tool = ToolEntry("t", "c", "other", "{}", Progress.DONE, "hay\n" * 5000 + "\x1b[31merror\x1b[0m: bad")
    async with reading(with_entries(tool)) as (app, _):
        search = search_in(app)
        for query, position in (("31m", "No hits"), ("OTHER", "1/1"), ("error: bad", "1/1")):
            search.filter(query)
            search.update()
            assert search.status == position
        assert "error: bad" in app.lines()[-1]
    assert len(drawn) < 100
