"""`!` and `!!`."""

import psutil
import pytest

from dsh_tui.control.core.own_command import SHOWN_CHARACTERS
from dsh_tui.control.input.shell import SENT_CHARACTERS
from dsh_tui.demo.model import Reply
from dsh_tui.document.entries import ShellEntry
from tests.support.frames import entries
from tests.support.playbook import escalated
from tests.support.processes import is_gone
from tests.support.ui import ENTER, ESC, window, window_before_dsh

pytestmark = pytest.mark.shares_dsh


async def test_one_bang_sends_the_output_ahead_of_the_next_message_and_two_do_not(world):
    world.book.on("install", escalated("true"))
    world.book.on("no way", Reply("As you wish."))
    async with window(world, size=(80, 40)) as ui:
        await ui.ready()
        await ui.keys("!!echo pri''vate", ENTER)
        await ui.sees("│ private", "Not sent to the agent")
        await ui.keys(
            "!until [ -e go ]; do sleep .1; done; seq 99999; pwd; "
            "echo $DEEPSEEK_API_KEY | grep --color=always model >&2; exit 3",
            ENTER,
            "why?",
            ENTER,
        )
        (world.project / "go").touch()
        await ui.sees("▌ why?")
        await ui.idle()
        told, then = [
            text for text, _ in world.book.requests[-1].newest_first() if text.startswith(("$ ", "why"))
        ][::-1]
        assert told.endswith(f"\n99999\n{world.project}\n[secret]\n[I ran this in my own shell: exit code 3]")
        assert ("[earlier output left out]" in told, len(told) < SENT_CHARACTERS + 200, then) == (
            True,
            True,
            "why?",
        )
        assert not world.book.heard("private")
        await ui.keys("install", ENTER)
        await ui.card()
        await ui.keys("!sleep 600", ENTER, "later", ENTER, "/perm read", ENTER)
        await ui.sees("· read-only ·")
        await ui.card()
        await ui.keys("3", ENTER, "no way", ENTER)
        await ui.sees("▌ no way", "As you wish.")
        await ui.keys("/new", ENTER, ESC)
        await ui.sees("Not done: ")
        await ui.until(lambda: ui.draft == "later")
        assert not world.book.heard("sleep 600")


async def test_a_command_is_capped_interrupted_and_ended_with_the_window(offline):
    async with window_before_dsh(offline) as ui:
        await ui.keys("!!trap '' INT; yes", ENTER)
        await ui.until(lambda: entries(ui.current.document, ShellEntry)[0].cut)
        await ui.keys(ESC)
        await ui.sees("Interrupted.")
        assert len(entries(ui.current.document, ShellEntry)[0].output) <= SHOWN_CHARACTERS
        await ui.keys("!!sleep 600 & echo $! > pid; printf '\\033[2Jwait''ing'; wait", ENTER)
        await ui.sees("│ waiting")
        sleeper = psutil.Process(int((offline.project / "pid").read_text()))
        await ui.keys("![a](b)", ENTER)
        assert ui.current.outbox.texts() == ["![a](b)"]
    await ui.until(lambda: is_gone(sleeper))
