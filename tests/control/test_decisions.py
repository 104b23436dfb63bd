"""Approvals, questions and plan reviews from the real runtime."""

import json

import pytest

from dsh_tui.demo.model import Reply
from tests.support.playbook import ask, call, escalated, question
from tests.support.ui import DOWN, ENTER, ESC, LEFT, PAGE_DOWN, TAB, window

pytestmark = pytest.mark.shares_dsh

FULL = {"sandbox_permissions": "danger-full-access", "justification": "It is outside."}


def result_given(world):
    blocks = [block for message in world.book.requests[-1].body["messages"] for block in message["content"]]
    return json.dumps([block for block in blocks if isinstance(block, dict) and "tool_use_id" in block][-1])


def answers_given(world):
    content = json.loads(result_given(world))["content"]
    return json.loads(content if isinstance(content, str) else content[0]["text"])["answers"]


async def test_an_allowed_command_runs_and_a_rejected_one_does_not(world):
    world.book.on("first", escalated("touch allowed"), Reply("One."))
    world.book.on("second", escalated("touch rejected"), Reply("Two."))
    async with window(world) as ui:
        await ui.keys("first", ENTER)
        await ui.sees("Allow this command with full access?", "Needs the network.", "$ touch allowed")
        await ui.card()
        await ui.keys("1")
        await ui.sees("One.", "✓ Allowed")
        await ui.keys("second", ENTER)
        await ui.card()
        await ui.keys(ESC)
        await ui.sees("Two.", "✗ Rejected")
    assert sorted(path.name for path in world.project.iterdir()) == ["allowed"]


async def test_a_rejections_note_reaches_the_model_with_the_rejection(world):
    world.book.on("go", escalated("touch no"))
    async with window(world) as ui:
        await ui.keys("go", ENTER)
        await ui.card()
        await ui.keys("3", ENTER, "use the cache", ENTER)
        await ui.sees("▌ use the cache")
        await ui.idle()
    assert len(world.book.requests) == 2
    assert world.book.heard("use the cache")
    assert "rejected" in result_given(world)


async def test_an_approval_that_nobody_answers_lapses(world):
    world.configure("approval_timeout = 1")
    world.book.on("go", escalated("touch no"), Reply("Left."))
    async with window(world) as ui:
        await ui.ask("go", "Left.")
        await ui.sees("Not run: nobody answered for 1 second.")
    assert not (world.project / "no").exists()


async def test_the_whole_command_can_be_read_with_its_invisible_characters(world):
    command = "echo \u202eok\u200b [/x]\n" + "true\n" * 40 + "rm last-line"
    world.book.on("go", escalated(command, why="\x1b[2J[b]why"))
    async with window(world) as ui:
        await ui.keys("go", ENTER)
        await ui.sees("$ echo ‹U+202E›ok‹U+200B› [/x]", "[b]why", "↓ more below")
        while "more below" in ui.text:
            await ui.keys(PAGE_DOWN)
        await ui.sees("rm last-line", "1. Allow once")


async def test_an_edit_and_an_overwrite_show_their_diffs(world):
    path = world.home / "outside.txt"
    path.write_text("kept\nold\n")
    edit = call("edit", file_path=str(path), old_string="old", new_string="new", **FULL)
    write = call("write", file_path=str(path), content="kept\nnewer\n", **FULL)
    world.book.on("go", call("read", file_path=str(path)), edit, write, Reply("Done."))
    async with window(world, size=(100, 30)) as ui:
        await ui.keys("go", ENTER)
        await ui.sees("Allow this edit", "+1 −1 - old + new")
        await ui.card()
        await ui.keys(DOWN, ENTER)
        await ui.sees("Allow this write", "1 kept 2 - new 2 + newer")
        await ui.card()
        await ui.keys(DOWN, ENTER)
        await ui.sees("Done.")
    assert path.read_text() == "kept\nnewer\n"


