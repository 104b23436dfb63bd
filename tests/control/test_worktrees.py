"""Worktrees, through the keys and the real sandbox."""

import asyncio
import json
from pathlib import Path

import pytest

from dsh_tui.demo.model import Reply
from dsh_tui.worktrees.holdings import users_of
from tests.support.checkpoints import sh, tree_of
from tests.support.playbook import bash, call, last_result
from tests.support.ui import DOWN, ENTER, ESC, RIGHT, ctrl, window
from tests.support.worktrees import COMMIT, made, repository, status, subjects

pytestmark = [pytest.mark.needs("git", "bwrap"), pytest.mark.shares_dsh]
SIZE = (100, 40)


async def answer(ui, question, digit):
    await ui.sees(question)
    await ui.card()
    await ui.keys(digit)
    await ui.loses(question)


async def merge_keys(ui, way):
    await ui.keys("/merge", ENTER)
    await ui.until(lambda: ui.chat.pages.top and ui.chat.pages.top.is_settled)
    await ui.sees("shift+m merge")
    await ui.keys("M")
    await answer(ui, "Bring ", way)


async def test_from_a_new_worktree_to_its_merge_and_removal(world):
    store = repository(
        world, "mkdir .dsh; echo 'setup = \"echo $WORKTREE_PORT > .env\"' > .dsh/worktree.toml"
    )
    sh(world.project, "echo mine >> a")
    work = "cat .env; echo port $WORKTREE_PORT; echo x > b; git commit -qam fixed; touch new"
    world.book.on("fix", bash(work), Reply("Fixed."))
    async with window(world, size=SIZE) as ui:
        await ui.ready()
        first = ui.chat
        await ui.keys("/worktree fix", ENTER, "fix it", ENTER)
        await answer(ui, "Take the uncommitted changes along?", "1")
        await ui.sees("echo $WORKTREE_PORT > .env")
        assert world.book.requests == []
        await answer(ui, "Run this project's set-up command?", "2")
        await ui.sees("Fixed.")
        await ui.idle()
        (worktree,) = store.all()
        assert f"{worktree.port}\\nport {worktree.port}" in last_result(world.book)
        assert (first.current.document.messages(), subjects(worktree.path)) == ([], ["fixed", "start"])
        assert users_of(worktree).has_session_here

        await merge_keys(ui, "2")
        await ui.sees("The message for the one commit")
        await ui.keys(ctrl("u"), "Fix b", ENTER)
        await ui.sees("Merged fix into main.", "Loses what git ignores: .env", "Its tab closes")
        assert (subjects(world.project), status(world.project)) == (["Fix b", "start"], [" M a", "?? .dsh/"])
        await answer(ui, "Remove the worktree now?", "2")
        await ui.sees("Removed the worktree fix.")
        assert (ui.chat, store.all()) == (first, [])
        await ui.until(lambda: not users_of(worktree).has_session_here)


async def test_words_behind_a_worktree_that_fails_come_back(world):
    repository(world)
    async with window(world, size=SIZE) as ui:
        await ui.ready()
        await ui.keys("/worktree main", ENTER, "for the worktree", ENTER)
        await ui.sees("The branch main is checked out in ~/project")
        assert (len(ui.app.window.chats), ui.draft.strip(), world.book.requests) == (
            1,
            "for the worktree",
            [],
        )


@pytest.mark.parametrize("place", ["worktree", "worktree/src", "project/src"])
async def test_the_agent_commits_and_can_write_nothing_that_git_would_run(world, place):
    store = repository(world, "git config extensions.worktreeConfig true")
    top = Path(made(store, world).path) if "worktree" in place else world.project
    git = world.project / ".git"
    own = sh(top, "git rev-parse --absolute-git-dir").strip()
    targets = [world.project / "a", git / "config", git / "hooks/pre-commit", git / "info/attributes"]
    targets += [f"{own}/config.worktree"]
    if "worktree" in place:
        targets += [
            top / ".git",
            git / "HEAD",
            git / "index",
            git / "packed-refs",
            git / "refs/heads/main",
            f"{own}/commondir",
        ]
    writes = "".join(f"echo x >> {path} && echo WROTE; mv {path} {path}2 && echo WROTE; " for path in targets)
    world.book.on(
        "commit", bash(f"touch new; git add new && git commit -qm inside; {writes}"), Reply("Tried.")
    )
    before = (git / "config").read_bytes()
    async with window(world, f"--workspace {top / place.partition('/')[2]}") as ui:
        await ui.ask("commit", "Tried.")
    assert subjects(top) == ["inside", "start"]
    assert ("WROTE" in last_result(world.book), (git / "config").read_bytes()) == (False, before)


