"""Where our worktrees are kept, and the repositories that they belong to."""

import contextlib
import hashlib
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from filelock import FileLock

from dsh_tui.config.files import Explained
from dsh_tui.config.paths import Paths, home_relative
from dsh_tui.config.worktrees import RECORD_PATTERN, Worktree, read_record, worktree_at
from dsh_tui.git.blocking import BlockingGit
from dsh_tui.git.repository import Repository
from dsh_tui.git.run import GitError
from dsh_tui.git.trust import Trust
from dsh_tui.worktrees.status import shared_directory


@contextlib.contextmanager
def explained() -> Iterator[None]:
    """Raises Explained in place of git's and the system's errors."""
    try:
        yield
    except (GitError, OSError, UnicodeError) as error:
        raise Explained("worktree.failed", cause=error) from error


class WorktreeStore:
    """It has one folder for each repository."""

    def __init__(self, paths: Paths, environment: Mapping[str, str]) -> None:
        self._paths = paths
        self._environment = environment

    def repository(self, directory: str | Path) -> Repository:
        return Repository(str(directory), BlockingGit(str(directory)), self._environment)

    def trust(self, directory: str) -> Trust:
        return Trust(self._paths.state, self.repository(directory))

    def locked(self) -> FileLock:
        """Against other windows, which might choose the same name or port."""
        self._paths.worktrees.mkdir(mode=0o700, parents=True, exist_ok=True)
        return FileLock(self._paths.worktrees / ".lock")

    def git_directory(self, directory: str | Path) -> Path:
        """Raises Explained outside a repository."""
        if worktree := self.at(directory):
            return Path(worktree.git_directory)
        repository = self.repository(directory)
        if not repository.ask("rev-parse", "--git-dir"):
            raise Explained("worktree.no_repository", path=home_relative(directory))
        return shared_directory(repository)

    def folder_for(self, git_directory: str | Path) -> Path:
        path = Path(git_directory)
        name = path.parent.name if path.name == ".git" else path.stem
        return self._paths.worktrees / f"{name[:40]}-{hashlib.sha256(os.fsencode(path)).hexdigest()[:6]}"

    def at(self, directory: str | Path) -> Worktree | None:
        worktree = worktree_at(directory)
        return worktree if worktree and Path(worktree.path).parent.parent == self._paths.worktrees else None

    def of_repository(self, directory: str | Path) -> list[Worktree]:
        """The oldest first."""
        with explained():
            return _read(self.folder_for(self.git_directory(directory)), RECORD_PATTERN)

    def update(self, path: str, change: Callable[[Worktree], Worktree]) -> None:
        """Unless it has been removed meanwhile."""
        with explained(), self.locked():
            if worktree := self.at(path):
                change(worktree).save()

    def all(self) -> list[Worktree]:
        return _read(self._paths.worktrees, f"*/{RECORD_PATTERN}")


def _read(folder: Path, pattern: str) -> list[Worktree]:
    return sorted(filter(None, map(read_record, folder.glob(pattern))), key=lambda worktree: worktree.made)