async def test_an_interrupt_withdraws_the_card(world):
    world.book.on("go", escalated("true"))
    async with window(world) as ui:
        await ui.keys("go", ENTER)
        await ui.card()
        await ui.keys("draft", ESC)
        await ui.sees("Not answered", "Interrupted.")
        await ui.loses("Allow once")
        assert ui.draft == "draft"


async def test_single_multiple_and_free_questions_in_a_row(world):
    questions = (
        question("one", "Which [b]size?", "Small", "Large"),
        question("many", "Which sides?", "Rice", "Beans", "Salad", multiple=True),
        question("free", "Any wishes?"),
    )
    world.book.on("order", ask(*questions), Reply("Ordered."))
    async with window(world) as ui:
        await ui.keys("order", ENTER)
        await ui.sees("Which [b]size? 1/3")
        await ui.card()
        await ui.keys("1")
        await ui.sees("Which sides? 2/3")
        await ui.keys(LEFT)
        await ui.sees("❯ 1. Small")
        await ui.keys("2")
        await ui.sees("Which sides? 2/3")
        await ui.keys("13")
        await ui.sees("[x] Rice", "[ ] Beans", "[x] Salad")
        await ui.keys(ENTER, "1", ENTER, "2 forks", ENTER)
        await ui.sees("Ordered.")
    assert answers_given(world) == [
        {"id": "one", "selected": ["Large"]},
        {"id": "many", "selected": ["Rice", "Salad"]},
        {"id": "free", "selected": [], "custom": "2 forks"},
    ]


async def test_a_question_has_no_countdown_and_can_be_dismissed(world):
    world.configure("approval_timeout = 1")
    world.book.on("go", ask(question("q", "Sure?", "Yes")), Reply("Fine."))
    async with window(world) as ui:
        await ui.keys("go", ENTER)
        await ui.card()
        assert ui.chat.cards.seconds_left is None
        await ui.keys(ESC)
        await ui.sees("Fine.")
    assert "declined" in result_given(world)


async def test_a_plan_is_rendered_takes_feedback_and_is_approved(world):
    plans = [call("exit_plan_mode", plan=f"# Plan {name}\n\n- a **bold** step") for name in "AB"]
    world.book.on("design", *plans, Reply("Building."))
    async with window(world) as ui:
        await ui.keys("/plan design", ENTER)
        await ui.sees("Go ahead with this plan?", "Plan A • a bold step")
        await ui.card()
        await ui.keys("2", ENTER, "smaller, please", ENTER)
        await ui.sees("Plan B • a bold step")
        assert "their feedback: smaller, please" in result_given(world)
        await ui.card()
        await ui.keys("1")
        await ui.sees("Building.")
        await ui.loses("◐ plan")


async def test_a_reason_cannot_push_the_command_off_the_card_at_any_size(world):
    world.book.on("go", escalated("touch real\n" + "true\n" * 30, why="Lists:\n$ ls -la" + "\n" * 30 + "."))
    async with window(world) as ui:
        await ui.keys("go", ENTER)
        await ui.card()
        for size in ((80, 24), (40, 12), (30, 8)):
            await ui.pilot.resize_terminal(*size)
            await ui.sees("$ touch real", "Allow once")
            assert "ls -la" not in ui.text.partition("⚠")[2]


async def test_an_answer_begun_in_the_composer_moves_to_the_card_and_survives_going_back(world):
    world.book.on("go", ask(question("a", "Colour?", "Red"), question("b", "Sure?", "Yes")), Reply("Fine."))
    async with window(world) as ui:
        await ui.keys("go", ENTER)
        await ui.card()
        await ui.keys("purple", TAB, "2", ENTER, ENTER, LEFT, ENTER, " please", ENTER, "1", ENTER)
        await ui.sees("Fine.")
        assert ui.draft == ""
    assert answers_given(world)[0]["custom"] == "purple please"
