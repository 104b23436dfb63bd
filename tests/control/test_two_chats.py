"""Two live sessions in one window."""

import pytest

from dsh_tui.control.session.targets import Launch, New
from dsh_tui.demo.model import Reply
from tests.support.playbook import escalated
from tests.support.ui import ENTER, mouse, window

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
            return " ".join(line[:HALF] for line in ui.lines[1:])

        def right():
            return " ".join(line[HALF + 1 :] for line in ui.lines[1:])

        async def click_in(x):
            await ui.keys(mouse(x, 27), mouse(x, 27, release=True))

        first = ui.chat
        second = ui.app.add_chat(Launch(world.project, New())).chat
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
