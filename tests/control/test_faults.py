"""The real runtime dying, refusing to start, or losing its socket."""

import os
import signal
from dataclasses import replace
from unittest.mock import AsyncMock, Mock

import aiohttp
import pytest
from deepseek_harness_runtime import bundled_runtime_path

from dsh_tui.demo.model import Reply
from dsh_tui.document.cost import NO_COST
from dsh_tui.projection.fold import replay
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.bridge import Bridge
from dsh_tui.runtime.errors import Refused
from tests.support.playbook import bash, call, escalated
from tests.support.ui import ENTER, window

pytestmark = pytest.mark.shares_dsh


def as_logged(entries):
    """Without the costs, which DSH's log does not have."""
    return [
        replace(one, tally=replace(one.tally, cost=NO_COST)) if getattr(one, "tally", None) else one
        for one in entries
    ]


async def whole_log(ui):
    api, events, before = ui.shared.connection.api, [], ui.current.document.window.last_seq + 1
    while before > 0:
        page = await api.page(ui.current.log.address, before)
        events, before = page.records + events, page.first_seq
    return events


@pytest.mark.own_dsh
async def test_dsh_that_will_not_start_gives_its_error_and_the_logs_path(world):
    broken = world.program("echo \"Error: no profile, key $DEEPSEEK_API_KEY\"; echo '  at main.js'; exit 7")
    async with window(world, f"--dsh-bin {broken} 'my words'") as ui:
        ended = await ui.exited()
        assert (ended.code, ui.app.window.leaving.unsent) == (3, ["my words"])
        assert ended.message.startswith("DSH did not start: Error: no profile, key [secret] (log: ~/")


@pytest.mark.own_dsh
async def test_another_build_is_used_with_a_warning_if_it_is_untested(world):
    other = world.program(f'[ "$1" = --version ] && echo 9.9.9 || exec {bundled_runtime_path()} "$@"')
    async with window(world, f"--dsh-bin {other}") as ui:
        await ui.sees("This is DSH 9.9.9.")
        await ui.ask("hello")


@pytest.mark.own_dsh
async def test_dsh_is_restarted_when_it_dies_and_no_words_are_lost(world):
    world.book.on("work", Reply("Streaming", gate=world.gate()))
    async with window(world, size=(80, 40)) as ui:
        await ui.ask("before")
        session = ui.session_id
        await ui.keys("work", ENTER)
        await ui.sees("Streaming")
        await ui.keys("queued", ENTER, "draft")
        await ui.until(lambda: ui.current.document.session.waiting)
        os.kill(ui.shared.connection.backend.process.pid, signal.SIGKILL)
        await ui.sees("It has been restarted", "DSH stopped before this turn was done.", "▌ before", "▌ work")
        await ui.until(lambda: ui.draft == "queued\n\ndraft")
        world.book.on("queued", Reply("Back again."))
        await ui.ask("", "Back again.")
        assert ui.session_id == session


@pytest.mark.own_dsh
async def test_a_restart_reads_a_log_of_many_pages_again_with_every_notice_in_its_place(world, monkeypatch):
    monkeypatch.setattr("dsh_tui.runtime.api.PAGE_MESSAGES", 1)
    async with window(world, size=(80, 60)) as ui:
        for number in range(6):
            world.book.on(f"question {number}", Reply(f"answer {number}"))
            await ui.ask(f"question {number}", f"answer {number}")
            ui.services.notify(f"notice {number}")
        before = [entry.id for entry in ui.current.document.entries]
        os.kill(ui.shared.connection.backend.process.pid, signal.SIGKILL)
        await ui.sees("It has been restarted")
        await ui.ready()
        # The crash may have taken the last turn's end with it.
        texts = [getattr(entry, "text", "") for entry in ui.current.document.entries]
        expected = [f"{kind} {number}" for number in range(5) for kind in ("question", "answer", "notice")]
        assert [text for text in texts if text in expected] == expected
        assert "notice 5" in texts
        assert [entry.id for entry in ui.current.document.entries][:15] == before[:15]


async def test_a_dropped_socket_leaves_no_entry_missing_or_doubled(world, monkeypatch):
    monkeypatch.setattr("dsh_tui.runtime.api.PAGE_MESSAGES", 1)
    gate, second = world.gate(), world.gate()
    steps = [call("glob", pattern=f"*.{number}") for number in range(8)]
    first = Reply("Before the cut", gate=gate, tools=steps[0].tools)
    world.book.on("work", first, *steps, Reply("Joined, ", gate=second, rest="and finished."))
    async with window(world) as ui:
        await ui.keys("work", ENTER)
        await ui.sees("Before the cut")
        host, connect = ui.shared.connection.backend, ui.shared.connection.backend.connect

        async def connect_once_the_turn_has_moved_on():
            gate.set()
            await ui.until(lambda: len(world.book.requests) == 10)
            return await connect()

        monkeypatch.setattr(host, "connect", connect_once_the_turn_has_moved_on)
        await ui.shared.connection.api.connection.close()
        await ui.keys("typed meanwhile", ENTER)
        await ui.sees("Joined,")
        second.set()
        await ui.sees("Joined, and finished.", "▌ typed meanwhile")
        await ui.idle()
        assert as_logged(ui.current.document.entries) == list(replay(await whole_log(ui)).entries)
        assert host.starts == 1


