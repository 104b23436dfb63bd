"""Another agent's set-up and habits, in the whole app."""

import json
import shlex

from dsh_tui.demo.model import Reply
from tests.support.other_agents import write
from tests.support.playbook import call, escalated
from tests.support.ui import DOWN, ENTER, ESC, TAB, UP, ctrl, window, window_before_dsh


def sent(world):
    return [text for text, _ in world.book.requests[-1].newest_first()]


async def test_the_first_start_offers_the_import_once_and_the_skill_then_works(world):
    write(world.home / ".claude/CLAUDE.md", "Be brief. @~/style.md")
    write(world.home / ".claude/skills/pdf/SKILL.md", "---\ndescription: Use when: PDF\n---\nFill the form.")
    async with window(world, size=(100, 40)) as ui:
        await ui.sees("2 things to take over from Claude Code")
    async with window(world, size=(100, 40)) as ui:
        await ui.ready()
        await ui.keys("/memory", ENTER)
        await ui.sees("~/.claude/CLAUDE.md is another agent's", "from the top down")
        assert ui.chat.cards.card is None
        await ui.keys(ESC, "/import", ENTER)
        await ui.sees("+ Skills: pdf", "DSH does not follow @~/style.md")
        await ui.keys("1", ENTER)
        await ui.sees("2 things were taken over.")
        await ui.ask("/new\r/pdf go")
        assert world.book.heard("Fill the form.")
        assert world.book.heard("Be brief.")
        await ui.keys("/instructions", ENTER)
        await ui.sees("DSH does not follow @~/style.md")
        assert "another agent's" not in ui.text


async def test_a_custom_command_runs_its_shell_line_only_when_told_to(world):
    write(
        world.project / ".claude/commands/fix.md",
        "---\ndescription: Mend it\n---\nFix $1 on !`touch ran; echo main`",
    )
    write(world.project / ".dsh/commands/审查/代码.md", "Look at $1")
    async with window(world) as ui:
        await ui.ready()
        await ui.keys("/fi")
        await ui.sees("Mend it")
        await ui.keys("x 12", ENTER)
        await ui.card()
        await ui.keys("1", ENTER)
        await ui.until(lambda: world.book.heard("Fix 12 on !`touch ran; echo main`"))
        await ui.idle()
        assert not (world.project / "ran").exists()
        await ui.keys("/审查:代码 x", ENTER)
        await ui.until(lambda: world.book.heard("Look at x"))
        await ui.keys("/fix 13", ENTER)
        await ui.card()
        await ui.keys("2", ENTER)
        await ui.until(lambda: world.book.heard("Fix 13 on main"))


async def test_hooks_hear_of_turns_and_decisions_and_hold_nothing_up(world):
    heard = write(world.home / "heard", "")
    footer = "grep -o workspace-write | tr a-z A-Z; printf 'second line'"
    world.configure(f'hook = "cat >> {shlex.quote(str(heard))}; sleep 600"\nfooter_command = "{footer}"')
    world.book.on("go", escalated("true"), Reply("All done."))
    async with window(world, size=(120, 30)) as ui:
        await ui.sees("WORKSPACE-WRITE")
        await ui.keys("go", ENTER)
        await ui.card()
        await ui.until(heard.read_text)
        await ui.keys("1", ENTER)
        await ui.until(lambda: heard.read_text().count("\n") == 2)
        waits, ended = map(json.loads, heard.read_text().splitlines())
        assert (waits["event"], waits["kind"], waits["tool"]) == ("decision_waits", "approval", "bash")
        assert (ended["event"], ended["reply"], ended["ending"]) == ("turn_ended", "All done.", "completed")
        assert (ended["session"], ended["directory"]) == (ui.session_id, str(world.project))
        await ui.keys("/settings footer_command echo broken >&2; exit 7", ENTER)
        await ui.sees("footer_command failed: exit code 7. broken")


async def test_esc_leaves_insert_mode_and_only_then_interrupts(world):
    world.book.on("talk", Reply("Talking", gate=world.gate()))
    async with window(world) as ui:
        await ui.keys("/vim", ENTER, "talk", ENTER)
        await ui.sees("Talking", "INSERT")
        await ui.keys("one two three", ESC)
        await ui.sees("NORMAL")
        await ui.keys(*"0cwfour", ESC, *"w.")
        assert (ui.draft, ui.current.is_busy) == ("four four three", True)
        await ui.keys(*"uvey$p")
        assert ui.draft == "four two threetwo"
        await ui.keys(ESC)
        await ui.sees("Interrupted.")


async def test_a_shell_commands_output_can_wait_for_the_next_message(world):
    world.configure('shell_output = "wait"')
    async with window(world) as ui:
        await ui.ready()
        await ui.keys("!echo $((6 * 7))", ENTER)
        await ui.sees("Goes with your next message")
        assert world.book.requests == []
        await ui.ask("why?")
        assert [text for text in sent(world) if "42" in text and text.endswith("why?")]


async def test_a_cleared_scrap_can_be_recalled_and_is_not_saved(offline):
    async with window_before_dsh(offline) as ui:
        await ui.keys("/tips", ENTER)
        await ui.sees("While the agent works")
        await ui.keys(ESC, "scrap", ctrl("c"), UP)
        assert ui.draft == "scrap"
        await ui.keys(ctrl("u"), "/activity moon", ENTER)
        assert "".join(ui.shared.preferences.settings.spinner) == "◐◓◑◒"
    assert "scrap" not in offline.paths.history.read_text()


async def test_a_plan_is_edited_and_approved_or_taken_to_a_fresh_session(world):
    world.book.on("design", call("exit_plan_mode", plan="# Plan\n\nUse a list"), Reply("Building."))
    async with window(world) as ui:
        ui.edits_with(lambda text: text.replace("list", "tree"))
        for choice, lead in (("1", "I have edited the plan"), ("4", "Carry out this plan.")):
            await ui.keys("/new", ENTER, "/permission read-only", ENTER, "/plan design", ENTER)
            await ui.card()
            planned_in = ui.session_id
            await ui.keys("3", ENTER)
            await ui.sees("Use a tree", "edited")
            await ui.card()
            await ui.keys(choice, ENTER)
            await ui.until(lambda lead=lead: world.book.heard(lead))
            await ui.idle()
            session = ui.current.document.session
            assert (session.planning, session.permission, world.book.heard("Use a tree")) == (
                False,
                "read-only",
                True,
            )
            assert (session.id == planned_in, world.book.heard("Use a list")) == (choice == "1",) * 2


async def test_a_hash_completes_a_path_and_a_side_answer_is_copied(world):
    write(world.project / "notes.txt", "")
    async with window(world) as ui:
        await ui.ready()
        await ui.keys("see #not")
        await ui.sees("notes.txt")
        await ui.keys(TAB)
        assert ui.draft == "see @notes.txt "
        await ui.keys(ctrl("u"), "#not")
        assert not ui.chat.menu.cursor.items
        copied = []
        ui.app.copy = copied.append
        await ui.keys(ctrl("u"), "/btw why", ENTER)
        await ui.sees("Scripted title", "c copy")
        await ui.keys("c")
        await ui.until(lambda: copied == ["Scripted title"])


async def test_instructions_of_another_directory_are_edited_with_the_budget_in_view(world):
    write(world.home / "other/AGENTS.md", "A line of 21 letters\n" * 40_000)
    async with window(world, size=(100, 30)) as ui:
        await ui.keys("/instructions ~/other", ENTER)
        await ui.sees("~/other", "820.3 KiB")
        await ui.keys(DOWN, ENTER)
        await ui.sees("40,000 lines", "over the budget")
