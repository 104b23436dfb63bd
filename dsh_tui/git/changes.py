"""What git says about the workspace."""

import asyncio
import os
from pathlib import Path

from dsh_tui.git.run import GitError, run_git, without_filters
from dsh_tui.projection.diff import Diff, diff_lines
from dsh_tui.projection.patch import parse_patch

LARGEST_FILE = 2 * 1024 * 1024
LARGEST_UNTRACKED = 1024 * 1024
"""Characters, for all of them together."""
# Each overrules a setting that would run a program, or change the patch.
_DIFF = (
    "diff",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--no-renames",
    "--no-prefix",
    "--relative",
    "--submodule=short",
    "--ignore-submodules=dirty",
    "--unified=3",
    "--inter-hunk-context=0",
    "--diff-algorithm=myers",
    "--indent-heuristic",
    f"-O{os.devnull}",
)


async def branch_of(directory: str) -> str:
    """Empty outside a repository, on a detached head, and without git."""
    try:
        return (await run_git(directory, "symbolic-ref", "--short", "--quiet", "HEAD")).strip()
    except GitError:
        return ""


async def changes_in(directory: str) -> list[Diff]:
    """Staged, unstaged and untracked, against the last commit."""
    untracked = (await run_git(directory, "ls-files", "--others", "--exclude-standard", "-z")).split("\0")[
        :-1
    ]
    try:
        base = (await run_git(directory, "rev-parse", "--verify", "--quiet", "HEAD")).strip()
    except GitError:
        # The empty tree's id depends on the repository's hash function.
        base = (await run_git(directory, "hash-object", "-t", "tree", "--stdin")).strip()
    patch = await run_git(directory, *await without_filters(directory), *_DIFF, base, "--")

    def read() -> list[Diff]:
        diffs = parse_patch(patch)
        left = LARGEST_UNTRACKED
        for name in untracked:
            text = (text_of_file(Path(directory, name), left) or "") if left > 0 else ""
            left -= len(text)
            diffs.append(Diff(name, diff_lines("", text, 1)))
        return diffs

    return await asyncio.to_thread(read)


def text_of_file(path: Path, largest: int = LARGEST_FILE) -> str | None:
    """Empty for a file that does not exist, and None for one that is too large or not text."""
    try:
        if not path.exists():
            return ""
        if path.is_file() and path.stat().st_size <= largest and b"\0" not in (data := path.read_bytes()):
            return data.decode()
    except (OSError, ValueError):
        return None
    return None
