"""`--worktree` on the command line."""

from pathlib import Path

import pytest

from dsh_tui.demo.model import Reply
from tests.support.playbook import bash
from tests.support.worktrees import repository, status, subjects

pytestmark = pytest.mark.needs("git", "bwrap")
SETUP = "mkdir .dsh; echo 'setup = \"echo $WORKTREE_PORT > .env\"' > .dsh/worktree.toml; echo mine >> a"


def test_scripts_run_only_a_set_up_command_that_a_window_has_approved(world, cli, launch):
    repository(world, SETUP)
    world.book.on("work", bash("echo x > b; git commit -qam work"), Reply("Worked."))
    first = Path(cli.json("run", "--worktree", "one", "work")["worktree"]["path"])
    assert ("without 1 uncommitted change: a" in cli.err, "has not been approved" in cli.err) == (True, True)
    assert (subjects(first), status(world.project)) == (["work", "start"], [" M a", "?? .dsh/"])
    assert not (first / ".env").exists()

    window = launch("--worktree", "two")
    window.sees("Copy 1 uncommitted change (a)")
    window.send("y\r")
    window.sees("Run this project's set-up command?")
    window.sees("1–2 choose")
    window.send("2")
    window.sees("Not sent to the agent")
    assert (first.with_name("two") / "a").read_text().endswith("mine\n")

    third = cli.json("session", "start", "--worktree", "three", "--text", "work")["worktree"]
    assert Path(third["path"], ".env").read_text() == f"{third['port']}\n"
    assert "cannot name a branch" in cli.json("run", "--worktree", "a b", "work", code=3)["error"]
    assert "worktree" not in cli.json("run", "hello")