async def test_a_rebase_works_in_the_sandbox_and_no_branch_is_lost_to_packing(world):
    worktree = made(repository(world), world)
    sh(worktree.path, f"touch ours; {COMMIT} ours")
    sh(world.project, f"touch theirs; {COMMIT} theirs; git branch spare")
    command = "git rebase main && echo 1 > b && git stash && git stash pop && git switch -c next; git gc"
    world.book.on("rebase", bash(command), Reply("Tried."))
    async with window(world, f"--workspace {worktree.path}") as ui:
        await ui.ask("rebase", "Tried.")
    assert (subjects(worktree.path, "next"), status(worktree.path)) == (["ours", "theirs", "start"], [" M b"])
    assert ("cherry" in sh(worktree.path, "git status"), subjects(world.project, "spare")[0]) == (
        False,
        "theirs",
    )


async def test_a_subdirectory_cannot_switch_half_of_the_checkout(world):
    repository(world, f"git switch -qc other; echo 1 | tee b src/c; {COMMIT} other; git switch -q main")
    world.book.on("switch", bash("git -C . switch other"), Reply("Tried."))
    async with window(world, f"--workspace {world.project}/src") as ui:
        await ui.ask("switch", "Tried.")
    assert (subjects(world.project), status(world.project)) == (["start"], [])


async def test_a_session_that_was_left_at_work_stops_a_merge_and_is_named_at_removal(world):
    store = repository(world)
    worktree = made(store, world)
    sh(worktree.path, "touch new")
    world.book.on("slow", Reply("Still at it", gate=world.gate()))
    async with window(world, f"--workspace {worktree.path}", size=SIZE) as ui:
        await ui.keys("slow", ENTER)
        await ui.sees("Still at it")
        await ui.keys("/new", ENTER, "/merge", ENTER)
        await ui.sees("shift+m merge")
        await ui.keys("M")
        await ui.sees("The agent is at work")
        await ui.keys("q")
        await ui.keys("/worktrees", ENTER)
        await ui.sees("1 file not committed")
        await ui.keys(ctrl("d"))
        await ui.sees("Its agent is at work")
        await answer(ui, "Remove this worktree?", "2")
        await ui.until(lambda: not store.all())
        assert not any(session.is_working for session in ui.shared.sessions)


async def test_a_forged_git_file_opens_no_other_repository(world):
    store = repository(world)
    (plain := world.home / "plain").mkdir()
    (plain / ".git").write_text(Path(made(store, world).path, ".git").read_text())
    world.book.on("try", bash(f"mkdir -p {world.project}/.git/refs/heads/planted"), Reply("Tried."))
    before = tree_of(world.project, with_git=True)
    async with window(world, f"--workspace {plain}") as ui:
        await ui.ask("try", "Tried.")
    assert tree_of(world.project, with_git=True) == before


async def test_a_commondir_that_is_planted_from_a_subdirectory_is_removed(world):
    repository(world)
    world.book.on("try", bash("echo $PWD > ../.git/commondir && echo WROTE"), Reply("Tried."))
    async with window(world, f"--workspace {world.project}/src") as ui:
        await ui.ask("try", "Tried.")
        assert "WROTE" in last_result(world.book)
        await ui.until(lambda: not (world.project / ".git/commondir").exists())


async def test_a_conflict_is_handed_to_the_agent_who_resolves_it_in_the_sandbox(world):
    worktree = made(repository(world), world)
    sh(worktree.path, f"echo ours > b; {COMMIT} ours")
    sh(world.project, f"echo theirs > b; {COMMIT} theirs")
    resolve = "git merge main; echo both > b; git commit -qam resolved"
    world.book.on("This branch conflicts with main in: b", bash(resolve), Reply("Resolved."))
    async with window(world, f"--workspace {worktree.path}", size=SIZE) as ui:
        await ui.ready()
        await merge_keys(ui, "1")
        await answer(ui, "Hand the conflict to the agent?", "1")
        await ui.sees("Resolved.")
        await ui.idle()
        assert (world.project / "b").read_text() == "theirs\n"
        await merge_keys(ui, "1")
        await answer(ui, "Remove the worktree now?", "2")
        await ui.sees("Removed the worktree fix.")
        assert ((world.project / "b").read_text(), ui.current.workspace) == ("both\n", world.project)


