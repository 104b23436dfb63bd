"""Searching many sessions and many files, and huge cards and drafts. The benchmark has their speed."""

import pytest

from dsh_tui.control.features.sessions.text_store import TextStore
from dsh_tui.control.input import file_index
from dsh_tui.demo.model import Reply
from dsh_tui.view.kit.palette import PLAIN
from dsh_tui.view.kit.text.body import by_line
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.transcript.hits import HitFinder
from tests.support.checkpoints import sh
from tests.support.other_agents import write
from tests.support.playbook import bash
from tests.support.ui import ENTER, ESC, LEFT, TAB, UP, ctrl, pasted, window, window_before_dsh


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("TRYIN", "a"),
        ("重试", "b"),
        ("привет", "b"),
        ("50% retry", "a"),
        ("5_", ""),
        ("retry 重试", ""),
        ("[я", ""),
    ],
)
def test_the_index_finds_parts_of_words_in_any_alphabet(home, query, found):
    store = TextStore(home / "index.db")
    store.put([("a", "1", "Retrying 50% of them"), ("b", "1", "请稍后重试一次\0 Привет")])
    assert "".join(store.search(query)) == found


def test_the_index_reads_again_what_has_changed_and_drops_what_is_gone(home):
    store = TextStore(home / "index.db")
    store.put([(name, "1", f"text of {name}") for name in ("same", "changed", "running", "gone")])
    assert store.outdated({"new": "1", "same": "1", "changed": "2", "running": ""}) == [
        "new",
        "changed",
        "running",
    ]
    assert b"text of gone" not in (home / "index.db").read_bytes()


async def test_the_content_of_sessions_is_found_and_a_damaged_index_is_made_again(world):
    world.book.on("first", bash("echo zebra$((1+1))fish"), Reply("请稍后重试一次"))
    async with window(world, size=(100, 30)) as ui:
        await ui.ask("first", "重试")
        await ui.keys("/new", ENTER, "/resume 重试", ENTER)
        await ui.sees("first 请稍后重试一次")
        await ui.keys(ctrl("u"), "bra2f")
        await ui.sees("zebra2fish")
        [index] = world.paths.state.glob("search/*.db")
        index.write_text("damaged" * 100)
        await ui.keys(ctrl("u"), "zebra2fish")
        await ui.until(lambda: not ui.chat.pages.top.is_searching)
        await ui.keys(ctrl("u"), "后重")
        await ui.sees("first 请稍后重试一次")
        await ui.keys(ESC)


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("tool", ["pkg/tools/", "pkg/view/Toolbar.py"]),
        ("view/tool", ["pkg/view/Toolbar.py"]),
        ("bar", ["pkg/view/Toolbar.py"]),
        ("ptg", ["pkg/tools/gate.py"]),
        ("zzz", []),
    ],
)
def test_names_rank_a_start_above_a_part_above_scattered_letters(query, found):
    assert file_index.Names("İ.md\0pkg/view/Toolbar.py\0pkg/tools/gate.py\0stool.txt\0").like(query) == found


async def test_a_large_repository_completes_tracked_new_and_ignored_files(world, monkeypatch):
    monkeypatch.setattr(file_index, "LARGE", 2)
    write(world.project / ".gitignore", "ignored.txt")
    sh(
        world.project,
        "git init -q && mkdir deep && touch deep/tracked.py && git add . && touch fresh.py ignored.txt",
    )
    async with window(world) as ui:
        await ui.ready()
        for typed, path in (("track", "deep/tracked.py"), ("fre", "fresh.py"), ("ignored", "ignored.txt")):
            await ui.keys(ctrl("u"), f"@{typed}")
            await ui.sees(path)
            await ui.keys(TAB)
            assert ui.draft == f"@{path} "


def test_a_hit_far_into_a_long_body_draws_only_its_own_line():
    drawn = []
    body = by_line(
        ["", *["a word, a word"] * 5000], lambda line, at, _: drawn.append(at) or [Row([(line, PLAIN)])]
    )
    assert (HitFinder().find(body, "WORD", 8001, 80), drawn) == ((4001, 1, 0), [4001])


async def test_a_very_long_line_shows_every_character_and_is_edited_in_place(offline):
    async with window_before_dsh(offline, size=(60, 30)) as ui:
        await ui.keys(pasted("a" * 9000), pasted("汉字" * 100), "end", LEFT, "X", UP, UP, ctrl("e"), "Z")
        await ui.sees("XdZ")
        assert ui.draft == "a" * 9000 + "汉字" * 100 + "enXdZ"
        assert ui.text.count("汉") == 100
