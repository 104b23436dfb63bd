"""/undo, /rewind and /redo, and the files that a turn is said to have changed."""

import os
import shutil
import threading

import pytest

from dsh_tui.checkpoints import limits
from dsh_tui.checkpoints.scanning import Scanner
from dsh_tui.demo.model import Reply
from dsh_tui.document.entries import UserEntry
from tests.support.checkpoints import Agent, is_killed, sh, tree_of
from tests.support.playbook import bash, call, escalated
from tests.support.ui import ALT_ENTER, DOWN, ENTER, ESC, ctrl, window

pytestmark = pytest.mark.shares_dsh
SIZE = (100, 40)


def said(ui):
    return [entry.text for entry in ui.current.document.entries if isinstance(entry, UserEntry)]


async def choose(ui, number):
    await ui.until(lambda: ui.chat.cards.has_keys)
    await ui.keys(str(number), ENTER)


async def test_edits_commands_and_subagents_are_counted_undone_and_redone(world):
    sh(world.project, "seq 1 5 > a.txt; echo b > b.txt; echo untouched > c.txt")
    was = tree_of(world.project)
    world.book.on(
        "work",
        call("read", file_path="a.txt"),
        call("edit", file_path="a.txt", old_string="2", new_string="two"),
        bash("rm b.txt; sed -i s/two/deux/ a.txt; exit 3"),
        call("subagent", description="Dig", prompt="dig deep"),
        Reply("Sent."),
        Reply("Heard back."),
    )
    world.book.on("dig deep", bash("echo found > found.txt"), Reply("Dug."))
    async with window(world, size=(160, 50)) as ui:
        await ui.ask("hello")
        await ui.ask("work", "A subagent ended")
        await ui.sees(
            "changed a.txt +1 −1", "deleted b.txt +0 −1", "Changed 3 files +2 −2", "found.txt +1 −0"
        )
        original, became = ui.session_id, tree_of(world.project)
        await ui.keys("/undo", ENTER)
        await ui.sees(
            "Undo “work”?", "Restore a.txt +1 −1", "Bring back b.txt", "Delete found.txt", "commits"
        )
        await choose(ui, 1)
        await ui.sees("Undone. Reverted 3 files")
        assert (tree_of(world.project), said(ui), ui.draft) == (was, ["hello"], "work")
        assert "no file was changed" not in ui.text
        await ui.keys("/redo", ENTER)
        await ui.sees("Redone.", "Changed 3 files +2 −2")
        assert (tree_of(world.project), ui.session_id, ui.draft) == (became, original, "")
        await ui.keys("/redo", ENTER)
        await ui.sees("There is no undo to take back")


async def test_files_only_tells_the_agent_and_conversation_only_leaves_the_files(world):
    world.book.on("make", bash("echo a > a.txt"), Reply("Made."))
    world.book.on("more", call("write", file_path="b.txt", content="b"), Reply("Written."))
    async with window(world, size=SIZE) as ui:
        await ui.ask("make", "Made.")
        session = ui.session_id
        await ui.keys("/undo", ENTER)
        await choose(ui, 3)
        await ui.ask("more", "Written.")
        assert (ui.session_id, list(tree_of(world.project))) == (session, ["b.txt"])
        assert world.book.heard("The user has undone your recent changes")
        assert world.book.heard("deleted: ")
        await ui.keys("/undo", ENTER)
        await choose(ui, 2)
        await ui.sees("The conversation is undone")
        assert (said(ui), ui.draft, list(tree_of(world.project))) == (["make"], "more", ["b.txt"])
        await ui.keys(ctrl("c"))
        await ui.ask("next")
        assert world.book.heard("these files keep its changes")


@pytest.mark.own_dsh
async def test_a_rewind_lists_each_turns_files_after_a_restart_and_through_forks(world):
    for name in ("one", "two", "three"):
        world.book.on(name, bash(f"echo {name} >> all; touch {name}.txt"), Reply(f"Did {name}."))
    async with window(world, size=SIZE) as ui:
        for name in ("one", "two", "three"):
            await ui.ask(name, f"Did {name}.")
    async with window(world, "--continue --keymap opencode", size=SIZE) as ui:
        await ui.ready()
        await ui.keys(ctrl("x"), "u")
        await choose(ui, 1)
        await ui.sees("Undone.")
        await ui.keys(ctrl("c"), ESC, ESC)
        await ui.sees("all, two.txt 2 files +1 −0", "all, one.txt")
        await ui.keys(DOWN, ENTER)
        await ui.sees("Undo “one” and 1 later message?")
        await choose(ui, 1)
        await ui.until(lambda: ui.draft == "one")
        await ui.sees("Undone.")
        assert tree_of(world.project) == {}
        for lines in ("one\ntwo\n", "one\ntwo\nthree\n"):
            await ui.keys(ctrl("x"), "r")
            await ui.until(lambda lines=lines: len(said(ui)) == lines.count("\n") and "Redone." in ui.text)
            assert ((world.project / "all").read_text(), ui.draft) == (lines, "")


