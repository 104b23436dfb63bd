"""Talking to the real runtime."""

import asyncio
import re

import pytest

from dsh_tui.demo.model import Reply
from dsh_tui.document.entries import UserEntry
from dsh_tui.runtime.api import Api
from tests.support.frames import entries
from tests.support.playbook import TITLE, bash, call
from tests.support.ui import (
    ALT_ENTER,
    ALT_UP,
    CTRL_END,
    CTRL_HOME,
    ENTER,
    ESC,
    PAGE_UP,
    TAB,
    pasted,
    window,
)

pytestmark = pytest.mark.shares_dsh


def said(ui):
    return [entry.text for entry in entries(ui.current.document, UserEntry)]


@pytest.mark.needs("git")
async def test_a_message_typed_before_dsh_is_ready_is_answered_and_the_bars_fill_in(world):
    git = await asyncio.create_subprocess_exec("git", "init", "-q", "-b", "trunk", cwd=world.project)
    await git.wait()
    world.book.on("hello", Reply("Hi, **you**.", thinking="A private thought."))
    async with window(world, size=(110, 24)) as ui:
        await ui.keys("hello", ENTER)
        await ui.sees(TITLE, "▸ Thought for", "Hi, you.", "DeepSeek-V4.1-Flash · high · ctx")
        await ui.sees("workspace-write · ~/project (trunk)")
        assert "A private thought." not in ui.text
        await ui.keys(TAB, ENTER)
        await ui.sees("A private thought.", "esc back")
    assert world.book.heard("a text interface in their terminal")
    assert not world.book.heard("Web GUI")
    assert world.book.heard("time zone for this request: UTC")


async def test_a_long_paste_reaches_the_model_whole(world):
    text = "".join(f"pasted line {number}\n" for number in range(500))
    async with window(world) as ui:
        await ui.ask(pasted(text), "ok")
    assert text in [heard for heard, _ in world.book.requests[-1].newest_first()]


async def test_enter_queues_alt_enter_steers_and_alt_up_takes_back(world):
    gate = world.gate()
    world.book.on("start", Reply("Under way", gate=gate))
    async with window(world) as ui:
        await ui.keys("start", ENTER)
        await ui.sees("Under way")
        await ui.keys("later", ENTER, "never", ENTER, "now", ALT_ENTER)
        await ui.until(lambda: len(ui.current.document.session.waiting) == 3)
        await ui.sees("↳ now steering", "↳ later queued", "3 queued")
        await ui.keys(ALT_UP)
        await ui.until(lambda: ui.draft == "never")
        gate.set()
        await ui.idle()
        assert said(ui) == ["start", "now", "later"]


async def test_an_interrupt_marks_the_reply_and_returns_the_queue_to_the_composer(world):
    world.book.on("start", Reply("Half a", gate=world.gate()))
    async with window(world) as ui:
        await ui.keys("start", ENTER)
        await ui.sees("Half a")
        await ui.keys("one", ENTER, "two", ENTER, "draft")
        await ui.until(lambda: len(ui.current.document.session.waiting) == 2)
        await ui.keys(ESC)
        await ui.sees("Half a ■ Interrupted.")
        await ui.until(lambda: ui.draft == "one\n\ntwo\n\ndraft")
        await ui.idle()
        await ui.until(lambda: ui.current.document.session.waiting == ())


async def test_a_message_interrupted_at_any_moment_is_in_the_transcript_or_the_composer_once(world):
    world.book.on("quick", Reply("Slow", gate=world.gate()))
    async with window(world) as ui:
        await ui.ready()
        for number, pause in enumerate((0, 0.002, 0.005, 0.01, 0.03, 0.1)):
            ui.chat.fields.draft.set_value("")
            ui.current.outbox.send(f"quick {number}")
            await asyncio.sleep(pause)
            await ui.current.outbox.interrupt()
            await ui.idle()
            assert [*said(ui), *ui.draft.split("\n\n")].count(f"quick {number}") == 1


