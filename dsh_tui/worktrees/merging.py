"""Bringing a worktree's work into its base. The result is made in the worktree; the base only moves on."""

import os
import shlex
from dataclasses import dataclass
from enum import StrEnum, auto
from pathlib import Path

from dsh_tui.config.files import Explained
from dsh_tui.config.paths import home_relative
from dsh_tui.config.worktrees import Worktree, fingerprint
from dsh_tui.git.blocking import joined_by_nul, split_at_nul
from dsh_tui.git.repository import Repository, submodules
from dsh_tui.git.run import GitError, git_command
from dsh_tui.sanitize import first_names
from dsh_tui.worktrees.holdings import holdings_of
from dsh_tui.worktrees.status import (
    UNTRACKED,
    checked_out_submodules,
    checkout_of,
    paths_between,
    uncommitted,
)
from dsh_tui.worktrees.store import WorktreeStore, explained

_SCRIPT = Path(__file__).with_name("merge.sh")
_UNMERGED = ("DD", "AU", "UD", "UA", "DU", "AA", "UU")
_PATHS_ON_STDIN = ("--pathspec-from-file=-", "--pathspec-file-nul")


class Way(StrEnum):
    MERGE = auto()
    SQUASH = auto()
    REBASE = auto()


@dataclass(frozen=True, slots=True)
class Merge:
    worktree: Worktree
    branch: str
    """The one that it is on now."""
    uncommitted: tuple[str, ...]
    commits: tuple[str, ...]
    distrusted: tuple[str, ...]
    """Hooks and settings that have changed, and would run."""
    digests: tuple[str, ...]
    outside: tuple[str, ...]
    """Changed, and not within the directory of its sessions."""


def propose(store: WorktreeStore, worktree: Worktree) -> Merge:
    """Raises Explained if it cannot be merged."""
    with explained():
        top = store.repository(worktree.path)
        if not top.commit_of(f"refs/heads/{worktree.base}"):
            raise Explained("merge.no_base", name=worktree.branch)
        if not (branch := top.branch()):
            raise Explained("merge.detached", name=worktree.branch)
        states = uncommitted(top)
        if unresolved := [path for path, state in states.items() if state in _UNMERGED]:
            raise Explained("merge.unresolved", paths=first_names(unresolved))
        if nested := [path for path in states if path.endswith("/")]:
            raise Explained("merge.nested", paths=first_names(nested))
        holdings = holdings_of(store, worktree)
        folders = tuple(f"{folder}/" for folder in submodules(top, top.directory))
        if inner := [
            path for path in holdings.uncommitted if path not in states and path.startswith(folders)
        ]:
            raise Explained("merge.in_submodule", paths=first_names(inner))
        if not holdings.has_work:
            raise Explained("merge.nothing", name=branch, base=worktree.base)
        trusts = [store.trust(directory) for directory in _directories(worktree)]
        distrusted = sorted({name for trust in trusts for name in trust.changed()})
        digests = tuple(trust.digest() for trust in trusts)
        changed = {
            *holdings.uncommitted,
            *paths_between(
                top, top.ask("merge-base", "HEAD", f"refs/heads/{worktree.base}") or "HEAD", "HEAD"
            ),
        }
        outside = sorted(
            path for path in changed if not Path(worktree.path, path).is_relative_to(worktree.directory)
        )
        return Merge(
            worktree,
            branch,
            holdings.uncommitted,
            holdings.commits,
            tuple(distrusted),
            digests,
            tuple(outside),
        )


def command_for(store: WorktreeStore, merge: Merge, way: Way, message: str, folder: Path) -> str:
    """To run in the worktree, with an empty folder for its own use. Raises Explained."""
    worktree = merge.worktree
    with explained():
        if (now := propose(store, worktree)).digests != merge.digests:
            raise Explained("merge.changed_again")
        if now != merge:
            raise Explained("worktree.changed_meanwhile", name=merge.branch)
        for directory in _directories(worktree):
            store.trust(directory).accept()
        top = store.repository(worktree.path)
        untracked = [path for path, state in uncommitted(top).items() if state == UNTRACKED]
        lent = set(filter(worktree.is_only_lent, untracked))
        base = top.commit_of(f"refs/heads/{worktree.base}")
        # The base has committed these since, and git would not check them out over the copies.
        for path in (tracked := lent & paths_between(top, "HEAD", base)):
            Path(worktree.path, path).unlink()
        left_out = [f":(exclude,literal){path}" for path in lent - tracked]
        (folder / "pathspec").write_bytes(joined_by_nul([".", *left_out]))
        (folder / "message").write_text(f"{message}\n", encoding="utf-8", errors="replace")
        (folder / "title").write_text(f"Merge branch '{merge.branch}'\n", encoding="utf-8")
        git = git_command(worktree.path)[0]
        return shlex.join(["sh", str(_SCRIPT), git, way, merge.branch, base, str(folder)])


