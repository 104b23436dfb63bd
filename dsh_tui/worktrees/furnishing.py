"""Giving a new worktree what git leaves out: instruction files, listed ignored files, and submodules."""

import shutil
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from dsh_tui.config.files import MAX_BYTES, Explained
from dsh_tui.config.paths import home_relative
from dsh_tui.config.worktrees import fingerprint
from dsh_tui.git.blocking import split_at_nul
from dsh_tui.git.repository import Repository, submodules
from dsh_tui.git.run import GitError
from dsh_tui.worktrees.status import UNTRACKED, checked_out_submodules, ignored, uncommitted

INCLUDE_FILE = ".worktreeinclude"
SETUP_FILE = ".dsh/worktree.toml"
_INSTRUCTIONS = ("AGENTS.md", "CLAUDE.md", "AGENTS.local.md", "CLAUDE.local.md")
_SKILLS = (".dsh/skills/", ".agents/skills/")


def is_lent(path: str) -> bool:
    """It is copied although git does not track it, as the agent or another worktree needs it."""
    is_skill = any(f"/{folder}" in f"/{path}" for folder in _SKILLS)
    return is_skill or PurePosixPath(path).name in _INSTRUCTIONS or path in (INCLUDE_FILE, SETUP_FILE)


def changes_and_lent(top: Repository) -> tuple[list[str], list[str]]:
    """What is not committed, in two parts. A repository within this one is in neither."""
    states = uncommitted(top)
    lent = [path for path, state in states.items() if state == UNTRACKED and is_lent(path)]
    changes = states.keys() - set(lent) - submodules(top, top.directory).keys()
    return sorted(path for path in changes if not path.endswith("/")), lent


def ignored_to_copy(top: Repository) -> list[str]:
    """Raises Explained if the list cannot be read."""

    def others(*options: str) -> set[str]:
        return set(split_at_nul(top.run("ls-files", "-z", "--others", *options)))

    wanted = {path for path in ignored(top) if is_lent(path)} | others("--", *_SKILLS)
    if (listing := Path(top.directory, INCLUDE_FILE)).is_file():
        _check_is_text(listing)
        wanted |= others("--ignored", f"--exclude-from={listing}")
    return sorted(path for path in wanted - others("--exclude-standard") if not path.endswith("/"))


def _check_is_text(listing: Path) -> None:
    """Git would find no pattern in UTF-16, and say nothing."""
    if listing.stat().st_size > MAX_BYTES:
        raise Explained("file.too_large", file=home_relative(listing))
    if b"\0" in listing.read_bytes():
        raise Explained("file.not_utf8", file=home_relative(listing))


class Furnisher:
    """It goes on past what it cannot bring, and keeps the names of those in `left_out`."""

    def __init__(self, source: Path, worktree: Path) -> None:
        self._source = source
        self._worktree = worktree
        self.left_out: list[str] = []

    def copy(self, paths: Iterable[str]) -> list[str]:
        """What is gone from the source is deleted. Returns those that are now the same on both sides."""
        done = []
        # Deletions first, as a folder may have taken a file's place.
        for path in sorted(paths, key=lambda path: _is_content(self._source / path)):
            try:
                self._copy(self._source / path, self._worktree / path)
            except OSError:
                self.left_out.append(path)
            else:
                done.append(path)
        return done

    def copy_and_note(self, paths: Iterable[str]) -> dict[str, str]:
        # JSON cannot hold a name that is not UTF-8. Without its note, it only never gives way in a merge.
        return {path: fingerprint(self._worktree / path) for path in self.copy(paths) if path.isprintable()}

    def add_submodules(self, source: Repository, worktree: Repository, *, with_filters: bool) -> None:
        """Each is a worktree of the source's own, so nothing is fetched and no commit lives only here."""
        there = checked_out_submodules(source)
        for folder, commit in submodules(worktree, worktree.directory).items():
            if folder in there:
                path = Path(worktree.directory, folder)
                try:
                    there[folder].run(
                        "worktree", "add", "--force", "--detach", str(path), commit, with_filters=with_filters
                    )
                except GitError:
                    self.left_out.append(str(path.relative_to(self._worktree)))
                else:
                    self.add_submodules(there[folder], worktree.at(path), with_filters=with_filters)

    def _copy(self, source: Path, target: Path) -> None:
        if target.parent.resolve() != target.parent:
            raise NotADirectoryError(target.parent)
        if _is_content(target):
            target.unlink()
        elif target.is_dir() and _is_content(source):
            target.rmdir()
        if _is_content(source):
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(source, target, follow_symlinks=False)


def _is_content(path: Path) -> bool:
    return path.is_symlink() or path.is_file()
