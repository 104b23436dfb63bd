"""What git says of one checkout."""

from pathlib import Path

from dsh_tui.git.blocking import split_at_nul
from dsh_tui.git.repository import Repository, submodules

UNTRACKED = "??"


def uncommitted(top: Repository) -> dict[str, str]:
    """The two letters of `git status`, by path. It does not look into submodules."""
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty")
    return {line[3:]: line[:2] for line in split_at_nul(top.run("status", *options))}


def ignored(top: Repository) -> list[str]:
    """A folder that is ignored as a whole is one entry, which ends with a slash."""
    options = ("--others", "--ignored", "--exclude-standard", "--directory", "--no-empty-directory")
    return split_at_nul(top.run("ls-files", "-z", *options))


def paths_between(repository: Repository, old: str, new: str, only: str = "ADMT") -> set[str]:
    options = ("-r", "-z", "--name-only", "--no-renames", f"--diff-filter={only}")
    return set(split_at_nul(repository.run("diff-tree", *options, old, new)))


def overlooked(top: Repository) -> list[str]:
    """Files whose changes git has been told not to show, as by `--assume-unchanged`."""
    listed = split_at_nul(top.run("ls-files", "-z", "-v"))
    return [line[2:] for line in listed if line[0] in "hsS" and Path(top.directory, line[2:]).is_file()]


def shared_directory(repository: Repository) -> Path:
    return Path(repository.directory, repository.ask("rev-parse", "--git-common-dir")).resolve()


def checked_out_submodules(top: Repository) -> dict[str, Repository]:
    folders = {name: Path(top.directory, name) for name in submodules(top, top.directory)}
    return {
        name: top.at(folder)
        for name, folder in folders.items()
        if (folder / ".git").exists() and not folder.is_symlink()
    }


def checkout_of(repository: Repository, branch: str) -> str:
    """The folder in which that branch is checked out, if there is one."""
    return repository.ask("for-each-ref", "--format=%(worktreepath)", "--count=1", f"refs/heads/{branch}")


def top_of(repository: Repository) -> Repository:
    return repository.at(repository.run("rev-parse", "--show-toplevel").decode().removesuffix("\n"))
