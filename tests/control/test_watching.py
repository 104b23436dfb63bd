"""What someone who only watches gets to see of the agent's work, on the real runtime."""

import time

import pytest

from dsh_tui.demo.model import Reply
from dsh_tui.view.chrome import activity
from tests.support.playbook import bash, call, escalated, last_result
from tests.support.ui import ENTER, ESC, ctrl, window

pytestmark = pytest.mark.shares_dsh


async def test_an_edits_diff_has_the_files_line_numbers_also_after_a_resume(world):
    (world.project / "a.txt").write_text("".join("same\n" if n % 20 else "old\n" for n in range(1, 60)))
    edit = call("edit", file_path="a.txt", old_string="old", new_string="new\nmore", replace_all=True)
    world.book.on("edit", call("read", file_path="a.txt"), edit, Reply("Done."))
    numbered = "20 - old 20 + new 21 + more 22 same ⋮ 40 same 40 - old 41 + new 42 + more"
    async with window(world, size=(80, 30)) as ui:
        await ui.ask("edit", "Done.")
        await ui.sees(numbered, "1 file +4 −2 · /diff")
    async with window(world, "--continue", size=(80, 30)) as ui:
        await ui.sees(numbered)


async def test_a_long_write_grows_on_the_screen_and_a_silent_model_is_named(world, monkeypatch):
    gate = world.gate()
    content = "".join(f"line {n}\n" for n in range(50))
    write = [("write", {"file_path": "long.txt", "content": content})]
    world.book.on("write", Reply(tools=write, argument_piece=20, argument_gate=gate), Reply("Done."))
    async with window(world, size=(100, 24)) as ui:
        await ui.keys("write", ENTER)
        await ui.sees("○ Writing long.txt", "│ line 46")
        ui.app.context.now = lambda: time.time() + activity.SILENT_SECONDS
        await ui.sees("nothing from the model for")
        gate.set()
        await ui.sees("● Wrote long.txt", "Done.")
        assert "nothing from" not in ui.text


@pytest.mark.needs("bwrap")
async def test_a_subagents_row_shows_its_call_then_its_answer_or_that_it_was_stopped(world):
    gate = world.gate()
    (world.project / "a.txt").write_text("a")
    world.book.on("delegate", call("subagent", description="Dig", prompt="dig deep"), Reply("Sent."))
    world.book.on(
        "dig deep", bash("true"), call("read", file_path="a.txt"), Reply("Found", gate=gate, rest=" gold.")
    )
    world.book.on("again", call("subagent_fork", description="Stall", prompt="stall"), Reply("Sent again."))
    world.book.on("stall", Reply("Hm", gate=world.gate()))
    async with window(world, size=(100, 40)) as ui:
        await ui.keys("delegate", ENTER)
        await ui.sees("○ Agent: Dig 2 calls · Reading a.txt")
        gate.set()
        await ui.sees("● Agent: Dig 2 calls · finished │ Found gold.", "A subagent ended Dig")
        assert ui.text.count("Found gold.") == 1
        await ui.pilot.click(offset=(6, ui.row_of("Agent: Dig")))
        await ui.sees("▌ dig deep")
        assert "agent id" not in ui.text
        await ui.keys(ESC)
        await ui.idle()
        await ui.keys("again", ENTER)
        await ui.sees("○ Agent: Stall working…", "Sent again.")
        await ui.keys(ESC)
        await ui.sees("● Agent: Stall stopped")
        await ui.idle()
    async with window(world, "--continue", size=(100, 40)) as ui:
        await ui.sees("● Agent: Dig 2 calls · finished │ Found gold.")


@pytest.mark.needs("bwrap")
async def test_a_running_command_goes_to_the_background_and_runs_on(world):
    world.book.on("serve", bash("echo up; until [ -e go ]; do sleep 0.05; done; touch went"), Reply("Moved."))
    async with window(world, size=(160, 30)) as ui:
        await ui.keys("/bg", ENTER)
        await ui.sees("No command is running")
        await ui.keys(ctrl("c"), "serve", ENTER)
        await ui.sees("│ up", "ctrl+b background")
        await ui.keys(ctrl("b"))
        await ui.sees("in the background", "Moved.", "Jobs")
        assert "moved to background job" in last_result(world.book)
        (world.project / "go").touch()
        await ui.until((world.project / "went").exists)


