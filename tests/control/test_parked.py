"""Sessions that are left while they work."""

import os
import signal

from dsh_tui.demo.model import Reply
from tests.support.playbook import bash, call, escalated
from tests.support.ui import DOWN, ENTER, ESC, RIGHT, ctrl, window


async def test_a_busy_session_carries_on_waits_for_its_approval_and_is_freed_when_done(world):
    world.book.on(
        "work", Reply("Busy", gate=(gate := world.gate()), tools=escalated("touch made").tools), Reply("Done")
    )
    world.book.on("queued", Reply("Nearly", gate=(last := world.gate())))
    async with window(world) as ui:
        await ui.keys("work", ENTER)
        await ui.sees("Busy")
        left = ui.session_id
        await ui.keys("queued", ENTER, "/new", ENTER)
        await ui.sees("● 1 busy")
        assert (ui.draft, "Busy" in ui.text) == ("", False)
        gate.set()
        await ui.sees("⚠ 1 waiting")
        assert ui.chat.cards.card is None
        await ui.keys(ctrl("d"), ctrl("d"))
        await ui.sees("still at work in these sessions")
        await ui.keys(ESC, ctrl("r"))
        await ui.sees("waiting for you")
        await ui.keys(ENTER)
        await ui.sees("$ touch made")
        await ui.card()
        await ui.keys("1", ENTER)
        await ui.sees("Nearly")
        await ui.keys("/new", ENTER)
        await ui.sees("● 1 busy")
        await ui.shared.connection.api.connection.close()
        await ui.until(lambda: not ui.current.outbox.is_open)
        await ui.ready()
        assert [session.id for session in ui.shared.sessions.parked_busy] == [left]
        last.set()
        await ui.sees("has finished")
        async with window(world, f"--resume {left}") as other:
            await other.ask("free now")
    assert (world.project / "made").exists()


async def test_a_subagent_or_a_job_keeps_a_session_alive_and_quitting_keeps_the_reply_so_far(world):
    world.book.on("delegate", call("subagent", description="Dig", prompt="dig deep"), Reply("Sent."))
    world.book.on("dig deep", Reply("Digging", gate=world.gate()))
    world.book.on("serve", bash("sleep 600", run_in_background=True), Reply("Serving."))
    world.book.on("talk", Reply("Half a reply", gate=world.gate()))
    async with window(world, size=(80, 30)) as ui:
        await ui.keys("delegate", ENTER)
        await ui.sees("Sent.", "A subagent is working")
        await ui.keys("/new", ENTER)
        await ui.ask("serve", "Serving.")
        await ui.keys("/new", ENTER)
        await ui.sees("● 2 busy")
        await ui.keys(ctrl("r"))
        await ui.sees("▸ 1")
        listed = ui.chat.pages.top.cursor.items
        await ui.keys("" if listed[0].children else DOWN, RIGHT, DOWN, ENTER)
        await ui.sees("Digging", "This is a subagent's session", "subagent of")
        await ui.keys("/new", ENTER)
        await ui.ready()
        os.kill(ui.shared.connection.backend.process.pid, signal.SIGTERM)
        await ui.sees("was stopped by the restart too")
        await ui.ready()
        await ui.keys("talk", ENTER)
        await ui.sees("Half a reply")
        talking = ui.session_id
        await ui.keys("/new", ENTER)
        await ui.sees("● 1 busy")
        await ui.keys("/quit", ENTER, "1", ENTER)
        await ui.exited()
        await ui.app.window.leaving.finish()
    async with window(world, f"--resume {talking}") as ui:
        await ui.sees("Half a reply", "Interrupted.")