def conflicts_in(folder: Path) -> list[str]:
    file = folder / "conflicts"
    return split_at_nul(file.read_bytes()) if file.exists() else []


def conflict_message(merge: Merge, way: Way, conflicts: list[str]) -> str:
    """For the model, so in one language."""
    command = shlex.join(["git", "rebase" if way is Way.REBASE else "merge", merge.worktree.base])
    return (
        f"This branch conflicts with {merge.worktree.base} in: {first_names(conflicts)}\n\n"
        f"Run `{command}` in this worktree, resolve the conflicts so that the intent of both sides is kept, "
        "check that the result works, and finish it so that everything is committed. Change no other branch."
    )


def land(store: WorktreeStore, merge: Merge, folder: Path) -> list[str]:
    """After the command has succeeded. Raises Explained, and then the base is as it was.

    Returns the keys of what else the person should be told."""
    worktree = merge.worktree
    news = []
    with explained():
        result, tip = (folder / "result").read_text().split()
        top = store.repository(worktree.path)
        base = top.commit_of(f"refs/heads/{worktree.base}")
        if top.ask("merge-base", base, result) != base:
            raise Explained("merge.base_moved", base=worktree.base)
        arriving = paths_between(top, base, result)
        for name, inner in checked_out_submodules(top).items():
            if name in arriving:
                # Nothing else would keep the commit once the worktree is gone.
                inner.run("update-ref", f"refs/merged/{inner.commit_of('HEAD')}", "HEAD")
                news = ["merge.submodules"]
        if os.path.isdir(checkout := checkout_of(top, worktree.base)):
            if _move_on(store.repository(checkout), worktree, base, result):
                news.append("merge.stashed")
        else:
            top.run("branch", "--force", "--no-track", worktree.base, result)
        if worktree.owns_branch and (top.branch(), top.commit_of("HEAD")) == (worktree.branch, tip):
            # Or the next merge would bring squashed commits again.
            top.ask("reset", "--quiet", "--keep", result)
    return news


def _directories(worktree: Worktree) -> list[str]:
    return [directory for directory in (worktree.source, worktree.directory) if os.path.isdir(directory)]


def _move_on(checkout: Repository, worktree: Worktree, base: str, result: str) -> bool:
    """An uncommitted change gives way if it is still just what the worktree got a copy of.

    True if such changes have been kept as a stash."""
    arriving = paths_between(checkout, base, result)
    in_the_way = {path: state for path, state in uncommitted(checkout).items() if path in arriving}
    # A file that is there although the base lacks it, and that git does not list, is ignored.
    new = paths_between(checkout, base, result, only="A")
    in_the_way |= {
        path: "!!" for path in new if path not in in_the_way and fingerprint(Path(checkout.directory, path))
    }
    copies = worktree.copied | worktree.lent

    def gives_way(path: str, state: str) -> bool:
        is_partly_staged = " " not in state and state != UNTRACKED
        return not is_partly_staged and copies.get(path) == fingerprint(Path(checkout.directory, path))

    if others := [path for path, state in in_the_way.items() if not gives_way(path, state)]:
        raise Explained("merge.in_the_way", path=home_relative(checkout.directory), paths=first_names(others))
    if checkout.commit_of("MERGE_HEAD"):
        raise Explained("merge.another", path=home_relative(checkout.directory))
    if in_the_way:
        given = joined_by_nul(in_the_way)
        checkout.run("reset", "--quiet", *_PATHS_ON_STDIN, given=given)
        stash = ("stash", "push", "--include-untracked", f"--message=Before merging {worktree.branch}")
        checkout.run(*stash, *_PATHS_ON_STDIN, given=given, with_filters=True)
    try:
        options = ("--quiet", "--ff-only", "--no-overwrite-ignore", "--no-autostash", "--no-squash")
        checkout.run("merge", *options, result, with_filters=True)
    except GitError:
        if in_the_way and _has_our_stash(checkout, worktree):
            checkout.run("stash", "pop", with_filters=True)
        raise
    if any(fingerprint(Path(checkout.directory, path)) != copies[path] for path in in_the_way):
        return True
    if in_the_way and _has_our_stash(checkout, worktree):
        checkout.run("stash", "drop")
    return False


def _has_our_stash(checkout: Repository, worktree: Worktree) -> bool:
    """All checkouts share one stack."""
    newest = checkout.ask("rev-list", "--max-count=1", "--format=%s", "refs/stash")
    return newest.endswith(f": Before merging {worktree.branch}")
