"""Limits, damage, and processes that are killed."""

import os
import signal
import sqlite3
import time
from contextlib import closing

import pytest

from dsh_tui.checkpoints import limits
from dsh_tui.checkpoints.limits import NotCovered
from dsh_tui.checkpoints.workspace import Workspace
from dsh_tui.git.blocking import Stopped
from tests.support.checkpoints import Agent, is_killed, sh, tree_of
from tests.support.parts import until


@pytest.mark.server
@pytest.mark.parametrize("finish", [True, False])
def test_a_restore_that_is_killed_at_any_point_is_finished_or_taken_back(root, agent, finish):
    sh(root, "echo a > a; mkdir d; echo b > d/b; ln -s a link")
    was = tree_of(root)
    agent.turn("echo 1 > a; rm -r d link; echo d > d; mkdir new; echo c > new/c")
    became = tree_of(root)
    moment = recoveries = 0
    while is_killed(agent, moment):
        with agent.store.reading() as records:
            unfinished = records.unfinished_restores()
        for restore in unfinished:
            recoveries += 1
            assert agent.restorer.recover(restore.id, finish=finish).left == ()
            if finish:
                assert tree_of(root) == was
                agent.redo()
        assert tree_of(root) == became
        moment += 1
    assert (tree_of(root), recoveries >= 8) == (was, True)


def test_what_follows_a_command_whose_window_was_killed_is_in_doubt(root, agent):
    agent.turn()
    assert is_killed(agent, "command")
    sh(root, "echo whose > a")
    assert agent.fates() == {"a": "unwatched"}
    sh(root, "echo mine > b")
    assert list(agent.fates()) == ["a"]


DAMAGE = {
    "all": "rm -r $PWD",
    "objects": "rm -r git",
    "blobs": "rm -r git/objects/*",
    "corrupt blobs": "for one in $(find git/objects -type f); do rm $one; echo junk > $one; done",
    "records": "rm records.db",
    "corrupt records": "yes | head -c 9000 > records.db",
}


@pytest.mark.parametrize("moment", ["during", "after"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_store_deletes_nothing_and_recovers(root, agent, damage, moment):
    sh(root, "echo a > a; echo b > b")
    agent.turn()
    with agent.step():
        sh(root, "mv a renamed; echo more >> renamed; echo new > new")
        if moment == "during":
            sh(agent.store.folder, DAMAGE[damage])
    if moment == "after":
        sh(agent.store.folder, DAMAGE[damage])
    became = tree_of(root)
    try:
        gaps = agent.plan().gaps
    except NotCovered as error:
        gaps = (error.gap,)
    assert gaps in ((limits.DAMAGED,), (limits.NO_RECORD,))
    assert tree_of(root) == became
    if gaps == (limits.NO_RECORD,):
        assert agent.plan().files == ()
    agent.turn("rm b")
    agent.undo()
    assert tree_of(root) == became


def test_a_store_of_a_newer_version_is_left_as_it_is(root, agent):
    agent.turn()
    with closing(sqlite3.connect(database := agent.store.folder / "records.db")) as connection:
        connection.execute("PRAGMA user_version = 2")
    saved = database.read_bytes()
    agent.turn("echo a > a")
    assert (agent.recorder.gap, database.read_bytes()) == (limits.NEWER, saved)


@pytest.mark.parametrize(
    ("limit", "gap"), [("MOST_FILES", limits.TOO_MANY), ("LARGEST_CHECKPOINT", limits.TOO_LARGE)]
)
def test_past_a_limit_only_the_file_tools_are_covered_until_the_bulk_is_ignored(
    root, agent, monkeypatch, limit, gap
):
    monkeypatch.setattr(limits, limit, 100)
    sh(root, "echo a > a")
    agent.turn("mkdir bulk; for n in $(seq 101); do echo $n > bulk/$n; done", "echo unseen > b")
    agent.write("a", "edited")
    assert (agent.recorder.gap, agent.plan().gaps, agent.fates()) == (gap, (gap,), {"a": "restore"})
    sh(root, "echo bulk > .gitignore")
    agent.turn("echo changed > b")
    assert (agent.recorder.gap, agent.plan().gaps, agent.fates()) == (None, (), {"b": "restore"})


def test_in_a_home_directory_nothing_is_copied_but_what_the_file_tools_touch(home):
    sh(home, "echo private > diary; echo a > a")
    agent = Agent(home)
    agent.turn("echo b > b")
    agent.write("a", "edited")
    assert (agent.recorder.gap, agent.plan().gaps, agent.fates()) == (
        limits.HOME,
        (limits.HOME,),
        {"a": "restore"},
    )
    assert agent.store.objects.measure()[1] <= 4


def test_without_git_a_step_runs_and_the_gap_is_named(root, monkeypatch):
    monkeypatch.setenv("PATH", "/nowhere")
    agent = Agent(root)
    agent.turn()
    with agent.step():
        (root / "a").write_text("a")
    assert agent.recorder.gap == limits.Gap("failed", "git is not installed")


def test_dshs_own_files_in_the_workspace_are_left_out(root, monkeypatch):
    monkeypatch.setenv("DSH_HOME", str(root / "dsh"))
    agent = Agent(root)
    agent.turn("mkdir dsh; echo log > dsh/log; echo a > a")
    assert agent.fates() == {"a": "delete"}


def test_old_turns_and_unused_stores_go_and_so_do_the_leftovers_of_a_killed_git(
    root, agent, home, monkeypatch
):
    (elsewhere := home / "elsewhere").mkdir()
    (unused := Agent(elsewhere)).turn()
    agent.turn("head -c 300000 /dev/urandom > a", "echo small > a")
    (agent.store.objects.folder / "objects" / "pack" / "tmp_pack_x").write_bytes(bytes(300_000))
    later = time.time() + (limits.KEPT_DAYS + 1) * 86400
    os.utime(agent.store.folder / "records.db", (later, later))
    monkeypatch.setattr("dsh_tui.checkpoints.store.time.time", lambda: later)
    agent.turn("rm a")
    assert (unused.store.folder.exists(), agent.store.objects.measure()[0] < 50_000) == (False, True)
    assert agent.plan(2).gaps == (limits.NO_RECORD,)
    agent.undo()
    assert (root / "a").read_text() == "small\n"


def test_a_full_store_forgets_its_oldest_turns(root, agent, monkeypatch):
    monkeypatch.setattr(limits, "LARGEST_STORE", 1_000_000)
    for _ in range(12):
        before = tree_of(root)
        agent.turn("head -c 120000 /dev/urandom > a")
        assert agent.store.objects.measure()[0] <= limits.LARGEST_STORE
    assert (agent.plan(12).gaps, agent.plan().gaps) == ((limits.NO_RECORD,), ())
    agent.undo()
    assert tree_of(root) == before


async def test_a_large_workspace_is_first_recorded_by_a_helper_that_ends_with_the_window(root, home):
    sh(root, "seq 2100 | xargs touch")
    for is_cut_off in (True, False):
        workspace = Workspace(home / "state", str(root), dict(os.environ))
        preparing = workspace.run(workspace.prepare)
        await until(lambda workspace=workspace: workspace._helper)
        if is_cut_off:
            await workspace.close()
            with pytest.raises(Stopped):
                await preparing
        else:
            await preparing
            await workspace.close()
        assert workspace._helper.returncode == (-signal.SIGKILL if is_cut_off else 0)
    agent = Agent(root)
    agent.turn("rm 7")
    assert agent.fates() == {"7": "recreate"}
