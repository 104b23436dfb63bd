"""Several live sessions in one window."""

import pytest

from dsh_tui.control.session.targets import Existing
from dsh_tui.demo.model import Reply
from tests.support.playbook import bash, escalated
from tests.support.ui import DOWN, ENTER, UP, ctrl, mouse, window, window_before_dsh

pytestmark = pytest.mark.shares_dsh

HALF = 60


async def test_two_sessions_stream_into_two_panes_and_each_has_its_own_draft_and_cards(world):
    left_gate = world.gate()
    right_gate = world.gate()
    world.book.on("west", Reply("West begins", gate=left_gate, rest=" and ends."))
    world.book.on("east", Reply("East begins", gate=right_gate, rest=" and ends."))
    world.book.on("ask", escalated("echo hello"), Reply("Allowed."))
    async with window(world, size=(2 * HALF + 1, 30)) as ui:

        def left():
            return " ".join(line[:HALF] for line in ui.lines[2:])

        def right():
            return " ".join(line[HALF + 1 :] for line in ui.lines[1:])

        async def click_in(x):
            await ui.keys(mouse(x, 27), mouse(x, 27, release=True))

        first = ui.chat
        await ui.keys("/tab", ENTER)
        second = ui.chat
        await ui.keys("/split", ENTER, "\x1b1")
        await ui.until(lambda: len(ui.app.main._arranged) == 2)
        await ui.keys("west", ENTER, "a draft")
        await ui.sees("West begins")
        await click_in(HALF + 10)
        await ui.keys("east", ENTER)
        await ui.until(lambda: "West begins" in left() and "East begins" in right())
        assert (first.current.is_busy, second.current.is_busy) == (True, True)
        assert set(ui.shared.sessions) == {first.current.session, second.current.session}

        right_gate.set()
        await ui.until(lambda: "East begins and ends." in right())
        assert "ends" not in left()
        await ui.idle()
        await ui.keys("ask", ENTER)
        await ui.card()
        left_gate.set()
        await ui.until(lambda: "West begins and ends." in left() and "echo hello" in right())
        assert (first.cards.card, first.fields.draft.value, second.fields.draft.value) == (
            None,
            "a draft",
            "",
        )
        await ui.keys("1", ENTER)
        await ui.until(lambda: "Allowed." in right())
        assert ("East" in left(), "West" in right()) == (False, False)


ALT_N = "\x1bn"


async def test_a_tab_out_of_sight_says_what_it_needs_and_keeps_its_card_and_notices(world):
    gates = world.gate(), world.gate()
    world.book.on(
        "ask", Reply("Asking", gate=gates[0], tools=escalated("echo hello").tools), Reply("Allowed.")
    )
    world.book.on("talk", Reply("Talking", gate=gates[1]))
    async with window(world, size=(100, 30)) as ui:
        await ui.ready()
        await ui.keys("/tab ask", ENTER, "/tab talk", ENTER, "third draft", "\x1b1", "first draft")
        first, second, third = ui.app.window.chats
        await ui.until(lambda: ui.lines[1].count("●") == 2 and len(world.book.requests) == 2)
        world.open_gates()
        await ui.until(lambda: "⚠" in ui.lines[1] and "✓" in ui.lines[1])
        assert (first.cards.card, "echo hello" in ui.text, ui.draft) == (None, False, "first draft")
        await ui.keys(ALT_N)
        await ui.sees("echo hello")
        await ui.card()
        assert ui.chat is second
        await ui.keys("1", ENTER, "/nonsense", ENTER, ALT_N)
        await ui.sees("Talking", "third draft")
        await ui.until(lambda: second.fields.draft.value == "/nonsense")
        told = ["nonsense" in str(list(chat.current.document.entries)) for chat in (first, second, third)]
        assert told == [False, True, False]