async def test_the_card_offers_a_merge_and_a_choice_of_files(world):
    sh(world.project, "seq 1 20 | tee a > b; echo c > c")
    world.book.on("work", bash("sed -i s/^2$/agent/ a b; rm c; touch d"), Reply("Worked."))
    async with window(world, size=SIZE) as ui:
        await ui.ask("work", "Worked.")
        sh(world.project, "sed -i s/19/me/ a; sed -i s/agent/me/ b")
        await ui.keys("/undo", ENTER)
        await ui.sees(
            "Leave a (changed since, in other lines)", "Leave b (changed since)", "4. [ ] Also merge"
        )
        await choose(ui, 4)
        await ui.sees("Merge a +1 −1", "4. [x]")
        await choose(ui, 5)
        await ui.sees("Which files?", "[x] d")
        await ui.keys(DOWN, DOWN, " ", ENTER)
        await ui.sees("Leave d")
        await choose(ui, 3)
        await ui.sees("Reverted 2 files: a, c. Not reverted: b, d.")
        assert sh(world.project, "grep -c agent a || true; grep me a; ls") == "0\nme\na\nb\nc\nd\n"


async def test_what_the_person_edits_while_an_approval_waits_is_theirs(world):
    world.book.on("work", escalated("touch agents"), Reply("Worked."))
    async with window(world, size=SIZE) as ui:
        await ui.keys("work", ENTER)
        await ui.card()
        sh(world.project, "touch mine")
        await choose(ui, 1)
        await ui.sees("Worked.", "created agents", "1 file")
        await ui.idle()
        await ui.keys("/undo", ENTER)
        await choose(ui, 3)
        await ui.sees("Reverted agents.")
        assert list(tree_of(world.project)) == ["mine"]


async def test_an_undo_stops_the_agent_first_and_covers_the_command_that_it_cuts_off(world):
    world.book.on("work", bash("touch begun; sleep 600"))
    async with window(world, size=SIZE) as ui:
        await ui.keys("work", ENTER)
        await ui.until((world.project / "begun").exists)
        await ui.keys("/undo", ENTER)
        await ui.sees("Stop it first?")
        await choose(ui, 2)
        await ui.sees("Delete begun", "created begun")
        await choose(ui, 1)
        await ui.sees("Undone.")
        assert (tree_of(world.project), ui.draft) == ({}, "work")


async def undo_during_a_reply(world, ui):
    """Returns the gate that holds the reply."""
    gate = world.gate()
    world.book.on("work", bash("touch made"), Reply("Half", gate=gate, rest=" and whole."))
    await ui.keys("work", ENTER)
    await ui.sees("Half")
    await ui.keys("/undo", ENTER)
    await ui.sees("Stop it first?")
    return gate


async def test_an_undo_goes_on_if_the_turn_ends_by_itself_during_the_question(world):
    async with window(world, size=SIZE) as ui:
        gate = await undo_during_a_reply(world, ui)
        gate.set()
        await ui.sees("Half and whole.", "Delete made")
        assert ("Stop it first?" in ui.text, list(tree_of(world.project))) == (False, ["made"])


async def test_a_cancelled_undo_stays_cancelled_when_the_turn_ends(world):
    async with window(world, size=SIZE) as ui:
        gate = await undo_during_a_reply(world, ui)
        await choose(ui, 1)
        await ui.loses("Stop it first?")
        gate.set()
        await ui.idle()
        await ui.until(lambda: not ui.current.outbox.is_delivering)
        assert ui.chat.cards.card is None


async def test_a_background_jobs_changes_are_offered_as_doubtful(world):
    os.mkfifo(world.project / "go")
    world.book.on("work", bash("cat go; touch late", run_in_background=True), Reply("Started."))
    async with window(world, size=SIZE) as ui:
        await ui.ask("work", "Started.")
        (world.project / "go").write_text("")
        await ui.sees("A background job ended")
        await ui.idle()
        await ui.keys("/undo", ENTER)
        await ui.sees("Leave late (changed by a background", "4. [ ] Also include 1 file")
        await choose(ui, 4)
        await choose(ui, 3)
        await ui.sees("Reverted late.")


async def test_calls_inside_code_are_covered(world):
    code = "await tools.write({file_path: 'a', content: 'a'});"
    code += "await tools.bash({command: 'touch b', description: 'B'})"
    world.book.on("work", call("run_code", code=code, description="Both"), Reply("Worked."))
    async with window(world, size=SIZE) as ui:
        await ui.ready()
        await ui.shared.connection.api.select_mode(ui.session_id, "ptc")
        await ui.ask("work", "Worked.")
        await ui.sees("created b", "2 files +1 −0")


