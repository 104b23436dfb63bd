"""The real runtime dying, refusing to start, or losing its socket."""

import os
import signal

from deepseek_harness_runtime import bundled_runtime_path

from dsh_tui.demo.model import Reply
from dsh_tui.projection.fold import replay
from tests.support.playbook import call, escalated
from tests.support.ui import ENTER, window


async def whole_log(ui):
    api, events, before = ui.control.link.api, [], ui.control.document.window.last_seq + 1
    while before > 0:
        page = await api.page(ui.control.sessions.current.address, before)
        events, before = page.records + events, page.first_seq
    return events


async def test_dsh_that_will_not_start_gives_its_error_and_the_logs_path(world):
    broken = world.program("echo \"Error: no profile, key $DEEPSEEK_API_KEY\"; echo '  at main.js'; exit 7")
    async with window(world, f"--dsh-bin {broken} 'my words'") as ui:
        ended = await ui.exited()
        assert (ended.code, ui.app.unsent) == (3, ["my words"])
        assert ended.message.startswith("DSH did not start: Error: no profile, key [secret] (log: ~/")


async def test_another_build_is_used_with_a_warning_if_it_is_untested(world):
    other = world.program(f'[ "$1" = --version ] && echo 9.9.9 || exec {bundled_runtime_path()} "$@"')
    async with window(world, f"--dsh-bin {other}") as ui:
        await ui.sees("This is DSH 9.9.9.")
        await ui.ask("hello")


async def test_dsh_is_restarted_when_it_dies_and_no_words_are_lost(world):
    world.book.on("work", Reply("Streaming", gate=world.gate()))
    async with window(world, size=(80, 40)) as ui:
        await ui.ask("before")
        session = ui.session_id
        await ui.keys("work", ENTER)
        await ui.sees("Streaming")
        await ui.keys("queued", ENTER, "draft")
        await ui.until(lambda: ui.control.document.session.waiting)
        os.kill(ui.control.link.host.process.pid, signal.SIGKILL)
        await ui.sees("It has been restarted", "DSH stopped before this turn was done.", "▌ before", "▌ work")
        await ui.until(lambda: ui.draft == "queued\n\ndraft")
        world.book.on("draft", Reply("Back again."))
        await ui.ask("", "Back again.")
        assert ui.session_id == session


async def test_a_dropped_socket_leaves_no_entry_missing_or_doubled(world, monkeypatch):
    monkeypatch.setattr("dsh_tui.runtime.api.PAGE_MESSAGES", 1)
    gate, second = world.gate(), world.gate()
    steps = [call("glob", pattern=f"*.{number}") for number in range(8)]
    first = Reply("Before the cut", gate=gate, tools=steps[0].tools)
    world.book.on("work", first, *steps, Reply("Joined, ", gate=second, rest="and finished."))
    async with window(world) as ui:
        await ui.keys("work", ENTER)
        await ui.sees("Before the cut")
        host, connect = ui.control.link.host, ui.control.link.host.connect

        async def connect_once_the_turn_has_moved_on():
            gate.set()
            await ui.until(lambda: len(world.book.requests) == 10)
            return await connect()

        monkeypatch.setattr(host, "connect", connect_once_the_turn_has_moved_on)
        await ui.control.link.api.connection.close()
        await ui.keys("typed meanwhile", ENTER)
        await ui.sees("Joined,")
        second.set()
        await ui.sees("Joined, and finished.", "▌ typed meanwhile")
        await ui.idle()
        assert ui.control.document.entries == replay(await whole_log(ui)).entries
        assert host.starts == 1


async def test_a_waiting_approval_comes_back_after_a_reconnect(world):
    world.book.on("go", escalated("touch made"), Reply("Done."))
    async with window(world) as ui:
        await ui.keys("go", ENTER)
        await ui.card()
        before = ui.control.deck.card
        await ui.control.link.api.connection.close()
        await ui.until(lambda: ui.control.deck.card not in (before, None))
        await ui.card()
        await ui.keys("1")
        await ui.sees("Done.")
    assert (world.project / "made").exists()
