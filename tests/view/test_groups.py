"""Reads and searches as one row, the scrollbar, and what a wide or a small window shows."""

import json
from dataclasses import replace

import pytest

from dsh_tui.document.document import ViewDocument
from dsh_tui.document.entries import (
    AssistantEntry,
    FileChange,
    Progress,
    Tally,
    Todo,
    TodoEntry,
    ToolEntry,
    UserEntry,
)
from dsh_tui.view.kit.text.rows import plain_text
from dsh_tui.view.transcript.entries import EntryView
from dsh_tui.view.transcript.scrollback import Scrollback
from tests.support.drawing import render_context
from tests.support.ui import DOWN, ENTER, ESC, TAB, UP, ctrl, mouse, window_before_dsh

CTRL_UP, CTRL_DOWN = "\x1b[1;5A", "\x1b[1;5B"
TODOS = TodoEntry((Todo("First", "completed"), Todo("Second", "in_progress"), Todo("Third", "pending")))


def read(name, state=Progress.DONE):
    meta = {"path": name, "offset": 1, "lines": f"inside {name}", "totalLines": 1}
    return ToolEntry(
        name, name, "read", json.dumps({"file_path": name}), state, "no", meta=meta, started=1, finished=1
    )


def document_of(*entries):
    document = ViewDocument()
    for entry in entries:
        document = document.upsert(entry)
    return document


async def show(ui, document):
    ui.shows(document)
    ui.app.main.sync()
    await ui.pilot.pause()
    ui.app.main.sync()


def transcript(ui):
    return [" ".join(line.split()) for line in plain_text(ui.pane.pane.rows, 78) if line.strip()]


EXPLORING = (
    read("a"),
    AssistantEntry("1:2", thinking="Hm"),
    read("b"),
    read("c", Progress.FAILED),
    read("d"),
)
CLOSED = ["● Explored 2 files a, b", "● Reading c ✗ failed", "│ no", "● Read d 1–1"]


async def test_a_group_hides_no_failure_and_opens_by_a_key_a_click_or_a_search(offline):
    opened = ["▾ Explored 2 files", "● Read a 1–1", "▸ Thought for 1s", "● Read b 1–1", *CLOSED[1:]]
    async with window_before_dsh(offline) as ui:
        await show(ui, document_of(*EXPLORING))
        assert transcript(ui) == CLOSED
        click = mouse(8, 2), mouse(8, 2, release=True)
        for wanted in (opened, CLOSED):
            await ui.keys(*click)
            await ui.until(lambda wanted=wanted: transcript(ui) == wanted)
        await ui.keys(TAB, UP, UP, ENTER, DOWN, ENTER)
        await ui.sees("inside a")
        await ui.keys(UP, ENTER, ESC)
        await ui.until(lambda: transcript(ui) == CLOSED)
        await ui.keys(ctrl("f"), "inside b", ESC)
        await ui.sees("▾ Explored", "inside b")


@pytest.mark.parametrize(("detail", "has_content"), [("compact", False), ("full", True)])
async def test_the_other_levels_of_detail_have_no_groups(offline, detail, has_content):
    async with window_before_dsh(offline, f"--detail {detail}") as ui:
        await show(ui, document_of(*EXPLORING))
        assert ("● Read a 1–1" in transcript(ui), "inside a" in ui.text) == (True, has_content)
        await ui.keys(ctrl("o"))
        await ui.until(lambda: ("inside a" in ui.text) != has_content)


def test_scrollback_prints_a_group_once_it_cannot_grow():
    scrollback = Scrollback(render_context())
    printed = []
    for count in range(1, len(EXPLORING) + 1):
        document = document_of(*EXPLORING[:count]).with_turn(running=True)
        printed += scrollback.advance(document, 79)[0]
    assert not any("Read d" in row.text for row in printed)
    printed += scrollback.advance(document.with_turn(running=False), 79)[0]
    assert [" ".join(line.split()) for line in plain_text(printed, 80) if line] == CLOSED