async def test_a_retry_shows_its_attempt_countdown_and_cause(world):
    world.book.on("try", [Reply("busy", status=503)])
    async with window(world) as ui:
        await ui.keys("try", ENTER)
        await ui.until(lambda: re.search(r"↻ Retry \d/5 in \ds: busy", ui.text))


async def test_dshs_commands_run_and_an_unknown_one_keeps_the_draft(world):
    async with window(world) as ui:
        await ui.keys("/permission read-only", ENTER, "/plan ", ENTER)
        await ui.sees("◐ plan", "read-only · ~/project")
        await ui.keys("/compacts now", ENTER)
        await ui.sees("There is no command /compacts. Did you mean /compact")
        assert ui.draft == "/compacts now"
    assert world.book.requests == []


async def test_todos_show_above_the_composer(world):
    todos = [{"content": "[b]Read", "status": "completed"}, {"content": "Write", "status": "in_progress"}]
    world.book.on("list", call("todo_write", todos=todos))
    async with window(world, size=(80, 40)) as ui:
        await ui.keys("list", ENTER)
        await ui.sees("✓ [b]Read 1/2 done ▸ Write")


async def test_older_history_loads_as_the_reader_scrolls_up(world, monkeypatch):
    monkeypatch.setattr("dsh_tui.runtime.api.PAGE_MESSAGES", 2)
    monkeypatch.setattr("dsh_tui.control.chat.switcher.PRELOADED_ENTRIES", 0)
    monkeypatch.setattr("dsh_tui.view.transcript.state.LOAD_AHEAD", 1)
    prompts = [f"prompt {number:02}" for number in range(20)]
    async with window(world) as ui:
        for prompt in prompts:
            await ui.keys(prompt, ENTER)
        await ui.idle()
    async with window(world, "--continue") as ui:
        await ui.sees("prompt 19")
        assert ui.current.document.window.has_older
        while "ctrl+end back to the end" not in ui.text:
            await ui.keys(PAGE_UP)
        while ui.current.document.window.has_older:
            await ui.keys(CTRL_HOME)
        assert said(ui) == prompts
        await ui.keys(CTRL_END)
        await ui.loses("back to the end")


@pytest.mark.own_dsh
async def test_without_a_sandbox_it_says_how_to_get_one_and_keeps_the_permission(world):
    # Landlock may work here, so both of DSH's probes are made to fail from inside.
    (world.home / ".dsh").mkdir()
    (world.home / ".dsh/none.mjs").write_text(
        'export const inject = ["sandbox"];\n'
        "export function apply(ctx) { Object.assign(ctx.sandbox.internals, "
        '{ probeBwrap: () => false, probeLandlock: () => "unusable" }); }\n'
    )
    (world.home / ".dsh/cordis.patch.yml").write_text("- insert: [{id: none, name: ./none.mjs}]\n")
    world.book.on("run", bash("touch made"), Reply("Tried."))
    async with window(world, size=(80, 40)) as ui:
        await ui.sees("Install bubblewrap")
        await ui.ask("run", "Tried.")
        assert ui.text.count("No sandbox works") == 1
        assert ui.current.document.session.permission == "workspace-write"
    assert not (world.project / "made").exists()


async def test_the_queue_comes_back_even_if_the_session_is_left_while_it_is_being_stopped(world, monkeypatch):
    world.book.on("work", Reply("Busy", gate=world.gate()))
    has_left = asyncio.Event()
    stop = Api.stop

    async def slow_stop(api, session_id):
        await has_left.wait()
        await stop(api, session_id)

    monkeypatch.setattr(Api, "stop", slow_stop)
    async with window(world) as ui:
        await ui.keys("work", ENTER)
        await ui.sees("Busy")
        await ui.keys("my queued words", ENTER)
        await ui.until(lambda: ui.current.document.session.waiting)
        left = ui.session_id
        await ui.keys(ESC)
        await ui.keys("/new", ENTER)
        await ui.until(lambda: ui.session_id != left)
        has_left.set()
        await ui.until(lambda: ui.draft == "my queued words")