async def test_the_list_says_what_each_holds_and_asks_before_it_is_lost(world):
    store = repository(world)
    worktree = made(store, world)
    sh(worktree.path, f"echo 1 > b; {COMMIT} precious; touch draft.txt")
    async with window(world, size=SIZE) as ui:
        await ui.ready()
        await ui.keys("/worktrees", ENTER)
        await ui.sees("fix from main", "1 file not committed · 1 commit not merged", "2 files +1 −1")
        await ui.keys(ctrl("d"))
        await ui.sees("Loses 1 uncommitted file: draft.txt", "precious")
        await answer(ui, "Remove this worktree?", "1")
        await ui.keys(ENTER)
        await ui.until(lambda: str(ui.current.workspace) == worktree.path and not ui.current.is_opening)
        await ui.keys("/close", ENTER)
    assert (store.all(), status(worktree.path)) == ([worktree], ["?? draft.txt"])


@pytest.mark.own_dsh
async def test_a_race_compares_two_models_and_keeps_one(world):
    store = repository(world)
    world.environment["MY_TOKEN"] = "very-secret-value"

    def script(request):
        if request.is_side_call or "tool_use_id" in json.dumps(request.body):
            return Reply("Done.")
        return bash(f"echo {request.body['model']} > b")

    world.book.script = script
    async with window(world, size=SIZE) as ui:
        await ui.ready()
        api = ui.shared.connection.require()
        default = (await api.models()).default
        await ui.keys("/race 2 change b", ENTER)
        await ui.sees("Start a race")
        await ui.keys(ESC)
        await ui.until(lambda: ui.draft.strip() == "/race 2 change b")
        await ui.keys(ENTER)
        await ui.sees("Start a race")
        check = f"touch {world.project}/out; echo [$MY_TOKEN]; grep -vq {default.model} b"
        await ui.keys(check, DOWN, DOWN, RIGHT, ENTER)
        await ui.sees(
            "race-1a ✗ check failed (1) 1 file +1 −1", "race-1b ✓ check passed 1 file +1 −1", "· []"
        )
        loser, winner = store.all()
        assert min(one.race.result.tokens * one.race.result.milliseconds for one in (loser, winner)) > 0
        assert ((await api.models()).default, status(world.project)) == (default, [])

        await ui.keys(DOWN, ENTER)
        await ui.until(lambda: ui.chat.pages.top and ui.chat.pages.top.kind == "review")
        await ui.sees(f"+ {winner.race.model.partition('/')[2]}")
        await ui.keys("q")
        await ui.sees("❯ race-1b")
        await ui.keys(ctrl("s"))
        await ui.sees("race-1a", "Loses 1 uncommitted file: b")
        await answer(ui, "Keep race-1b, and remove the others?", "2")
        await ui.sees("Kept race-1b.")
        assert ([one.path for one in store.all()], len(ui.app.window.chats)) == ([winner.path], 2)


async def test_of_two_writers_one_can_go_on_in_a_worktree_with_its_own_changes(world):
    store = repository(world)
    gate = world.gate()
    world.book.on("slow", call("write", file_path="slow", content="1"), Reply("Still at it", gate=gate))
    world.book.on("quick", call("write", file_path="quick", content="2"), Reply("Wrote."))
    async with window(world, size=SIZE) as ui:
        await ui.keys("slow", ENTER)
        await ui.sees("Still at it")
        await ui.keys("/tab quick", ENTER)
        await ui.sees("is changing files here too")
        await answer(ui, "Two sessions are changing this directory", "2")
        await ui.sees("You are in the worktree agent-1", "▌ quick")
        (worktree,) = store.all()
        assert (status(worktree.path), str(ui.current.workspace)) == (["?? quick"], worktree.path)


@pytest.mark.own_dsh
async def test_a_writer_in_another_process_is_noticed_too(world, cli):
    gate = world.gate()
    world.book.on("slow", call("write", file_path="slow", content="1"), Reply("Still at it", gate=gate))
    world.book.on("quick", bash("touch quick"), Reply("Wrote."))
    async with window(world, size=SIZE) as ui:
        await ui.keys("slow", ENTER)
        await ui.sees("Still at it")
        await asyncio.to_thread(cli, "run", "quick")
        gate.set()
        await ui.sees("Another session is changing files here too")
