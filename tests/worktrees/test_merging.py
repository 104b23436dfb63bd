"""Merging a worktree's work."""

import pytest

from dsh_tui.config.files import Explained
from dsh_tui.worktrees.holdings import Holdings, holdings_of
from dsh_tui.worktrees.merging import Way, propose
from tests.support.checkpoints import sh, tree_of
from tests.support.worktrees import COMMIT, made, merged, repository, status, subjects

pytestmark = pytest.mark.needs("git")


@pytest.mark.parametrize(
    ("way", "history"),
    [
        (Way.MERGE, ["Merge branch 'fix'", "Work", "first", "theirs", "start"]),
        (Way.SQUASH, ["Work", "theirs", "start"]),
        (Way.REBASE, ["Work", "first", "theirs", "start"]),
    ],
)
def test_each_way_takes_uncommitted_work_and_leaves_the_persons_own(offline, way, history):
    store = repository(offline, "echo mine > AGENTS.md")
    worktree = made(store, offline)
    sh(worktree.path, "sed -i s/^1$/one/ a; git commit -qam first; echo new > new")
    sh(offline.project, "sed -i s/^20$/end/ a; git commit -qam theirs; echo staged > b; git add b")
    assert merged(store, worktree, way) == 0
    assert subjects(offline.project) == history == subjects(worktree.path, "fix")
    assert sh(offline.project, "sed -n '1p;$p' a; cat new") == "one\nend\nnew\n"
    assert (status(offline.project), holdings_of(store, worktree)) == (["M  b", "?? AGENTS.md"], Holdings())


@pytest.mark.parametrize("way", Way)
def test_a_conflict_touches_neither_side(offline, way):
    store = repository(offline)
    worktree = made(store, offline)
    sh(worktree.path, "echo ours > b; touch new")
    sh(offline.project, f"echo theirs > b; touch other; {COMMIT} theirs")
    before = tree_of(offline.project), tree_of(worktree.path)
    assert merged(store, worktree, way) == ["b"]
    assert (tree_of(offline.project), tree_of(worktree.path)) == before
    assert (subjects(offline.project), status(worktree.path)) == (["theirs", "start"], [])
    assert sh(worktree.path, "git branch --show-current") == "fix\n"


@pytest.mark.parametrize("mine", ["echo mine > b", "echo mine > new", "echo mine > .env"])
def test_the_persons_uncommitted_or_ignored_file_is_never_overwritten(offline, mine):
    store = repository(offline, "echo copied >> a")
    worktree = made(store, offline, changes=["a"])
    sh(worktree.path, "echo agent | tee b new .env; git add -f .env")
    sh(offline.project, mine)
    before = tree_of(offline.project)
    with pytest.raises(Explained):
        merged(store, worktree)
    assert (tree_of(offline.project), subjects(offline.project)) == (before, ["start"])
    assert sh(offline.project, "git stash list") == ""


def test_changes_that_were_copied_give_way_to_their_merged_form(offline):
    store = repository(
        offline, "echo mine >> a; git stash -q; echo mine | tee -a a 'new *' newer; git rm -q b"
    )
    worktree = made(store, offline, changes=["a", "b", "new *"])
    sh(worktree.path, "echo agent >> a")
    assert merged(store, worktree) == 0
    assert (status(offline.project), sh(offline.project, "tail -2 a")) == (["?? newer"], "mine\nagent\n")
    assert sh(offline.project, "git stash list").count("\n") == 1


def test_a_base_that_is_not_checked_out_moves_on_alone(offline):
    store = repository(offline)
    worktree = made(store, offline)
    sh(offline.project, "git switch -qc other")
    sh(worktree.path, "git switch -qc agents-own; touch new")
    assert merged(store, worktree, Way.SQUASH) == 0
    assert (subjects(offline.project), subjects(offline.project, "main")) == (["start"], ["Work", "start"])


def test_a_new_hook_is_named_and_its_refusal_merges_nothing(offline):
    store = repository(offline)
    worktree = made(store, offline)
    sh(worktree.path, f"touch new; {COMMIT} work")
    sh(offline.project / ".git/hooks", "printf '#!/bin/sh\nexit 1' > pre-commit; chmod +x pre-commit")
    assert ".git/hooks/pre-commit" in propose(store, worktree).distrusted
    assert merged(store, worktree, Way.SQUASH) == 1
    assert (subjects(offline.project), subjects(worktree.path)) == (["start"], ["work", "start"])
    assert status(worktree.path) == []
