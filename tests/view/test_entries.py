import json

import pytest

from dsh_tui.document.entries import Progress, RetryEntry, ToolEntry
from dsh_tui.projection.diff import Diff, diff_lines
from dsh_tui.projection.fold import replay
from dsh_tui.view.kit.formats import amount, duration
from dsh_tui.view.kit.text.listings import output
from dsh_tui.view.transcript.diff import diff_body
from dsh_tui.view.transcript.entries import EntryView
from dsh_tui.view.transcript.farewell import last_lines
from dsh_tui.view.transcript.feed import Feed
from dsh_tui.view.transcript.surroundings import Surroundings
from tests.support.drawing import PALETTE, lines_of, render_context, rows_of, style_of
from tests.support.frames import SCENES, document, frames

HOSTILE = "[/x] [b \x1b[2J\x1b]0;title\x07\x00\x9b2J\u202eend"


def transcript(scene):
    return "\n".join(last_lines(document(scene), render_context(), 80))


def drawn(entry, *, expanded=False, now=0.0):
    return EntryView(render_context(now)).body(entry, Surroundings("/work"), expanded=expanded)


@pytest.mark.parametrize(
    ("scene", "expected"),
    [
        ("chat", "  ▸ Thought for 1s\n\n  Hello, world."),
        ("interrupted", "  Starting to\n  ■ Interrupted."),
        ("token_limit", "  It was a dark and\n  ■ Cut off at the model's token limit."),
        ("blocked", "■ A plugin blocked this turn."),
        ("failed", "✗ The turn failed: no such model"),
        ("crashed", "■ DSH stopped before this turn was done."),
        ("retry", "↻ Retry 2/5: overloaded"),
        ("context", "  ▸ Instruction files\n"),
        ("compaction", "tokens into a summary"),
        ("approvals", "✓ Allowed with full access · Needs the network."),
        ("tools", '│ cannot read "/work/missing.txt": not found'),
    ],
)
def test_a_recorded_session_reads_as_it_should(scene, expected):
    assert expected in transcript(scene)


def test_thinking_is_folded_until_expanded():
    reply = document("chat").entries.get("1:1")
    assert "A greeting is due." not in "".join(lines_of(drawn(reply)))
    assert "A greeting is due." in "".join(lines_of(drawn(reply, expanded=True)))


def test_a_retry_counts_down():
    retry = RetryEntry("retry:1", attempt=2, limit=5, due=10_000, cause="overloaded")
    assert lines_of(drawn(retry, now=6.5)) == ["  ↻ Retry 2/5 in 4s: overloaded"]


def poisoned(value, key=""):
    if isinstance(value, dict):
        return {name: poisoned(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [poisoned(item, key) for item in value]
    if key == "arguments" and isinstance(value, str):
        return json.dumps({name: poisoned(item, "text") for name, item in json.loads(value).items()})
    foreign = key in (
        "text",
        "name",
        "message",
        "reason",
        "args",
        "label",
        "path",
        "line",
        "oldText",
        "newText",
    )
    return value + HOSTILE if foreign and isinstance(value, str) else value


@pytest.mark.parametrize("scene", SCENES)
@pytest.mark.parametrize("expanded", [False, True])
def test_foreign_text_stays_text_in_every_entry(scene, expanded):
    for entry in replay(poisoned(frames(scene))).entries:
        for row in rows_of(drawn(entry, expanded=expanded), 200):
            text = "".join(piece for piece, _ in (*row.gutter, *row.body, *row.aside))
            assert text.replace("\u2002", " ").isprintable()
            assert "[b [2J" not in text
            assert "[b ]0;title" not in text


def test_output_keeps_colours_tabs_and_the_last_overwrite():
    body = output(["\x1b[31mred\x1b[0m \x1b[8mhidden", "10%\r20%\rdone", "\ta\tb"])
    assert lines_of(body) == ["red hidden", "done", "        a       b"]
    assert style_of(body, "red").color.number == 1
    assert not style_of(body, "hidden").conceal


@pytest.mark.parametrize("text", ["line\n" * 500_000, "x" * 3_000_000], ids=["many lines", "one line"])
def test_megabytes_of_output_are_drawn_only_where_they_are_looked_at(text):
    tool = ToolEntry("t", "c", "other", "{}", Progress.FAILED, text)
    assert len(lines_of(drawn(tool))) < 15
    expanded = drawn(tool, expanded=True)
    assert max(len(expanded.rows(block, 80)) for block in (2, len(expanded) - 1)) < 60


def test_a_diff_has_numbers_context_gaps_and_marked_words():
    old = [f"line {number}" for number in range(1, 21)]
    new = ["line one", *old[1:18], "extra", *old[18:]]
    body = diff_body(Diff("a.txt", diff_lines("\n".join(old), "\n".join(new), 1)), render_context())
    assert lines_of(body) == [
        "  1 - line 1",
        "  1 + line one",
        "  2   line 2",
        "  3   line 3",
        "  4   line 4",
        "    ⋮",
        " 16   line 16",
        " 17   line 17",
        " 18   line 18",
        " 19 + extra",
        " 20   line 19",
        " 21   line 20",
    ]
    assert style_of(body, "one").bgcolor == PALETTE.on_added_word.bgcolor


@pytest.mark.parametrize("scene", SCENES)
def test_the_feed_keeps_up_with_the_document_at_any_pace(scene):
    for pace in (1, 3, 10):
        feed, doc = Feed(render_context()), replay([])
        for start in range(0, len(frames(scene)), pace):
            doc = replay(frames(scene)[start : start + pace], doc)
            feed.show(doc)
            assert feed.entries == list(doc.entries)


def test_numbers_are_written_short():
    assert [duration(ms) for ms in (2340, 9990, 162_000, 3_720_000)] == ["2.3s", "10s", "2m42s", "1h02m"]
    assert [amount(count) for count in (999, 1000, 12_340, 999_999)] == ["999", "1K", "12.3K", "1M"]
