"""What a worktree holds that is nowhere else, and who uses it."""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil

from dsh_tui.config.worktrees import Worktree, fingerprint
from dsh_tui.git.repository import Repository
from dsh_tui.review.git_listing import list_changes
from dsh_tui.review.requests import Scope, ScopeKind
from dsh_tui.worktrees.status import (
    checked_out_submodules,
    ignored,
    overlooked,
    paths_between,
    shared_directory,
    uncommitted,
)
from dsh_tui.worktrees.store import WorktreeStore, explained


@dataclass(frozen=True, slots=True)
class Holdings:
    uncommitted: tuple[str, ...] = ()
    commits: tuple[str, ...] = ()
    """The id and subject of each that is not merged."""
    ignored: tuple[str, ...] = ()
    """Without the files that the source has too."""
    is_gone: bool = False

    @property
    def has_work(self) -> bool:
        return bool(self.uncommitted or self.commits)

    def is_within(self, other: "Holdings") -> bool:
        return {*self.uncommitted, *self.commits, *self.ignored} <= {
            *other.uncommitted,
            *other.commits,
            *other.ignored,
        }


@dataclass(frozen=True, slots=True)
class Users:
    programs: tuple[str, ...] = ()
    has_session_here: bool = False
    has_session_elsewhere: bool = False


@dataclass(frozen=True, slots=True)
class Changes:
    files: int = 0
    added: int = 0
    removed: int = 0


def holdings_of(store: WorktreeStore, worktree: Worktree) -> Holdings:
    """Raises Explained."""
    with explained():
        shared = store.repository(worktree.git_directory)
        tips = [shared.commit_of(f"refs/heads/{worktree.branch}")] if worktree.owns_branch else []
        if not os.path.isdir(worktree.path):
            return Holdings(commits=_unmerged(shared, worktree, tips), is_gone=True)
        top = store.repository(worktree.path)
        files = [path for path in uncommitted(top) if not worktree.is_only_lent(path)]
        commits = _unmerged(top, worktree, [top.commit_of("HEAD"), *tips])
        others = ignored(top) + overlooked(top)
        for folder, inner in _submodules(top):
            files += [f"{folder}/{path}" for path in uncommitted(inner)]
            others += [f"{folder}/{path}" for path in ignored(inner)]
            if shared_directory(inner) == Path(inner.ask("rev-parse", "--absolute-git-dir")).resolve():
                # It was made or cloned here, and goes with the worktree.
                commits += _listed(inner, "--all", "--not", "--remotes")
            else:
                commits += _listed(inner, "HEAD", "--not", "--glob=refs/*", "main-worktree/HEAD")
        source = Path(worktree.source, os.path.relpath(worktree.path, worktree.directory))
        others = [path for path in others if not _is_same(Path(worktree.path, path), source / path)]
        return Holdings(tuple(files), commits, tuple(others))


def changes_of(store: WorktreeStore, worktree: Worktree) -> Changes:
    """Since it has left its base, committed or not. Raises Explained."""
    with explained():
        scope = Scope(ScopeKind.BRANCH) if worktree.base else Scope(ScopeKind.REF, ref=worktree.start)
        _, entries = list_changes(store.repository(worktree.path), scope)
    return Changes(
        sum(entry.files or 1 for entry in entries),
        sum(entry.added for entry in entries),
        sum(entry.removed for entry in entries),
    )


def users_of(worktree: Worktree) -> Users:
    """A DSH keeps the file `.git` open for each session that it has there."""
    marker = f"{worktree.path}/.git"
    ours = {child.pid for child in psutil.Process().children(recursive=True)}
    programs = []
    hosts = set()
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            files = [file.path for file in process.open_files()]
            if marker in files:
                hosts.add(process.pid)
            elif any(Path(path).is_relative_to(worktree.path) for path in (process.cwd(), *files)):
                is_own = process.pid == os.getpid() or (process.pid in ours and process.name() == "git")
                if not is_own:
                    programs.append(f"{process.name()} ({process.pid})")
    return Users(tuple(programs), bool(hosts & ours), bool(hosts - ours))


def _submodules(top: Repository) -> Iterator[tuple[str, Repository]]:
    for folder, inner in checked_out_submodules(top).items():
        yield folder, inner
        yield from ((f"{folder}/{name}", deeper) for name, deeper in _submodules(inner))


def _is_same(path: Path, other: Path) -> bool:
    return bool(mine := fingerprint(path)) and mine == fingerprint(other)


def _unmerged(repository: Repository, worktree: Worktree, tips: list[str]) -> tuple[str, ...]:
    base = repository.commit_of(f"refs/heads/{worktree.base}")
    tips = [tip for tip in tips if tip and not (base and _is_squashed_into(repository, tip, base))]
    # Without its base, only another branch can vouch for a commit.
    known = [base] if base else [f"--exclude={worktree.branch}", "--branches"]
    return _listed(repository, *tips, "--not", *known) if tips else ()


def _listed(repository: Repository, *revisions: str) -> tuple[str, ...]:
    listed = repository.run("rev-list", "--oneline", "--ignore-missing", *revisions, "--")
    return tuple(listed.decode(errors="replace").splitlines())


def _is_squashed_into(repository: Repository, tip: str, base: str) -> bool:
    """Every file that the branch has changed is the same in the base."""
    if not (fork := repository.ask("merge-base", tip, base)):
        return False
    changed = paths_between(repository, fork, tip)
    return bool(changed) and changed.isdisjoint(paths_between(repository, base, tip))
