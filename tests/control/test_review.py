"""The review, through its keys."""

import json

import pytest

from dsh_tui.demo.model import Reply
from tests.support.checkpoints import sh
from tests.support.playbook import bash, escalated, last_result
from tests.support.ui import ENTER, ESC, TAB, ctrl, mouse, window, window_before_dsh

pytestmark = [pytest.mark.needs("git"), pytest.mark.shares_dsh]
COMMIT = "git add -A; git commit -qm 'feat: start'"
SIZE = (100, 36)


def repository(world, script=""):
    sh(world.project, "git init -q -b main; git config user.name A; git config user.email a@b")
    sh(world.project, f"(echo 'def first():'; seq -f '    line %g' 2 60) > a.py; seq 5 > b.txt; {COMMIT}")
    sh(
        world.project,
        script or "sed -i 's/line 10$/line ten/; s/line 50$/line fifty/' a.py; echo six >> b.txt",
    )


async def reaches(ui, text):
    await ui.until(lambda: any("❯" in line and text in line for line in ui.lines[:-4]))


async def opened(ui, command="/diff"):
    await ui.keys(command, ENTER)
    await ui.until(lambda: ui.chat.pages.top and ui.chat.pages.top.is_settled)
    await ui.loses("Loading")


async def test_files_hunks_context_and_search(offline):
    repository(offline)
    sh(
        offline.project,
        r"mkdir -p web/src; echo needle > web/yarn.lock; printf 'x = 1\033[2J\n' > 'web/src/[b]c.py'",
    )
    async with window_before_dsh(offline, size=(120, 24)) as ui:
        await opened(ui)
        await ui.sees(
            "Changes since the last commit 4 files +5 −2", "web/", "A [b]c.py +1 −0", "def first():"
        )
        await ui.keys("n", "n")
        await reaches(ui, "line 50")
        await ui.keys("j", "j", "j")
        await ui.sees("▾ M a.py")
        await ui.keys("]", "]")
        await ui.sees("▸ A web/yarn.lock generated", "x = 1‹U+001B›[2J")
        await ui.keys("/", "NEEDLE", ENTER)
        await reaches(ui, "needle")
        await ui.keys(ESC, "g", "+", "+", "+", "/", "line 33", ENTER)
        await reaches(ui, "line 33")
        await ui.keys("q")
        assert (ui.chat.pages.top, ui.draft) == (None, "")


async def test_a_sentence_that_is_typed_at_it_runs_none_of_its_letters(offline):
    repository(offline)
    async with window_before_dsh(offline) as ui:
        await opened(ui)
        await ui.keys("it has six bugs")
        await ui.sees("Letters are keys here")
        assert (ui.draft, sh(offline.project, "git status --short")) == ("", " M a.py\n M b.txt\n")


async def test_a_refresh_does_not_move_the_reader_even_when_the_diff_shrinks(offline):
    repository(offline)
    async with window_before_dsh(offline) as ui:
        await opened(ui)
        await ui.keys("n", "n", "j")
        await reaches(ui, "line fifty")
        row = ui.row_of("line fifty")
        sh(offline.project, "sed -i '3i one\\ntwo' a.py; echo first > 0.txt")
        await ui.keys("r")
        await ui.sees("3 files", "52 + line fifty")
        await reaches(ui, "line fifty")
        assert ui.row_of("line fifty") == row
        await ui.keys("G")
        sh(offline.project, "git checkout -q .")
        await ui.keys("r")
        await reaches(ui, "0.txt")