def long_session(turns=200):
    entries = []
    for turn in range(turns):
        entries += [
            UserEntry(f"u{turn}", f"question {turn}."),
            AssistantEntry(f"{turn}:1", f"answer {turn}.\n\n" * 9),
        ]
    return document_of(*entries)


def bar(ui):
    return "".join(row.text for row in ui.pane.reader.scrollbar.rows)


async def test_the_scrollbar_is_dragged_marks_messages_and_hits_and_draws_nothing_out_of_sight(
    offline, monkeypatch
):
    drawn = set()
    body = EntryView.body
    monkeypatch.setattr(
        EntryView,
        "body",
        lambda self, entry, *args, **more: drawn.add(entry.id) or body(self, entry, *args, **more),
    )
    async with window_before_dsh(offline) as ui:
        await show(ui, document_of(UserEntry("u", "All of it fits.")))
        assert bar(ui) == ""
        await show(ui, long_session(3))
        assert [y for y, cell in enumerate(bar(ui)) if cell in "▪■"] == [0, 6, 12]
        await show(ui, long_session())
        await ui.keys(mouse(79, 18), mouse(79, 10, 32), mouse(79, 10, release=True))
        await ui.sees("question 100.")
        assert bar(ui).index("■") == 9
        assert len(drawn) < 20
        await ui.keys(ctrl("f"), "answer 50.")
        await ui.until(lambda: bar(ui).find("◆") == 4)


async def test_keys_jump_between_the_persons_messages(offline):
    async with window_before_dsh(offline) as ui:
        await show(ui, long_session(5))
        for key, number in ((CTRL_UP, 4), (CTRL_UP, 3), (CTRL_UP, 2), (CTRL_DOWN, 3)):
            await ui.keys(key)
            await ui.until(lambda number=number: transcript(ui)[0] == f"▌ question {number}.")
        await ui.keys(CTRL_DOWN, CTRL_DOWN)
        assert ui.pane.reader.state.is_following


async def test_todos_take_no_row_of_a_small_window_and_stand_in_the_sidebar_of_a_wide_one(offline):
    tally = Tally(1, 2, files=(FileChange("src/x.py", 4, 2),))
    document = replace(document_of(AssistantEntry("1:1", "word " * 100, tally=tally)), todo=TODOS)
    async with window_before_dsh(offline) as ui:
        await show(ui, document)
        assert ui.pane.pane.size.height == 24 - 6
        await ui.pilot.resize_terminal(149, 40)
        await ui.sees("✓ First", "○ Third")
        assert "Changed" not in ui.text
        assert max(line.count("word") for line in ui.lines) == 29
        await ui.pilot.resize_terminal(200, 40)
        await ui.sees("To do 1/3 done", "src/x.py +4 −2")
        assert (ui.text.count("Third"), max(line.count("word") for line in ui.lines)) == (1, 20)
        await ui.keys("/sidebar", ENTER)
        await ui.loses("Changed")
        await ui.sees("○ Third")


@pytest.mark.parametrize(
    ("permission", "planning", "role"),
    [
        ("workspace-write", False, "border"),
        ("read-only", False, "success"),
        ("workspace-write", True, "accent"),
        ("danger-full-access", True, "error"),
    ],
)
async def test_the_composers_border_has_the_colour_of_the_risk(offline, permission, planning, role):
    async with window_before_dsh(offline) as ui:
        await show(ui, ViewDocument().with_session(permission=permission, planning=planning))
        [(_, style)] = ui.pane._rule_below.rows[0].body
        assert style == getattr(ui.app.context.palette, role)


@pytest.mark.parametrize(("animation", "colours"), [("on", 2), ("off", 1)])
async def test_the_wordmark_shimmers_once_unless_animation_is_off(offline, animation, colours):
    async with window_before_dsh(offline, f"--animation {animation}") as ui:
        welcome = ui.pane.welcome

        def colours_after(seconds):
            ui.app.context.now = lambda: welcome._opened + seconds
            return len({style for text, style in welcome.rows(80, 24)[2].body if text})

        assert (colours_after(0.5), colours_after(2)) == (colours, 1)