async def test_the_busy_line_names_the_todo_and_warns_of_a_full_context(world):
    todos = [{"content": "First", "status": "completed"}, {"content": "Second", "status": "in_progress"}]
    world.book.on("plan", call("todo_write", todos=todos), Reply("Busy", gate=world.gate()))
    async with window(world) as ui:
        await ui.keys("plan", ENTER)
        await ui.sees("Busy", "Second · 1/2 · ")
        log = ui.current.log
        for used, is_warned in ((79, False), (80, True)):
            log.document = log.document.with_session(context_used=used, context_window=100)
            ui.app.main.sync()
            assert ("⚠ ctx 80%" in ui.pane.status.rows[0].text) == is_warned


async def test_a_compaction_says_why_it_runs_and_how_far_it_is(world):
    gate = world.gate()
    world.book.on("talk", Reply("word " * 3000 + "end."))
    async with window(world, size=(100, 24)) as ui:
        await ui.ask("talk", "end.")
        await ui.ask("more")
        world.book.script = lambda _: Reply("sum " * 50, gate=gate)
        await ui.keys("/compact", ENTER)
        await ui.sees("Compacting, as you asked · 50 tok of summary")
        gate.set()
        await ui.sees("Compacted")


async def test_an_approval_says_each_thing_once_and_a_change_of_permission_is_one_line(world):
    world.book.on("reach", escalated("touch out"), Reply("Done."))
    async with window(world, size=(100, 30)) as ui:
        await ui.keys("reach", ENTER)
        await ui.card()
        await ui.sees("touch out")
        for text in ("touch out", "Needs the network.", "Run it", "full access", "Waiting"):
            assert ui.text.count(text) == 1, text
        await ui.keys(ENTER)
        await ui.sees("Choose with 1–5")
        await ui.keys("2", ENTER)
        await ui.sees("Done.")
        await ui.keys("/permission read-only", ENTER)
        await ui.ask("next")
        assert [
            row.text
            for row in ui.pane.pane.rows
            if "permission" in row.text or "read-only" in row.text or "polic" in row.text
        ] == ["The permission is now read-only."]


async def test_the_welcome_offers_this_directorys_sessions_by_one_key(world):
    (other := world.home / "other").mkdir()
    async with window(world, size=(80, 30)) as ui:
        await ui.ask("first")
        first = ui.session_id
        await ui.keys("/rename Apples", ENTER, f"/workspace {other}", ENTER)
        await ui.until(lambda: ui.session_id != first)
        await ui.ask("elsewhere")
    async with window(world, size=(80, 30)) as ui:
        await ui.sees("Recent sessions here alt+1 Apples")
        assert "alt+2" not in ui.text
        await ui.keys("\x1b1")
        await ui.sees("▌ first")
        assert ui.session_id == first


async def test_a_recent_session_shows_no_key_that_a_tab_has_taken(world):
    async with window(world) as ui:
        await ui.ask("first")
    async with window(world, size=(80, 30)) as ui:
        await ui.sees("Recent sessions here alt+1")
        await ui.keys(ctrl("]"))
        await ui.loses("Recent sessions here")
        await ui.keys(ctrl("]"))
        await ui.sees("Recent sessions here")
        await ui.loses("alt+1")


async def test_only_a_write_that_changes_nothing_is_called_unchanged(world):
    (world.project / "big.log").write_text("line of a log\n" * 900_000)
    (world.project / "same").write_text("same\n")
    steps = [
        step
        for name in ("big.log", "same")
        for step in (call("read", file_path=name, limit=1), call("write", file_path=name, content="same\n"))
    ]
    world.book.on("go", *steps, Reply("Done."))
    async with window(world) as ui:
        await ui.ask("go", "Done.")
        await ui.sees("Wrote big.log replaced, with no diff", "Wrote same unchanged", "1 file +0 −0")


async def test_a_subagent_that_fails_is_named_with_its_error(world):
    world.book.on("delegate", call("subagent", description="Dig", prompt="dig deep"), Reply("Sent."))
    world.book.on("dig deep", Reply("boom", status=400))
    async with window(world) as ui:
        await ui.keys("delegate", ENTER)
        await ui.sees("Agent: Dig ✗ failed │ boom", "did not finish its task Dig")


@pytest.mark.needs("bwrap")
async def test_a_command_that_is_stopped_keeps_what_it_has_printed(world):
    world.book.on("count", bash("echo $((6*7)); sleep 600"))
    async with window(world) as ui:
        await ui.keys("count", ENTER)
        await ui.sees("│ 42")
        await ui.keys(ESC)
        await ui.sees("■ Run it", "Interrupted.", "│ 42")