async def test_only_a_first_write_waits_for_the_first_checkpoint_and_says_so(world, monkeypatch):
    may_scan, scans = threading.Event(), []
    scan = Scanner.scan

    def slow(self, **options):
        may_scan.wait()
        scans.append(options)
        return scan(self, **options)

    monkeypatch.setattr(Scanner, "scan", slow)
    sh(world.project, "echo a > a")
    world.book.on("look", call("read", file_path="a"), call("grep", pattern="a"), Reply("Looked."))
    world.book.on("work", bash("rm a"), Reply("Worked."))
    async with window(world, size=SIZE) as ui:
        try:
            await ui.ask("look", "Looked.")
            await ui.keys("work", ENTER)
            await ui.sees("Recording your files first")
            assert (world.project / "a").exists()
        finally:
            may_scan.set()
        await ui.sees("Worked.", "deleted a")
    assert [one["between_turns"] for one in scans] == [True, True, True, False, False]


async def test_what_is_not_covered_is_said_before_any_turn(world):
    sh(world.project, f"truncate -s {limits.LARGEST_FILE + 1} weights.bin")
    async with window(world, size=SIZE) as ui:
        await ui.sees("Undo does not cover 1 file that is over 10 MB or unreadable: weights.bin")
        await ui.keys(f"/workspace {world.home}", ENTER)
        await ui.sees("Undo is limited here. This is your home directory")


async def test_turned_off_it_stores_nothing_and_says_why_there_are_no_files(world):
    world.configure("checkpoints = false")
    world.book.on("work", call("write", file_path="a", content="a"), Reply("Worked."))
    async with window(world, size=SIZE) as ui:
        await ui.ask("work", "Worked.")
        await ui.sees("1 file +1 −0")
        await ui.keys("/undo", ENTER)
        await ui.sees("Checkpoints are off")
        await choose(ui, 1)
        await ui.sees("Undone.")
        assert (
            list(tree_of(world.project)),
            list(world.paths.state.glob("checkpoints/*/git/objects/*")),
        ) == (["a"], [])


async def test_an_undo_that_was_killed_is_offered_at_the_next_start(world):
    agent = Agent(world.project)
    agent.turn("touch a b c")
    assert is_killed(agent, 2)
    assert 0 < len(tree_of(world.project)) < 3
    shutil.copytree(world.home / "state", world.paths.state, dirs_exist_ok=True)
    async with window(world, size=SIZE) as ui:
        await ui.sees("was cut off", "It was changing 3 files")
        await choose(ui, 2)
        await ui.sees("Reverted 3 files")
        assert sorted(tree_of(world.project)) == ["a", "b", "c"]


@pytest.mark.own_dsh
async def test_an_undone_first_turn_is_redone_after_a_restart(world):
    world.book.on("work", bash("touch a"), Reply("Worked."))
    async with window(world, size=SIZE) as ui:
        await ui.ask("work", "Worked.")
        await ui.keys("/undo", ENTER, "1", ENTER)
        await ui.sees("Delete a")
        assert (ui.draft, said(ui)) == ("1", ["work"])
        await ui.keys(ctrl("u"))
        await choose(ui, 1)
        await ui.sees("Undone.")
    async with window(world, "--continue", size=SIZE) as ui:
        await ui.sees("have been undone. /redo")
        await ui.keys(ctrl("u"), "/redo", ENTER)
        await ui.sees("Redone.")
        assert list(tree_of(world.project)) == ["a"]


async def test_a_turn_is_undone_with_what_steered_it_and_that_does_not_come_back_later(world):
    world.book.on("work", Reply("Under way", gate=(gate := world.gate()), tools=bash("touch a").tools))
    world.book.on("also", bash("touch b"), Reply("Both."))
    async with window(world, size=SIZE) as ui:
        await ui.keys("work", ENTER)
        await ui.sees("Under way")
        await ui.keys("also", ALT_ENTER)
        await ui.until(lambda: ui.current.document.session.steering)
        gate.set()
        await ui.sees("Both.")
        await ui.idle()
        await ui.keys("/undo", ENTER)
        await ui.sees("Undo “work” and 1 later message?", "Delete a", "Delete b")
        await ui.keys(ESC, "/rewind", ENTER)
        await ui.sees("❯ also")
        await ui.keys(ENTER)
        await choose(ui, 1)
        await ui.sees("Reverted b.")
        await ui.keys(ctrl("u"))
        await ui.ask("next")
        await ui.keys("/undo", ENTER)
        await choose(ui, 1)
        await ui.until(lambda: said(ui) == ["work"] and ui.draft and ui.current.outbox.is_open)
        await ui.sees("Undone.")
        assert ui.draft == "next"
