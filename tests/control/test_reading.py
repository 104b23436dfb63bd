"""Reading a session on the real runtime: live output, jobs, subagents, pictures and the pages."""

import re

import pytest
from PIL import Image

from dsh_tui.demo.model import Reply
from tests.support.playbook import bash, call
from tests.support.ui import DOWN, ENTER, ESC, TAB, UP, ctrl, window

pytestmark = pytest.mark.shares_dsh

FULL_ACCESS = "--permission danger-full-access"


@pytest.fixture
def copied(monkeypatch):
    texts = []

    async def copy(text, *_):
        texts.append(text)
        return True

    monkeypatch.setattr("dsh_tui.control.core.clipboard.copy", copy)
    return texts


async def test_a_command_shows_its_output_while_it_runs_and_the_status_line_its_totals(world):
    world.book.on("go", bash("echo early-$((1+1)); until [ -e stop ]; do sleep 0.1; done"), Reply("Over."))
    async with window(world, FULL_ACCESS, size=(130, 24)) as ui:
        await ui.keys("go", ENTER)
        await ui.sees("○ Run it", "│ early-2", "Run it · ")
        assert "/jobs" not in ui.text
        (world.project / "stop").touch()
        await ui.sees("Over.", "● Run it")
        await ui.until(
            lambda: re.search(
                r"1 turn · 2 steps · model \S+ · tools \S+ · first token .* tok/s · cache 75% · \S+K tok",
                ui.text,
            )
        )


async def test_background_jobs_are_listed_read_and_killed(world):
    jobs = [bash(f"echo out-$(({n}+1)); sleep 60{n}", run_in_background=True) for n in (1, 2)]
    world.book.on("go", *jobs, Reply("Started."))
    async with window(world, FULL_ACCESS) as ui:
        await ui.ask("go", "Started.")
        await ui.sees("⚙ 2 jobs", "/jobs")
        await ui.keys("/jobs", ENTER)
        await ui.sees("Background jobs", "sleep 602")
        await ui.keys(DOWN, ENTER)
        await ui.sees("out-3")
        await ui.keys(ESC, "k")
        await ui.sees("Kill this job?", "sleep 602")
        await ui.keys(ESC, "k")
        await ui.sees("Kill this job?", "sleep 602")
        await ui.keys("1", ENTER)
        await ui.sees("⚙ echo out-$((1+1)); slee… · /jobs")


async def test_a_subagent_shows_its_state_and_its_transcript_opens_with_a_way_back(world):
    gate = world.gate()
    world.book.on("Count", Reply("Child says one, ", gate=gate, rest="and two."))
    world.book.on("go", call("subagent", description="Counter", prompt="Count the files"), Reply("Sent."))
    async with window(world) as ui:
        await ui.keys("go", ENTER)
        await ui.sees("Sent.", "A subagent is working")
        await ui.sees("Agent: Counter working…")
        await ui.keys(TAB, UP, ENTER)
        await ui.sees("› Counter", "Child says one,", "esc to the parent")
        gate.set()
        await ui.sees("Child says one, and two.")
        await ui.keys(ESC)
        await ui.sees("┃ ● Agent: Counter finished")


async def test_a_picture_has_a_row_and_opens(world):
    Image.new("RGB", (40, 20), "#ff0000").save(world.project / "red.png")
    world.book.on("go", call("read_image", file_path="red.png"), Reply("Seen."))
    async with window(world) as ui:
        await ui.ask("go", "Seen.")
        await ui.sees("▣ red.png 40×20 ·")
        await ui.keys(TAB, UP, ENTER)
        await ui.sees("▀" * 40, "enter full resolution")
        red, green, _ = next(
            style for row in ui.pane.pane.rows for text, style in row.body if "▀" in text
        ).color.triplet
        assert red > 240 > 20 > green


