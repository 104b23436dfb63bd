"""The composer, before DSH is ready."""

import re

import pytest
from textual.events import Key

from dsh_tui.control.core.history import HistoryFile
from tests.support.frames import document
from tests.support.ui import (
    ALT_UP,
    BACKSPACE,
    DOWN,
    ENTER,
    ESC,
    LEFT,
    RIGHT,
    TAB,
    UP,
    ctrl,
    mouse,
    pasted,
    window_before_dsh,
)

LONG = "".join(f"line {number}\n" for number in range(31))


def sent(ui):
    return ui.current.outbox.texts()


async def test_it_takes_typing_at_once_and_holds_messages_in_order(offline):
    async with window_before_dsh(offline) as ui:
        await ui.keys("first\rsec", "ond", ENTER, "third")
        assert (sent(ui), ui.draft) == (["first", "second"], "third")
        await ui.sees("▌ first", "↳ second queued", "Starting DSH…")
        assert "DeepSeek" not in ui.text


async def test_held_messages_can_be_taken_back(offline):
    async with window_before_dsh(offline) as ui:
        await ui.keys("one", ENTER, "two", ENTER, "draft", ALT_UP)
        await ui.until(lambda: ui.draft == "two\n\ndraft")
        await ui.keys(ESC)
        await ui.until(lambda: ui.draft == "one\n\ntwo\n\ndraft")
        assert sent(ui) == []


@pytest.mark.parametrize(
    ("reads", "draft"),
    [
        (["a", "\x1b[13;2u", "b", "\x1b[27;2;13~", "c", ctrl("j"), "d\\", ENTER, "e"], "a\nb\nc\nd\ne"),
        (["one two", ctrl("a"), "<", ctrl("e"), ">", ctrl("b"), "!", RIGHT, "?"], "<one two!>?"),
        (["one two three", ctrl("w"), ctrl("a"), ctrl("y")], "threeone two "),
        (["one two", "\x1bb", ctrl("k"), ctrl("a"), "\x1bf", ctrl("u")], " "),
        (["one two", ctrl("a"), "\x1bd", ctrl("d"), ctrl("e"), ctrl("h")], "tw"),
        (["keep", ctrl("u"), ctrl("z")], "keep"),
        (["gone", ctrl("u"), ctrl("z"), "\x1b[122;6u"], ""),
        (["text", ctrl("p"), ctrl("q"), ctrl("x"), ctrl("v")], "text"),
        ([pasted("a\rb\r\nc")], "a\nb\nc"),
        (["a\rb\rc"], "a\nb\nc"),
        ([pasted("[/x] \x1b[2Jlist[int]\x00")], "[/x] list[int]"),
        (["\x1b[32;;20320:22909:19990:30028:20320u"], "你好世界你"),
        (["words", ctrl("c"), UP], "words"),
        (["kept", pasted("line\n" * 20), ctrl("z")], "kept"),
        ([pasted("line\n" * 20), ctrl("c"), ctrl("z"), "\x1b[122;6u"], ""),
    ],
    ids=ascii,
)
async def test_editing(offline, reads, draft):
    async with window_before_dsh(offline) as ui:
        await ui.keys(*reads)
        assert (ui.draft, sent(ui), ui.app.services.exit) == (draft, [], None)


async def test_a_long_paste_is_a_chip_that_is_sent_whole(offline):
    async with window_before_dsh(offline) as ui:
        await ui.keys("see ", pasted(LONG), " thanks")
        await ui.sees("see ⟦paste 1: 31 lines⟧ thanks")
        await ui.keys(ENTER)
        assert sent(ui) == [f"see {LONG} thanks"]


async def test_a_paste_of_over_ten_lines_is_a_chip_that_a_key_or_a_click_opens(offline):
    async with window_before_dsh(offline, size=(80, 40)) as ui:
        await ui.keys(pasted("short\n" * 10))
        assert "⟦" not in ui.text
        for how in (["\x1bo"], [mouse(6, 37), mouse(6, 37, release=True)]):
            await ui.keys(ctrl("c"), pasted("long\n" * 11))
            await ui.sees("⟦", "open paste")
            await ui.keys(*how)
            await ui.loses("⟦")
            assert ui.draft == "long\n" * 11
        await ui.keys(ctrl("c"), pasted("huge\n" * 1000), "\x1bo")
        await ui.sees("huge huge huge", "⟦")
        assert ui.draft == "huge\n" * 1000


async def test_a_chip_is_edited_as_one_character(offline):
    async with window_before_dsh(offline) as ui:
        await ui.keys(pasted(LONG), LEFT, "x", ctrl("e"))
        assert ui.draft == f"x{LONG}"
        await ui.keys(BACKSPACE)
        assert ui.draft == "x"
        await ui.keys(ctrl("z"))
        assert ui.draft == f"x{LONG}"


