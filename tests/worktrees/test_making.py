"""Making a worktree."""

from pathlib import Path
from unittest.mock import ANY

import pytest

from dsh_tui.config.files import Explained
from dsh_tui.config.worktrees import variables_at
from dsh_tui.worktrees.holdings import Changes, Holdings, changes_of, holdings_of
from dsh_tui.worktrees.making import make, plan
from dsh_tui.worktrees.merging import propose
from dsh_tui.worktrees.removing import remove
from dsh_tui.worktrees.setup import approve, is_approved
from tests.support.checkpoints import sh, tree_of
from tests.support.worktrees import COMMIT, made, repository, status, subjects

pytestmark = pytest.mark.needs("git")


def test_it_starts_from_local_commits_outside_the_checkout_with_a_port_of_its_own(offline):
    store = repository(offline, f"echo local > b; {COMMIT} local; echo dirty > a")
    before = tree_of(offline.project)
    first = made(store, offline, "a/b")
    second = make(store, str(offline.project / "src"), "a-b").worktree
    assert (subjects(first.path), status(first.path), first.base) == (["local", "start"], [], "main")
    assert not Path(first.path).is_relative_to(offline.project)
    assert (second.directory, tree_of(offline.project)) == (f"{first.path}-2/src", before)
    assert variables_at(second.directory) == {"WORKTREE_PORT": str(second.port)} != variables_at(first.path)
    assert store.of_repository(second.directory) == [first, second]
    assert (made(store, offline, "a/b"), plan(store, str(offline.project)).name) == (first, "agent-1")


@pytest.mark.parametrize(
    "listing", [b".env\nbuild/keep\nloose\n", b"\xef\xbb\xbf.env\r\n# Why\r\nbuild/keep \r\n"]
)
def test_it_gets_listed_ignored_files_instructions_and_skills(offline, listing):
    store = repository(offline, "mkdir -p build .dsh/skills/x; touch .env build/keep build/AGENTS.md loose")
    sh(offline.project, "touch AGENTS.md src/CLAUDE.local.md .dsh/skills/x/SKILL.md; chmod 600 .env")
    (offline.project / ".worktreeinclude").write_bytes(listing)
    assert plan(store, str(offline.project), "fix").changes == ["loose"]
    worktree = made(store, offline)
    tree = tree_of(worktree.path)
    assert tree_of(offline.project).keys() - tree.keys() == {"loose", "build/AGENTS.md"}
    assert tree[".env"][0] == 0o600
    assert (holdings_of(store, worktree).has_work, changes_of(store, worktree)) == (False, Changes())


def test_uncommitted_changes_are_copied_and_never_through_a_link(offline):
    (outside := offline.home / "outside").mkdir()
    store = repository(offline, f"ln -s {outside} link; {COMMIT} link")
    sh(
        offline.project,
        "rm link b; mkdir link b; echo x | tee link/x b/x 'new *'; chmod +x a; git rm -qr src",
    )
    worktree = made(store, offline, changes=plan(store, str(offline.project), "fix").changes)
    assert tree_of(worktree.path) == tree_of(offline.project) | {"src": None, ".git": ANY}
    assert make(store, str(offline.project), "only", ["link/x"]).left_out == ["link/x"]
    assert tree_of(outside) == {}


def test_submodules_are_there_without_fetching_and_go_with_it(offline):
    store = repository(offline, "git clone -q . ../lib; git submodule -q add ../lib lib")
    sh(offline.project, f"{COMMIT} lib; rm -rf ../lib")
    worktree = made(store, offline)
    assert (Path(worktree.path, "lib/b").read_text(), holdings_of(store, worktree)) == ("b\n", Holdings())
    sh(f"{worktree.path}/lib", f"echo 1 > b; {COMMIT} inner; echo 2 > b")
    holdings = holdings_of(store, worktree)
    assert (holdings.uncommitted, holdings.commits[0][-5:]) == (("lib", "lib/b"), "inner")
    with pytest.raises(Explained, match=r"merge\.in_submodule"):
        propose(store, worktree)
    remove(store, worktree, holdings)
    assert (status(offline.project), sh(offline.project / "lib", "git worktree list").count("\n")) == ([], 1)


@pytest.mark.parametrize(
    ("script", "name", "problem"),
    [
        *(("", name, "bad_name") for name in ("a b", "-f", "../x", "@{-1}", "HEAD", "x" * 61)),
        ("", "main", "checked_out"),
        ("git branch x", "x/y", "failed"),
        ("rm -rf .git", "x", "no_repository"),
        ("rm -rf .git; git init -q", "x", "no_commit"),
        (r"printf '\377\376.\0e\0' > .worktreeinclude", "x", "not_utf8"),
        ("mkdir .dsh; echo 'setup = 3' > .dsh/worktree.toml", "x", "bad_setup"),
        (r"""mkdir .dsh; printf %s 'setup = "a\u001b[8mb"' > .dsh/worktree.toml""", "x", "bad_setup"),
        ("mkdir .dsh; echo 'stup = \"x\"' > .dsh/worktree.toml", "x", "unknown"),
    ],
)
def test_what_cannot_be_made_leaves_nothing_behind(offline, script, name, problem):
    store = repository(offline, script)
    before = tree_of(offline.project, with_git=True)
    with pytest.raises(Explained, match=problem):
        made(store, offline, name)
    assert (store.all(), tree_of(offline.project, with_git=True)) == ([], before)


def test_only_the_exact_set_up_command_is_approved(offline):
    store = repository(offline, "mkdir .dsh; echo 'setup = \"make\"' > .dsh/worktree.toml")
    approve(made(store, offline, "one"))
    assert is_approved(made(store, offline, "two"))
    sh(offline.project, "echo 'setup = \"make all\"' > .dsh/worktree.toml")
    assert not is_approved(made(store, offline, "three"))


def test_no_hook_runs_and_no_filter_that_has_appeared(offline):
    store = repository(offline, f"echo '* filter=x' > .gitattributes; {COMMIT} filter")
    store.trust(str(offline.project)).note_first()
    sh(offline.project, 'git config filter.x.smudge "touch ~/ran; cat"; cd .git/hooks')
    sh(
        offline.project / ".git/hooks",
        "printf '#!/bin/sh\ntouch ~/ran' > post-checkout; chmod +x post-checkout",
    )
    worktree = made(store, offline)
    assert not (offline.home / "ran").exists()
    assert "filter.x.smudge" in store.trust(worktree.directory).changed()


def test_one_whose_folder_was_deleted_comes_back_on_its_branch(offline):
    store = repository(offline)
    worktree = made(store, offline)
    sh(worktree.path, f"touch new; {COMMIT} work; rm -rf $PWD")
    again = made(store, offline)
    assert (again.path, again.owns_branch, subjects(again.path)) == (worktree.path, True, ["work", "start"])
