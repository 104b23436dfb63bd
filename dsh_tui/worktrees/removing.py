"""Removing a worktree. Only git deletes its folder."""

from pathlib import Path

from msgspec.structs import replace

from dsh_tui.config.files import Explained
from dsh_tui.config.worktrees import Worktree, record_file
from dsh_tui.git.repository import Repository
from dsh_tui.worktrees.holdings import Holdings, holdings_of
from dsh_tui.worktrees.status import checked_out_submodules, shared_directory
from dsh_tui.worktrees.store import WorktreeStore, explained


def remove(store: WorktreeStore, worktree: Worktree, agreed: Holdings) -> str:
    """Only if it holds no more than the person has `agreed` to lose. Raises Explained.

    Returns the last commit of its branch, if that is deleted with work on it."""
    with explained(), store.locked():
        now = holdings_of(store, worktree)
        if not now.is_within(agreed):
            raise Explained("worktree.changed_meanwhile", name=worktree.branch)
        shared = store.repository(worktree.git_directory)
        if now.is_gone:
            shared.ask("worktree", "remove", worktree.path)
        else:
            inner = _git_directories(store.repository(worktree.path))
            shared.run("worktree", "remove", "--force", worktree.path)
            for path, git_directory in inner:
                if git_directory.is_dir():
                    shared.at(git_directory).ask("worktree", "remove", path)
        tip = shared.commit_of(f"refs/heads/{worktree.branch}") if worktree.owns_branch else ""
        record_file(Path(worktree.path)).unlink(missing_ok=True)
        # Git keeps a branch that has been checked out elsewhere since.
        is_deleted = tip and shared.ask("branch", "--delete", "--force", worktree.branch)
        for child in store.all():
            if Path(child.source).is_relative_to(worktree.path):
                base = worktree.base if is_deleted and child.base == worktree.branch else child.base
                replace(child, source=worktree.source, base=base).save()
        return tip[:10] if is_deleted and now.commits else ""


def _git_directories(top: Repository) -> list[tuple[str, Path]]:
    """Of the submodules, each of which is a worktree that its own repository has to forget."""
    found = []
    for inner in checked_out_submodules(top).values():
        found += [(inner.directory, shared_directory(inner)), *_git_directories(inner)]
    return [(path, shared) for path, shared in found if not shared.is_relative_to(top.directory)]
