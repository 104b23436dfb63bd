"""What comes back, and what is left alone."""

import os
import time

import pytest

from dsh_tui.checkpoints import disk, limits
from dsh_tui.checkpoints.birth import birth_of
from dsh_tui.checkpoints.requests import Subject
from tests.support.checkpoints import Agent, sh, tree_of
from tests.support.terminal import eventually

LINES = "seq 1 20 > a.txt"
LONG_AGO = "touch -d 2020-01-01"


@pytest.mark.parametrize(
    ("before", "command"),
    [
        ("echo one > a; echo two > b", "echo 1 > a; rm b; mkdir -p c/d c/e; echo new > c/d/f"),
        ("echo key > secret; chmod 600 secret; echo x > run; chmod 755 run", "rm secret; chmod 640 run"),
        ("echo t > target; ln -s target link; ln -s nowhere broken", "rm link broken; echo plain > link"),
        ("mkdir -p src/deep empty/inner; echo a > src/deep/a", "mv src lib; rm -r empty"),
        ("mkdir logs", "echo a > logs/a"),
        ("mkdir d; echo a > d/a; echo f > f", "rm -r d f; echo d > d; mkdir f; echo a > f/a"),
        (
            "echo a > ./-rf; echo b > ':(top)*'; echo c > 'new\nline'; echo d > \"$(printf '\\377')\"",
            "rm ./*",
        ),
        (
            "echo '* text eol=lf ident working-tree-encoding=UTF-16' > .gitattributes;"
            r"printf 'a\r\n$Id: x $\n\0' > a; git config --global core.autocrlf true",
            "echo > a",
        ),
        ("git init -q no-commit; echo a > no-commit/a", "echo b > no-commit/a; echo c > no-commit/c"),
        ("git init -q x; git init -q x/y; echo a > x/y/a", "rm x/y/a"),
        ("git init -q; echo '*.log' > .gitignore; echo a > a.log; git add -f a.log", "rm a.log"),
        (f"mkdir t; echo a > t/a; {LONG_AGO} t/a", "cp -a t copy"),
    ],
)
def test_a_command_is_undone_and_redone_exactly(root, agent, before, command):
    sh(root, before)
    was = tree_of(root)
    agent.turn(command)
    became = tree_of(root)
    assert (agent.undo().left, tree_of(root)) == ((), was)
    assert (agent.redo().left, tree_of(root)) == ((), became)
    agent.undo()
    assert tree_of(root) == was


def test_the_users_repository_is_not_touched_and_none_of_its_programs_runs(root, agent, home):
    sh(
        root,
        "git init -q; echo a > a; git add a; git commit -qm a; echo '* filter=x merge=x' > .gitattributes",
    )
    for setting in ("filter.x.clean", "filter.x.smudge", "core.fsmonitor", "diff.external"):
        sh(root, f"git config {setting} 'touch {home}/ran'; git config --global {setting} 'touch {home}/ran'")
    sh(root, f"printf '#!/bin/sh\\ntouch {home}/ran' > .git/hooks/post-index-change; chmod +x .git/hooks/*")
    was = tree_of(root, with_git=True)
    agent.turn("echo b > a; echo c > c")
    agent.undo()
    assert (tree_of(root, with_git=True), (home / "ran").exists()) == (was, False)
    assert agent.store.folder.parent.stat().st_mode & 0o777 == 0o700


def test_a_change_that_git_cannot_tell_from_the_mode_is_seen_once_the_file_is_in_the_index(root, agent):
    sh(root, "mkdir d empty; echo a > d/a; echo b > d/b; git init -q n; echo c > n/c")

    def is_indexed():
        agent.turn()
        with agent.store.reading() as records:
            return records.watched() == ["empty"]

    while not is_indexed():
        time.sleep(0.3)
    was = tree_of(root)
    agent.turn("chmod 600 d/a; rm d/b n/c; echo new > n/new; rmdir empty")
    agent.undo()
    assert tree_of(root) == was
    (agent.store.objects.folder / "index").write_text("damaged")
    agent.turn("rm -r d")
    agent.undo()
    assert tree_of(root) == was


@pytest.mark.parametrize(
    "rule",
    [
        "echo '*.env' > .gitignore",
        "git init -q; echo '*.env' >> .git/info/exclude",
        "mkdir -p ~/.config/git; echo '*.env' > ~/.config/git/ignore",
        "git init -q ..; echo '/project/*.env' > ../.gitignore",
    ],
)
def test_what_git_ignores_is_left_out_unless_a_file_tool_has_touched_it(root, agent, rule):
    sh(root, f"{rule}; echo old > a.env; echo old > b.env")
    agent.turn("echo new > a.env; echo new > c.env")
    agent.write("b.env", "edited")
    agent.run("echo again >> b.env")
    assert agent.fates() == {"b.env": "restore"}
    agent.undo()
    assert sh(root, "cat a.env b.env c.env") == "new\nold\nnew\n"


