"""Merging a worktree's work."""

from pathlib import Path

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
    sh(offline.project, f"git add a; {mine}")
    before = tree_of(offline.project), status(offline.project)
    with pytest.raises(Explained):
        merged(store, worktree)
    assert (tree_of(offline.project), status(offline.project), subjects(offline.project)) == (
        *before,
        ["start"],
    )
    assert sh(offline.project, "git stash list") == ""


@pytest.mark.parametrize(("agents", "stashes"), [("true", 1), ("git checkout -q a; echo agent >> a", 2)])
def test_changes_that_were_copied_give_way_and_are_stashed_unless_merged_as_they_were(
    offline, agents, stashes
):
    store = repository(
        offline, "echo mine >> a; git stash -q; echo mine | tee -a a 'new *' newer; git rm -q b"
    )
    worktree = made(store, offline, changes=["a", "b", "new *"])
    sh(worktree.path, agents)
    assert merged(store, worktree) == 0
    assert (status(offline.project), sh(offline.project, "git stash list").count("\n")) == (
        ["?? newer"],
        stashes,
    )
    assert sh(offline.project, "git show stash:a").endswith("mine\n")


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


@pytest.mark.parametrize("way", Way)
def test_a_lent_file_that_the_base_now_tracks_gives_way_and_an_ignored_one_does_not(offline, way):
    store = repository(offline, "echo rules > AGENTS.md")
    worktree = made(store, offline)
    sh(offline.project, f"{COMMIT} rules")
    sh(worktree.path, "touch new")
    assert merged(store, worktree, way) == 0
    sh(offline.project, "echo theirs > .env; git add -f .env; git commit -qm env")
    sh(worktree.path, "touch newer; echo mine > .env")
    assert (merged(store, worktree, way), Path(worktree.path, ".env").read_text()) == (1, "mine\n")


def test_a_hang_up_returns_the_worktree_to_its_branch(offline):
    store = repository(offline)
    worktree = made(store, offline)
    sh(worktree.path, f"touch new; {COMMIT} work")
    (hook := offline.project / ".git/hooks/pre-commit").write_text("#!/bin/sh\nkill -HUP 0\n")
    hook.chmod(0o755)
    assert merged(store, worktree, Way.SQUASH) != 0
    assert (status(worktree.path), sh(worktree.path, "git branch --show-current")) == ([], "fix\n")


def test_a_link_that_git_would_write_through_is_named(offline):
    store = repository(offline)
    worktree = made(store, offline)
    sh(worktree.path, f"touch new; ln -s {offline.project}/a $(git rev-parse --git-dir)/COMMIT_EDITMSG")
    assert [Path(name).name for name in propose(store, worktree).distrusted] == ["COMMIT_EDITMSG"]