async def test_stage_revert_undo_viewed_and_the_editor(offline):
    repository(offline)
    async with window_before_dsh(offline, size=SIZE) as ui:
        await opened(ui)
        await ui.keys("n", "s")
        await ui.sees("Staged.", "partly staged")
        await ui.keys("n", "x")
        await ui.sees("Reverted.")
        assert sh(offline.project, "git status --short") == "M  a.py\n M b.txt\n"
        await ui.keys("u")
        await ui.sees("Brought back.", "line fifty")
        await ui.keys("v")
        await reaches(ui, "b.txt")
        await ui.keys("[")
        await ui.sees("▸ M a.py partly staged · ✓ viewed")
        commands = []

        async def lend(command):
            commands.append(command)
            sh(offline.project, "echo more >> a.py")
            return 0

        ui.services.environment["EDITOR"], ui.app.lend = "true", lend
        await ui.keys("n", "e")
        await ui.keys("g")
        await ui.sees("▾ M a.py")
        assert commands == [["true", "+6", str(offline.project / "b.txt")]]
        await ui.keys(TAB, TAB)
        await ui.until(lambda: ui.chat.pages.top.is_settled)
        await ui.keys(TAB)
        await ui.sees("Staged changes 1 file +1 −1")


async def test_comments_survive_scopes_a_restart_and_their_files_leaving_the_diff(offline):
    repository(offline)
    async with window_before_dsh(offline, size=SIZE) as ui:
        await opened(ui)
        await ui.keys("n", "J", "J", "c")
        await ui.sees("Comment on a.py:10–11")
        await ui.keys("Spell it out.", ENTER, "]", "c", "Drop this file.", ENTER)
        await ui.sees("┃ Drop this file.", "6 + six")
        y = ui.row_of("6 + six")
        await ui.keys(mouse(20, y), mouse(20, y, release=True))
        await reaches(ui, "six")
        await ui.keys("c", "Why six?", ENTER)
        await ui.sees("Why six?", "ctrl+s send 3")
    sh(offline.project, f"sed -i '1i # new' a.py; seq 5 > b.txt; {COMMIT}")
    async with window_before_dsh(offline, size=SIZE) as ui:
        await opened(ui, "/diff staged")
        await ui.sees("no change here", "12 line 11 ┃ Your comment · lines 11–12 ┃ Spell it out.")
        await ui.sees("its lines have changed or are gone ┃ +six ┃ Why six?")
        await ui.keys("m", "m", "d")
        await ui.loses("Drop this file.")
        await ui.keys("u", ctrl("s"))
        await ui.until(lambda: ui.draft)
        assert ui.draft.split("\n\n")[1:] == [
            "1. a.py:11-12 (new side)\n```diff\n-    line 10\n"
            "+    line ten\n     line 11\n```\nSpell it out.",
            "2. b.txt (the whole file)\nDrop this file.",
            "3. b.txt:6 (new side; these lines have changed since)\n```diff\n+six\n```\nWhy six?",
        ]


async def test_side_by_side_a_comment_takes_both_lines(offline):
    repository(offline)
    async with window_before_dsh(offline, size=(200, 30)) as ui:
        await opened(ui)
        await ui.keys("n", "c", "Both.", ENTER)
        await ui.sees("10 - line 10 │ 10 + line ten │ ┃ Your comment")
        assert ui.chat.pages.top.notebook.notes.comments[0].quote == ("-    line 10", "+    line ten")


async def test_a_turn_opens_from_its_summary_and_the_answer_to_comments_is_shown_beside_them(world):
    world.book.on("work", bash("seq 3 > a; echo other > b"), Reply("Worked."))
    world.book.on("more", bash("touch c"), Reply("More."))
    world.book.on("Please address", bash("sed -i s/2/two/ a"), Reply("Addressed."))
    async with window(world, size=SIZE) as ui:
        await ui.ask("work", "Worked.")
        await ui.ask("more", "More.")
        y = ui.row_of("2 files +4 −0 · /diff")
        await ui.keys(mouse(24, y), mouse(24, y, release=True))
        await ui.sees("changes in turn 1 2 files", "2 + 2")
        await ui.keys("j", "j", "c", "In words.", ENTER, ctrl("s"))
        await ui.until(lambda: ui.draft)
        await ui.keys(ENTER)
        await ui.sees("The agent has answered your comments")
        assert world.book.heard("a:2 (new side)")
        await ui.card()
        await ui.keys("1", ENTER)
        await ui.sees("since you last looked 1 file +1 −1", "2 - 2 ┃ Sent to the agent", "In words. 2 + two")