async def test_a_session_is_in_one_tab_only_and_goes_on_when_that_is_closed(world):
    world.book.on("work", Reply("Under way", gate=world.gate()))
    async with window(world, size=(100, 30)) as ui:
        await ui.ask("hello")
        first = ui.chat
        await ui.keys("/tab work", ENTER)
        await ui.sees("Under way")
        working = ui.session_id
        ui.current.switch(Existing(first.current.session.id))
        assert ui.chat is first
        await ui.keys("\x1b2", "unsent", "\x1cw")
        await ui.sees("Its agent goes on", "1 busy")
        await ui.keys(UP)
        assert (ui.chat, ui.draft) == (first, "unsent")
        await ui.keys(ctrl("u"), "/agents", ENTER)
        await ui.sees("tab 1", "no tab", "working", "Under way")
        await ui.keys(DOWN, ctrl("n"), "one more", ENTER)
        await ui.keys(ENTER)
        await ui.sees("Under way", "one more")
        assert (ui.session_id, len(ui.app.main.panes)) == (working, 2)
        await ui.keys("\x1b1", "/agents", ENTER, DOWN, ctrl("k"))
        await ui.until(lambda: list(ui.app.window.chats)[1].fields.draft.value == "one more")


@pytest.mark.own_dsh
async def test_continue_offers_the_tabs_back_with_their_drafts_and_resume_opens_into_a_tab(world):
    async with window(world, size=(100, 30)) as ui:
        await ui.ask("apples")
        await ui.keys("about apples", "\x1cc")
        await ui.ask("pears")
        await ui.keys("\x1cc", "never sent")
        await ui.ready()
    async with window(world, "--continue", size=(100, 30)) as ui:
        await ui.sees("Open the tabs that you had here")
        await ui.card()
        await ui.keys("1", ENTER)
        chats = ui.app.window.chats
        await ui.until(lambda: len(chats) == 3 and not any(chat.current.is_opening for chat in chats))
        found = {
            chat.fields.draft.value: [one.text for one in chat.current.document.messages()] for chat in chats
        }
        assert found == {"about apples": ["apples"], "": ["pears"], "never sent": []}
        await ui.keys("\x1b2", "\x1cw", "\x1b1", "/resume", ENTER)
        await ui.until(lambda: len(ui.chat.pages.top.cursor) == 2)
        await ui.keys(DOWN, ctrl("t"))
        await ui.sees("▌ apples")
        assert len(chats) == 3


@pytest.mark.own_dsh
async def test_the_background_hosts_sessions_are_listed_written_to_and_stopped(world, cli):
    world.book.on("work", bash("touch made; sleep 600"))
    session = cli.json("session", "start", "--text", "work", "--title", "Far away", "--no-wait")["session"]
    async with window(world, size=(100, 30)) as ui:
        await ui.keys("/agents", ENTER)
        await ui.sees("Far away background host", "Run it")
        await ui.keys(DOWN, ctrl("k"))
        await ui.sees("Stopped.")
        await ui.keys(ctrl("n"), "carry on", ENTER)
        await ui.until(lambda: world.book.heard("carry on"))
    assert {"role": "user", "text": "carry on"} in cli.json("session", "read", session)["messages"]


async def test_two_terminals_stand_side_by_side_and_keep_their_places(offline):
    offline.environment["SHELL"] = "/bin/sh"
    async with window_before_dsh(offline, size=(2 * HALF + 1, 20)) as ui:

        def sides():
            return tuple(" ".join(line[at : at + HALF] for line in ui.lines[2:-1]) for at in (0, HALF + 1))

        for _ in range(2):
            await ui.keys("\x1b1", "/term cat", ENTER)
            await ui.until(lambda: ui.shared.tabs.has_keys)
        left, right = ui.shared.tabs.terminals.all
        await ui.keys("\x1c", "v", DOWN, ENTER)
        await ui.until(lambda: left.screen.columns == right.screen.columns == HALF)
        await ui.keys("east", ENTER)
        await ui.until(lambda: "east" in sides()[1])
        await ui.keys(mouse(5, 5), mouse(5, 5, release=True))
        await ui.until(lambda: ui.shared.tabs.current is left)
        await ui.keys("west", ENTER)
        await ui.until(lambda: "west" in sides()[0] and "east" in sides()[1])
        await ui.keys("\x1c", "v")
        await ui.until(lambda: left.screen.columns == 2 * HALF + 1 and "east" not in ui.text)