async def test_a_reply_is_copied_whole_or_by_code_block_rated_and_forked_from(world, copied):
    text = "Two:\n\n```sh\nls\n```\n\n```mermaid\ngraph LR\n\tAlpha --> Beta\n```"
    world.book.on("first", Reply(text))
    world.book.on("second", Reply("Later."))
    async with window(world, size=(100, 40)) as ui:
        await ui.ask("first", "►│ Beta │")
        await ui.ask("second", "Later.")
        original = ui.session_id
        await ui.keys(TAB, UP, UP, "c")
        await ui.until(lambda: copied)
        await ui.keys("b")
        await ui.sees("Copy which code block?")
        await ui.keys(DOWN, ENTER)
        await ui.until(lambda: copied == [text, "graph LR\n\tAlpha --> Beta"])

        async def ratings():
            found = await ui.shared.connection.api.connection.call(
                "messageFeedback/list", request={"sessionId": original}
            )
            return [(item["rating"], item.get("note")) for item in found["value"]["items"]]

        for keys, expected in (
            (["1", ENTER], ("positive", None)),
            (["2", ENTER, "slow", ENTER], ("negative", "slow")),
        ):
            ui.services.flashed = ""
            await ui.keys("r")
            await ui.card()
            await ui.keys(*keys)
            await ui.until(lambda: ui.services.flashed == "Rating saved.")
            assert await ratings() == [expected]

        await ui.keys(DOWN, "f")
        await ui.sees("from just before this message?", "Files are not restored")
        await ui.keys("1", ENTER)
        await ui.until(lambda: ui.session_id != original and ui.draft == "second")
        await ui.sees("▌ first", "This is a fork.")
        assert "Later." not in ui.text


async def test_search_and_the_log_reach_history_that_is_not_loaded(world, monkeypatch):
    monkeypatch.setattr("dsh_tui.runtime.api.PAGE_MESSAGES", 2)
    monkeypatch.setattr("dsh_tui.control.chat.switcher.PRELOADED_ENTRIES", 0)
    monkeypatch.setattr("dsh_tui.view.transcript.state.LOAD_AHEAD", 0)
    (world.project / "AGENTS.md").write_text("House rules.")
    world.book.on("oldest", call("read", file_path="absent"), Reply("Hm.", thinking="A rare NEEDLE."))
    async with window(world) as ui:
        await ui.keys("oldest", ENTER, *[key for n in range(6) for key in (f"filler {n}", ENTER)])
        await ui.idle()
    async with window(world, "-c", size=(100, 24)) as ui:
        await ui.sees("filler 5")
        assert ui.current.document.window.has_older
        await ui.keys("draft", ctrl("l"), "turn:1 ")
        await ui.sees("Trajectory", "✗ tool/result read")
        await ui.keys(ctrl("p"), ENTER)
        await ui.sees('"type": "tool/result"', '"toolCallId"')
        await ui.keys(ESC)
        await ui.sees("❯ turn:1")
        await ui.keys(ctrl("u"), TAB, TAB)
        cursor = ui.chat.pages.top.cursor
        await ui.until(lambda: (cursor.item.type, cursor.item.turn) == ("turn/start", 3))
        await ui.keys(ESC, ctrl("f"), "needle")
        await ui.sees("A rare NEEDLE.", "1/1")
        await ui.keys(ESC)
        assert ui.draft == "draft"
        await ui.keys(ctrl("u"), "/context", ENTER)
        await ui.sees("System prompt", "▓ Tools", "Instruction files 1 message", "The time")
        await ui.keys(DOWN, ENTER)
        await ui.sees("House rules.")


async def test_a_walk_neither_sends_the_draft_nor_eats_the_first_letter_of_a_word(world, copied):
    async with window(world, "hello") as ui:
        await ui.keys(ctrl("f"), "hello")
        await ui.sees("1/1", "ok")
        await ui.keys(ESC, TAB, "can you", TAB, ENTER)
        assert (ui.draft, copied, ui.current.outbox.texts()) == ("can you", [], [])


async def test_one_key_expands_all_tool_output_and_another_all_thinking(world):
    (world.project / "found.txt").touch()
    world.book.on("go", call("glob", pattern="*.txt"), Reply("Done.", thinking="A quiet thought."))
    async with window(world) as ui:
        await ui.ask("go", "Done.")
        for key, text in ((ctrl("o"), "found.txt"), (ctrl("t"), "A quiet thought.")):
            assert text not in ui.text
            await ui.keys(key)
            await ui.sees(text)
            await ui.keys(key)
            await ui.loses(text)


async def test_the_goal_panel_says_why_a_goal_is_blocked(world):
    world.book.on("go", call("create_goal", objective="Ship it", max_goal_rounds=1))
    async with window(world) as ui:
        await ui.keys("go", ENTER)
        await ui.sees("◎ blocked · round 1/1", "limit of 1 rounds")
        await ui.pilot.resize_terminal(80, 40)
        await ui.sees("◎ Ship it blocked · round 1/1", "limit of 1 rounds")
