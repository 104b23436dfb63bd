"""What git would keep of a folder, whether or not that is in a repository. It all blocks.
A `workspace` is where the agent can write, so git is not taken from there."""

import contextlib
import os
import posixpath
import tempfile
from collections.abc import Collection, Iterator

from dsh_tui.git.blocking import BlockingGit, joined_by_nul, split_at_nul
from dsh_tui.git.run import GitError

_SUBMODULE = "160000 "


@contextlib.contextmanager
def _repository_of(folder: str, git: BlockingGit) -> Iterator[dict[str, str]]:
    """As an environment. A folder that its own repository ignores is taken as if there were none."""
    try:
        is_top = not git.run(folder, os.environ, "rev-parse", "--show-prefix").strip()
        # By its name, as `folder/*` would match a dot.
        asking = ("check-ignore", "--no-index", f"../{posixpath.basename(folder)}")
        is_ignored = not is_top and bool(git.run(folder, os.environ, *asking, success=(0, 1)))
    except GitError:
        is_ignored = True
    if not is_ignored:
        yield dict(os.environ)
        return
    with tempfile.TemporaryDirectory(prefix="dsh-tui-") as empty:
        git.run(empty, os.environ, "init", "--quiet", "--bare", "--template=")
        yield {**os.environ, "GIT_DIR": empty, "GIT_WORK_TREE": folder}


def kept_files(folder: str, workspace: str) -> list[str]:
    """Those that are tracked or not ignored, also in the repositories inside it. Raises GitError."""
    git = BlockingGit(workspace)
    with _repository_of(folder, git) as environment:
        tracked = split_at_nul(git.run(folder, environment, "ls-files", "-z", "--stage"))
        others = split_at_nul(
            git.run(folder, environment, "ls-files", "-z", "--others", "--exclude-standard")
        )
    files = [line.partition("\t")[2] for line in tracked if not line.startswith(_SUBMODULE)]
    files += [path for path in others if not path.endswith("/")]
    nested = [line.partition("\t")[2] for line in tracked if line.startswith(_SUBMODULE)]
    nested += [path.removesuffix("/") for path in others if path.endswith("/")]
    for inner in nested:
        if os.path.lexists(f"{folder}/{inner}/.git"):
            files += [f"{inner}/{path}" for path in kept_files(f"{folder}/{inner}", workspace)]
    return files


def ignored_among(folder: str, paths: Collection[str], workspace: str) -> set[str]:
    """They need not exist. That of a folder ends in a slash. Raises GitError."""
    git = BlockingGit(workspace)
    with _repository_of(folder, git) as environment:
        given = joined_by_nul(f"./{path}" for path in paths)
        arguments = ("check-ignore", "--no-index", "-z", "--stdin")
        found = git.run(folder, environment, *arguments, given=given, success=(0, 1))
    return {path.removeprefix("./") for path in split_at_nul(found)}