def test_a_repository_above_that_ignores_everything_does_not_turn_it_off(root, agent):
    sh(root, "git init -q ..; echo '*' | tee ../.gitignore > ../.git/info/exclude; echo a > a")
    agent.turn("rm a")
    assert agent.fates() == {"a": "recreate"}


def test_a_file_that_a_command_stops_ignoring_is_not_taken_for_new(root, agent):
    sh(root, "printf '.env\\nbuild/\\n' > .gitignore; echo key > .env; mkdir build; echo o > build/o")
    agent.turn("rm .gitignore; echo more >> .env; echo new > new")
    assert agent.fates() == {".gitignore": "recreate", "new": "delete"}


def test_a_file_that_git_begins_to_ignore_is_no_longer_copied(root, agent):
    sh(root, "echo key > .env")
    agent.turn()
    agent.write(".gitignore", ".env")
    agent.turn("echo other > .env")
    assert agent.fates() == {}


def test_a_file_that_was_moved_out_of_an_ignored_place_is_not_deleted_unasked(root, agent):
    sh(root, f"echo .env > .gitignore; echo key > .env; {LONG_AGO} .env")
    agent.turn("mv .env settings")
    assert (agent.fates(), agent.undo().done, (root / "settings").exists()) == (
        {"settings": "moved_in"},
        (),
        True,
    )


def test_a_write_outside_the_workspace_is_undone_with_the_folders_that_it_made(agent, home):
    agent.turn()
    agent.write("../notes/deep/a", "text")
    agent.undo()
    assert not (home / "notes").exists()


def test_the_persons_own_changes_stay_and_a_merge_is_only_offered(root, agent):
    sh(root, f"{LINES}; seq 1 20 > b.txt; echo mine > mine")
    agent.turn("sed -i 's/^2$/agent/' a.txt b.txt; echo new > new")
    sh(root, "echo between > mine; echo untracked > extra")
    agent.run("sed -i 's/^4$/again/' a.txt")
    sh(root, "sed -i 's/^19$/me/' a.txt; sed -i 's/agent/me/' b.txt; echo me >> new")
    edited = tree_of(root)
    assert agent.fates() == {"a.txt": "merge", "b.txt": "changed", "new": "changed"}
    assert (agent.undo().done, tree_of(root)) == ((), edited)
    agent.undo(everything=True)
    assert tree_of(root) == edited | {"a.txt": (0o644, sh(root, "seq 1 20 | sed s/19/me/").encode())}
    agent.redo()
    assert tree_of(root) == edited


def test_an_edit_between_two_steps_is_not_lost(root, agent):
    sh(root, LINES)
    agent.turn("sed -i 's/^2$/agent/' a.txt")
    sh(root, "sed -i 's/^10$/me/' a.txt")
    agent.run("sed -i 's/^19$/agent/' a.txt")
    assert agent.fates() == {"a.txt": "merge"}
    agent.undo(everything=True)
    assert (root / "a.txt").read_text() == sh(root, "seq 1 20 | sed s/10/me/")


def test_a_file_that_changes_after_the_card_was_read_is_left_alone(root, agent):
    sh(root, "echo old > a")
    agent.turn("echo agent > a")
    keys = agent.plan().safe_keys
    sh(root, "echo me > a")
    restored = agent.restorer.restore(Subject(tuple(agent.messages)), agent.session, keys)
    assert (restored.done, (root / "a").read_text()) == ((), "me\n")


def test_another_sessions_work_is_left_alone_even_during_our_command(root, agent):
    other = Agent(root, "other")
    agent.turn()
    other.turn("echo before > before")
    with agent.step():
        sh(root, "echo ours > ours")
        other.write("edited", "theirs")
        other.run("echo unclear > unclear")
    assert agent.fates() == {"ours": "delete", "unclear": "shared"}
    assert other.fates() == {"before": "delete", "edited": "delete", "unclear": "shared"}
    other.undo()
    assert sorted(tree_of(root)) == ["ours", "unclear"]


def test_what_changes_while_a_job_runs_is_in_doubt_and_belongs_to_the_newest_turn(root, agent):
    agent.turn()
    job = agent.begin()
    sh(root, "echo a > at-once")
    agent.recorder.end(job, goes_on=True)
    agent.turn()
    sh(root, "echo b > later")
    assert (agent.fates(), agent.fates(2)["at-once"]) == ({"later": "unwatched"}, "delete")
    agent.recorder.end(job)
    sh(root, "echo c > mine")
    agent.run("true")
    agent.undo(2, everything=True)
    assert list(tree_of(root)) == ["mine"]


def test_nothing_is_written_through_a_link(root, agent, home):
    sh(root, "mkdir d ../outside; echo a > d/a; echo b > d/b; echo theirs > ../outside/b")
    agent.turn("rm d/a; echo theirs > d/b")
    sh(root, "rm -r d; ln -s ../outside d")
    assert agent.fates() == {"d/a": "blocked", "d/b": "blocked"}
    agent.undo(everything=True)
    assert tree_of(home / "outside") == {"b": (0o644, b"theirs\n")}


