"""What a worktree holds, and removing it."""

import subprocess
from pathlib import Path

import pytest

from dsh_tui.config.files import Explained
from dsh_tui.worktrees.holdings import Holdings, holdings_of, users_of
from dsh_tui.worktrees.making import make
from dsh_tui.worktrees.merging import propose
from dsh_tui.worktrees.removing import remove
from tests.support.checkpoints import sh
from tests.support.worktrees import COMMIT, made, repository, subjects

pytestmark = pytest.mark.needs("git")


def test_all_that_would_be_lost_is_named_and_nothing_more_is_removed(offline):
    store = repository(offline, "echo key > .env; echo .env > .worktreeinclude")
    worktree = made(store, offline)
    assert holdings_of(store, worktree) == Holdings()
    sh(worktree.path, "echo 1 > b; git commit -qam work; echo other > .env; mkdir build; touch build/x new")
    agreed = holdings_of(store, worktree)
    assert (agreed.uncommitted, agreed.ignored, len(agreed.commits)) == (("new",), (".env", "build/"), 1)
    sh(worktree.path, "touch newer")
    with pytest.raises(Explained, match="changed_meanwhile"):
        remove(store, worktree, agreed)
    tip = remove(store, worktree, holdings_of(store, worktree))
    assert (store.all(), Path(worktree.path).exists()) == ([], False)
    assert (sh(offline.project, "git branch"), subjects(offline.project, tip)) == (
        "* main\n",
        ["work", "start"],
    )


def test_a_squashed_branch_counts_as_merged_and_a_detached_commit_does_not(offline):
    store = repository(offline)
    worktree = made(store, offline)
    sh(worktree.path, f"echo 1 > b; {COMMIT} one; echo 2 > b; {COMMIT} two")
    sh(offline.project, f"git merge -q --squash fix; touch more; {COMMIT} squashed")
    assert holdings_of(store, worktree) == Holdings()
    sh(worktree.path, f"git switch -q --detach main; touch loose; {COMMIT} loose")
    assert [line.split()[1] for line in holdings_of(store, worktree).commits] == ["loose"]


def test_the_folder_stays_when_git_refuses(offline):
    store = repository(offline)
    worktree = made(store, offline)
    sh(worktree.path, "git worktree lock .")
    with pytest.raises(Explained, match="failed"):
        remove(store, worktree, Holdings())
    assert (store.all(), Path(worktree.path, "a").exists()) == ([worktree], True)


def test_the_persons_own_worktree_and_branch_are_left_alone(offline):
    store = repository(offline, "git worktree add -q ../own; git branch theirs")
    worktree = made(store, offline, "theirs")
    sh(worktree.path, f"touch new; {COMMIT} work")
    assert (store.of_repository(offline.project), store.at(offline.home / "own")) == ([worktree], None)
    remove(store, worktree, holdings_of(store, worktree))
    assert subjects(offline.project, "theirs") == ["work", "start"]


def test_a_program_in_it_is_named(offline):
    worktree = made(repository(offline), offline)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, cwd=f"{worktree.path}/src") as cat:
        assert users_of(worktree).programs == (f"cat ({cat.pid})",)
    assert users_of(worktree).programs == ()


def test_a_repository_within_it_and_overlooked_changes_are_named(offline):
    store = repository(offline)
    worktree = made(store, offline)
    sh(
        worktree.path,
        f"git update-index --assume-unchanged b; echo 1 > b; git init -q lib; cd lib; touch x; {COMMIT} only",
    )
    with pytest.raises(Explained, match=r"merge\.nested"):
        propose(store, worktree)
    sh(worktree.path, f"{COMMIT} link")
    sh(offline.project, "git merge -q fix")
    holdings = holdings_of(store, worktree)
    assert ([line.split()[1] for line in holdings.commits], holdings.ignored) == (["only"], ("b",))


def test_a_worktree_that_was_made_from_it_takes_over_its_base(offline):
    store = repository(offline)
    parent = made(store, offline)
    make(store, parent.directory, "child")
    remove(store, parent, Holdings())
    assert [(one.base, one.source) for one in store.all()] == [("main", str(offline.project))]
