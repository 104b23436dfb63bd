"""What is asked of the terminal itself: its title, its bell, the mouse and pictures."""

import re

import pytest
from PIL import Image

from dsh_tui.demo.model import Reply
from tests.support.playbook import TITLE, call, escalated
from tests.support.ui import FOCUS_IN, FOCUS_OUT, TAB, UP


def bells(tui):
    return re.sub(r"\x1b\][^\x07\x1b]*\x07", "", tui.output).count("\x07")


def test_the_title_shows_the_state_and_an_unfocused_window_rings(world, launch):
    world.configure('notifications = "desktop"')
    gate = world.gate()
    world.book.on("go", Reply("Busy", gate=gate, tools=escalated("true").tools), Reply("Done."))
    with launch("hello") as tui:
        tui.sees("1 turn", TITLE)
        assert bells(tui) == 0
        tui.say("go")
        tui.until(lambda: tui.screen.title == f"● {TITLE}")
        tui.send(FOCUS_OUT)
        gate.set()
        tui.until(lambda: bells(tui) == 1)
        assert tui.screen.title == f"⚠ {TITLE}"
        assert f"\x1b]9;Waiting for you: {TITLE}\x07" in tui.output
        tui.send(FOCUS_IN)
        tui.choose("2")
        tui.send(FOCUS_OUT)
        tui.until(lambda: bells(tui) == 2)
        assert tui.screen.title == f"○ {TITLE}"


def test_a_closed_card_leaves_nothing_on_the_screen(world, launch):
    world.book.on("go", escalated("true"), Reply("Done."))
    with launch("go") as tui:
        tui.choose("3")
        tui.sees("Tell the agent")
        tui.send("note\x1b")
        tui.sees("esc reject")
        tui.send("\x1b")
        tui.sees("Done.", "1 turn")
        assert "Reject with" not in tui.text


@pytest.mark.parametrize(("setting", "reported"), [("on", True), ("off", False)])
def test_the_mouse_can_be_left_to_the_terminal(launch, setting, reported):
    with launch(DSH_TUI_MOUSE=setting) as tui:
        tui.sees("DeepSeek-V")
        assert ("\x1b[?1000h" in tui.output) == reported


def test_a_picture_is_drawn_in_sixels_where_the_terminal_has_them(world, launch):
    Image.new("RGB", (40, 20), "red").save(world.project / "red.png")
    world.book.on("go", call("read_image", file_path="red.png"), Reply("Seen."))
    with launch("go") as tui:
        tui.sees("Seen.", "1 turn")
        tui.send(f"{TAB}{UP}\r")
        tui.sees("full resolution")
        tui.send("\r")
        tui.until(lambda: "\x1b[c" in tui.output)
        tui.send("\x1b[?62;4c")
        tui.until(lambda: "Press any key" in tui.output)
        assert re.search(r"\x1bP[\d;]*q", tui.output)
        tui.send(" ")
        tui.sees("full resolution")
        tui.send("\x1b")
        tui.sees("Seen.")
        tui.quit()


def test_quitting_mid_reply_keeps_the_reply(world, launch):
    world.book.on("go", Reply("Half a thought", gate=world.gate()))
    with launch("go") as tui:
        tui.sees("Half a thought")
        tui.quit()
    with launch("--continue") as tui:
        tui.sees("Half a thought ■ Interrupted.")