async def test_a_message_over_the_limit_is_refused_and_kept(offline):
    async with window_before_dsh(offline) as ui:
        await ui.keys(pasted("x" * 4_000_001))
        await ui.sees("Not pasted")
        await ui.keys(pasted("x" * 4_000_000), "x", ENTER)
        await ui.sees("the limit is 4,000,000")
        assert (len(ui.draft), sent(ui)) == (4_000_001, [])


async def test_history_is_saved_without_repeats_and_keeps_the_draft(offline):
    async with window_before_dsh(offline) as ui:
        await ui.keys("one", ENTER, "two", ENTER, "two", ENTER, ESC)
        await ui.until(lambda: ui.draft)
        ui.chat.fields.draft.set_value("")
    assert HistoryFile(offline.paths.history).read() == ["one", "two"]
    async with window_before_dsh(offline) as ui:
        await ui.until(lambda: ui.shared.history.has_older)
        seen = []
        await ui.keys("draft")
        for key in (UP, UP, UP, DOWN, DOWN):
            await ui.keys(key)
            seen.append(ui.draft)
        assert seen == ["two", "one", "one", "two", "draft"]


async def test_the_hardware_cursor_follows_the_caret(offline):
    async with window_before_dsh(offline) as ui:
        await ui.keys("first", ctrl("j"), "你好")
        await ui.sees("你好")
        await ui.until(lambda: ui.app.cursor_position == (6, ui.row_of("你好")))


async def test_the_menu_completes_a_command_and_a_path_is_a_message(offline):
    async with window_before_dsh(offline) as ui:
        await ui.keys("/fo")
        await ui.sees("/fork Fork from an earlier", "tab complete")
        await ui.keys(TAB)
        assert ui.draft == "/fork "
        await ui.keys(ctrl("u"), "/etc/hosts is odd", ENTER)
        await ui.keys(" /tmp is full", ENTER)
        await ui.sees("▌ /etc/hosts is odd", "↳ /tmp is full")
        await ui.keys("/new session", ENTER, ENTER, ENTER)
        await ui.sees("/new takes no arguments. ×3")


@pytest.mark.parametrize(
    "reads", [["/quit", ENTER], ["/exit", ENTER], [ctrl("d"), ctrl("d")], [ctrl("c")] * 2]
)
async def test_quitting(offline, reads):
    async with window_before_dsh(offline) as ui:
        await ui.keys(*reads)
        assert (await ui.exited()).code == 0


async def test_one_ctrl_d_only_hints_and_another_key_starts_over(offline):
    async with window_before_dsh(offline) as ui:
        await ui.keys(ctrl("d"))
        await ui.sees("Press ctrl+d again to quit.")
        await ui.keys(LEFT, ctrl("d"), "a", LEFT, ctrl("d"))
        assert (ui.draft, ui.app.services.exit) == ("", None)


async def test_it_works_at_any_size(offline):
    async with window_before_dsh(offline) as ui:
        await ui.keys("message", ENTER, "/")
        for size in ((1, 1), (3, 2), (12, 5), (200, 3), (2, 60), (30, 8)):
            await ui.pilot.resize_terminal(*size)
            await ui.keys("x", BACKSPACE)
        await ui.sees("❯ /")


async def test_a_tall_draft_scrolls_and_leaves_the_footer_in_its_place(offline):
    async with window_before_dsh(offline) as ui:
        await ui.keys(pasted("line\n" * 25), "\x1bo")
        for height, shown in ((24, 7), (40, 13)):
            await ui.pilot.resize_terminal(80, height)
            await ui.until(
                lambda shown=shown: (
                    len(re.findall("(?m)^.? +line$", ui.text)) == shown and "~/project" in ui.lines[-1]
                )
            )


async def test_a_frame_in_which_nothing_moves_lays_nothing_out(offline, monkeypatch):
    async with window_before_dsh(offline, size=(160, 40)) as ui:
        ui.shows(document("todos"))
        await ui.keys("x")
        await ui.sees("To do")
        await ui.pilot.pause()
        laid_out = []
        monkeypatch.setattr(ui.app.main, "_refresh_layout", lambda *_, **__: laid_out.append(True))
        for _ in range(3):
            ui.app.main.sync()
            await ui.pilot.pause(0.02)
        assert not laid_out


@pytest.mark.parametrize(("key", "draft"), [(("y", "y"), "qxy"), (("backspace", None), "q")])
@pytest.mark.parametrize("is_running", [True, False])
async def test_during_a_turn_what_is_typed_is_painted_ahead_of_the_next_frame(
    offline, monkeypatch, key, draft, is_running
):
    async with window_before_dsh(offline) as ui:
        ui.shows(document("chat").with_turn(running=is_running))
        await ui.keys("qx")
        await ui.sees("qx")
        waits = []
        painted = []
        monkeypatch.setattr(ui.app, "_sync_in", waits.append)
        monkeypatch.setattr(ui.app, "paint", lambda _: painted.append(ui.draft))
        await ui.app.on_event(Key(*key))
        assert (waits[-1] > 0) == is_running
        await ui.until(lambda: draft in painted)