def test_a_link_that_the_agent_put_in_a_folders_place_makes_way(root, agent, home):
    sh(root, "mkdir d ../outside; echo a > d/a; echo a > ../outside/a")
    was = tree_of(root)
    agent.turn("rm -r d; ln -s ../outside d")
    agent.undo()
    assert (tree_of(root), os.listdir(home / "outside")) == (was, ["a"])  # noqa: PTH208


def test_a_large_file_is_named_and_neither_copied_nor_deleted(root, agent):
    size = limits.LARGEST_FILE + 1
    sh(root, f"truncate -s {size} old; echo small > grown")
    agent.turn(f"rm old; truncate -s {size} new grown")
    assert agent.fates() == dict.fromkeys(("old", "new", "grown"), "not_kept")
    assert (agent.undo(everything=True).done, (root / "new").exists()) == ((), True)


def test_a_command_reports_its_files_with_their_lines(root, agent):
    sh(root, f"{LINES}; echo gone > gone")
    agent.turn(r"sed -i 's/^2$/two\nmore/' a.txt; rm gone; printf '\0' > binary; mkdir d; touch tmp; rm tmp")
    found = {os.path.relpath(one.path, root): (one.added, one.removed) for one in agent.changed}
    assert found == {"a.txt": (2, 1), "binary": (0, 0), "gone": (0, 1)}


def test_a_folder_that_is_moved_away_and_back_is_still_known(root, agent, monkeypatch):
    monkeypatch.setattr(disk, "SETTLING_NS", 0)
    sh(root, f"mkdir src; echo a > src/a; {LONG_AGO} src/a")
    agent.turn("mv src away", "mv away src")
    agent.turn("echo more >> src/a")
    assert agent.fates() == {"src/a": "restore"}


@pytest.mark.parametrize(
    ("before", "command", "kept"),
    [
        (
            "echo /app/.env > .gitignore; mkdir app; echo a | tee app/.env > app/m",
            "mv app web; sed -i s/a/b/ web/.env",
            "web/.env",
        ),
        (
            "git init -q ..; echo dev.db > ../.gitignore; echo a > dev.db",
            ": > ../.gitignore; echo b >> dev.db",
            "dev.db",
        ),
        ("echo .env > .gitignore; mkdir p; echo a | tee p/.env > p/example", "git init -q p", "p/.env"),
        (f"truncate -s {limits.LARGEST_FILE + 1} big", "tar czf big.tgz big; rm big", "big.tgz"),
    ],
)
def test_what_may_be_the_last_copy_of_a_file_is_not_deleted(root, agent, before, command, kept):
    sh(root, before)
    if birth_of(str(root)) is None:
        sh(root, f"find . -exec {LONG_AGO} {{}} +")
    made = time.time()
    eventually(lambda: time.time() > made + 0.05)
    agent.turn(command)
    agent.undo()
    assert (root / kept).exists()


def test_another_sessions_job_and_a_session_in_a_folder_below_are_not_taken_for_our_command(root, agent):
    (root / "sub").mkdir()
    other, below = Agent(root, "other"), Agent(root / "sub", "below")
    for one in (agent, other, below):
        one.turn()
    with agent.step():
        below.write("edited", "theirs")
        sh(root, "touch ours")
    assert (agent.fates(), below.fates()) == (
        {"ours": "delete", "sub/edited": "shared"},
        {"edited": "delete"},
    )
    other.recorder.end(other.begin(), goes_on=True)
    agent.turn("touch whose")
    assert agent.fates() == other.fates() == {"whose": "shared"}
    other.recorder.end_all()


def test_a_step_that_ends_late_puts_what_was_credited_to_it_in_doubt(root, agent):
    agent.turn()
    step = agent.begin()
    sh(root, "touch mine")
    Agent(root, "other").turn()
    agent.recorder.end(step, is_late=True)
    assert agent.fates() == {"mine": "unwatched"}


def test_a_jobs_change_under_a_sure_one_is_listed_too(root, agent):
    sh(root, "echo first > a")
    agent.turn()
    agent.recorder.end(job := agent.begin(), goes_on=True)
    sh(root, "echo job > a")
    agent.recorder.end(job)
    agent.write("a", "edit")
    assert [file.hold for file in agent.plan().files] == [None, "unwatched"]
    assert (agent.undo(everything=True).left, (root / "a").read_text()) == ((), "first\n")


def test_a_redo_that_has_left_a_file_can_be_tried_again(root, agent):
    sh(root, "echo first > a")
    agent.turn("echo agent > a")
    agent.undo()
    sh(root, "echo me > a")
    assert agent.redo().done == ()
    sh(root, "echo first > a")
    agent.redo()
    assert (root / "a").read_text() == "agent\n"


def test_a_cache_of_ignored_files_is_no_part_of_the_plan(root, agent):
    sh(root, "echo '*.pyc' > .gitignore")
    agent.turn("mkdir cache; touch cache/a.pyc a")
    assert (agent.fates(), agent.undo().left) == ({"a": "delete"}, ())