async def test_it_refreshes_while_a_command_runs(world):
    repository(world)
    world.book.on("work", bash("while [ ! -e go ]; do sleep 0.1; done; echo new > c.txt; sleep 600"))
    async with window(world, size=SIZE) as ui:
        await ui.keys("work", ENTER)
        await ui.sees("Run it")
        await opened(ui)
        (world.project / "go").touch()
        await ui.sees("4 files")


async def test_a_commit_is_drafted_edited_and_made_with_its_hooks(world):
    repository(world)
    hook = (
        "printf '#!/bin/sh\\necho hook says; "
        "test -e .git/fin?' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit"
    )
    world.book.on("work", bash(hook), Reply("Worked."))
    async with window(world, "--permission danger-full-access", size=SIZE) as ui:
        await ui.ask("work", "Worked.")
        world.book.side_reply = Reply("feat: spell out")
        sh(world.project, "git add a.py")
        await ui.keys("/commit", ENTER)
        await ui.sees("hooks or settings have changed", ".git/hooks/pre-commit")
        await ui.card()
        await ui.keys("2", ENTER)
        await ui.sees("Commit the staged file? M a.py +2 −2", "feat: spell out")
        asked = str(world.book.side_requests[-1].body)
        assert ("feat: start" in asked, "line fifty" in asked, "six" in asked) == (True, True, False)
        await ui.keys(" '$(x)'", ENTER)
        await ui.sees("hook says", "Nothing was committed")
        count = len(world.book.side_requests)
        sh(world.project, "touch .git/fine")
        await ui.keys("/commit", ENTER)
        await ui.sees("feat: spell out '$(x)'")
        await ui.keys(ENTER)
        await ui.sees("1 file changed")
        await ui.keys("/commit All the rest", ENTER)
        await ui.sees("Nothing is staged. Commit the changed file?")
        await ui.keys(ENTER)
        await ui.sees("] All the rest")
        assert (
            sh(world.project, "git log --format=%s; git status --short")
            == "All the rest\nfeat: spell out '$(x)'\nfeat: start\n"
        )
        assert (len(world.book.side_requests), ui.shared.tabs.terminals.all) == (count, [])


@pytest.mark.own_dsh
async def test_an_agents_findings_become_comments_to_keep_or_drop(world):
    repository(world)
    findings = [
        {"path": "a.py", "line": 10, "text": "Inconsistent."},
        {"path": str(world.project / "b.txt"), "line": 999, "text": "No such line."},
    ]
    reply = Reply(f"```json\n{json.dumps({'findings': findings})}\n```")
    world.book.on("Review the changes", escalated("touch out"), bash("touch in"), reply)
    async with window(world, "--permission danger-full-access", size=SIZE) as ui:
        await ui.ask("hello")
        own = ui.session_id
        await ui.keys("/review", ENTER)
        await ui.sees("The review has 2 findings")
        assert ("read-only" in last_result(world.book).lower(), world.book.heard("10 +    line ten")) == (
            True,
            True,
        )
        assert sh(world.project, "git status --short") == " M a.py\n M b.txt\n"
        await ui.card()
        await ui.keys("1", ENTER)
        await reaches(ui, "finding")
        await ui.sees("line ten ❯ ┃ The agent's finding: keep or drop it", "Inconsistent.")
        await ui.keys("a")
        await ui.until(lambda: ui.chat.pages.top.changes.comment.text == "No such line.")
        await ui.keys("d", ctrl("s"))
        await ui.until(lambda: ui.draft)
        assert ("Inconsistent." in ui.draft, "No such" in ui.draft) == (True, False)
    async with window(world, "--continue") as ui:
        await ui.ready()
        assert ui.session_id == own