async def test_a_waiting_approval_comes_back_after_a_reconnect(world):
    world.book.on("go", escalated("touch made"), Reply("Done."))
    async with window(world) as ui:
        await ui.keys("go", ENTER)
        await ui.card()
        before = ui.chat.cards.card
        await ui.shared.connection.api.connection.close()
        await ui.until(lambda: ui.chat.cards.card not in (before, None))
        await ui.card()
        await ui.keys("1")
        await ui.sees("Done.")
    assert (world.project / "made").exists()


async def test_a_card_never_shows_an_earlier_call_that_had_the_same_id(world, monkeypatch):
    harmless = Reply(tools=bash("until [ -e go ]; do sleep 0.1; done").tools, call_id="call_0")
    world.book.on("go", harmless, Reply(tools=escalated("touch other").tools, call_id="call_0"))
    async with window(world, "--permission danger-full-access") as ui:
        await ui.keys("go", ENTER)
        await ui.until(lambda: any(tool.job_id for tool in ui.current.document.running_tools()))
        await ui.keys("/permission workspace-write", ENTER)
        await ui.sees("workspace-write ·")
        host, connect = ui.shared.connection.backend, ui.shared.connection.backend.connect

        async def connect_once_the_second_call_is_made():
            (world.project / "go").touch()
            await ui.until(lambda: len(world.book.requests) == 2)
            return await connect()

        monkeypatch.setattr(host, "connect", connect_once_the_second_call_is_made)
        await ui.shared.connection.api.connection.close()
        await ui.card()
        assert ui.chat.cards.card.body.command == "touch other"


@pytest.mark.own_dsh
async def test_a_crash_does_not_undo_a_lowered_permission(world):
    async with window(world, "--permission danger-full-access") as ui:
        await ui.ask("hello")
    [log] = world.session_logs()
    before = log.read_bytes()
    async with window(world, "-c --permission read-only") as ui:
        await ui.sees("read-only ·")
        await ui.ready()
        pid = ui.shared.connection.backend.process.pid
        os.kill(pid, signal.SIGSTOP)
        log.write_bytes(before)
        os.kill(pid, signal.SIGKILL)
        await ui.sees("It has been restarted")
        await ui.ready()
        assert await ui.shared.connection.api.permission(ui.session_id) == "read-only"


async def test_the_queue_comes_back_when_a_turn_fails(world):
    gate = world.gate()
    world.book.on(
        "go", Reply("Busy", gate=gate, tools=call("glob", pattern="*").tools), Reply("bad", status=400)
    )
    async with window(world) as ui:
        await ui.keys("go", ENTER, "later", ENTER)
        await ui.until(lambda: [one.text for one in ui.current.document.session.waiting] == ["later"])
        gate.set()
        await ui.until(lambda: ui.draft == "later")
        await ui.idle()


async def test_a_failed_call_on_a_sound_socket_reconnects_and_holds_back_what_followed_a_command(world):
    async with window(world) as ui:
        await ui.ready()
        for typed in (["hello", ENTER], ["/permission read-only", ENTER, "do it", ENTER]):
            await ui.until(lambda: ui.current.log.commands)
            api = ui.shared.connection.api
            api.connection._http.post = Mock(side_effect=aiohttp.ServerDisconnectedError())
            ui.current.outbox.close()
            await ui.keys(*typed)
            ui.current.outbox.open(api, ui.session_id)
            await ui.until(lambda api=api: ui.shared.connection.api not in (None, api))
            await ui.idle()
        assert "▌ hello" in ui.text
        assert ui.draft == "/permission read-only\n\ndo it"


@pytest.mark.own_dsh
async def test_a_refused_page_is_asked_for_once_and_a_refused_release_is_only_reported(world, monkeypatch):
    monkeypatch.setattr("dsh_tui.runtime.api.PAGE_MESSAGES", 1)
    async with window(world) as ui:
        await ui.keys("one", ENTER, "two", ENTER)
        await ui.idle()
    monkeypatch.setattr(Api, "page", page := AsyncMock(side_effect=Refused("x", "no page")))
    monkeypatch.setattr(Bridge, "release", AsyncMock(side_effect=Refused("x", "no release")))
    async with window(world, "-c") as ui:
        await ui.sees("no page")
        await ui.keys("/new", ENTER)
        await ui.sees("no release")
        await ui.ask("still works")
    assert page.await_count == 1
