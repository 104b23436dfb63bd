"""What git says about the workspace."""

import asyncio
import os
from pathlib import Path

from dsh_tui.programs import find_program
from dsh_tui.projection.diff import Diff, diff_lines
from dsh_tui.projection.patch import parse_patch

LARGEST_PATCH = 8 * 1024 * 1024
LARGEST_FILE = 2 * 1024 * 1024
LARGEST_UNTRACKED = 1024 * 1024
"""Characters, for all of them together."""
# The agent can write to the repository, and we run outside its sandbox, so git must start no program.
_SETTINGS = (
    "core.fsmonitor=false",
    f"core.hooksPath={os.devnull}",
    "diff.autoRefreshIndex=false",
    "core.quotePath=false",
    "diff.suppressBlankEmpty=false",
)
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
# The user's own LFS filter runs the extensions that a repository names.
_PROGRAM_SECTIONS = ("filter.", "lfs.extension.")


class GitError(Exception):
    """The text is git's own."""


class TooLarge(GitError):
    pass


async def _git(directory: str, *arguments: str) -> str:
    pipe, null = asyncio.subprocess.PIPE, asyncio.subprocess.DEVNULL
    options = (part for setting in _SETTINGS for part in ("-c", setting))
    environment = {
        **os.environ,
        "GIT_NO_LAZY_FETCH": "1",
        "GIT_ALLOW_PROTOCOL": "",
        "GIT_OPTIONAL_LOCKS": "0",
        "GIT_DIFF_OPTS": "",
    }
    if (program := find_program("git", workspace=directory)) is None:
        raise GitError("git is not installed")
    try:
        git = await asyncio.create_subprocess_exec(
            program,
            *options,
            *arguments,
            cwd=directory,
            env=environment,
            stdin=null,
            stdout=pipe,
            stderr=pipe,
            limit=LARGEST_PATCH,
        )
    except OSError as error:
        raise GitError(str(error)) from error
    assert git.stdout is not None
    assert git.stderr is not None
    complaint = asyncio.ensure_future(git.stderr.read())
    try:
        await git.stdout.readexactly(LARGEST_PATCH)
        raise TooLarge
    except asyncio.IncompleteReadError as whole:
        if await git.wait():
            raise GitError((await complaint).decode(errors="replace").strip()) from None
        return whole.partial.decode(errors="replace")
    finally:
        if git.returncode is None:
            git.kill()
        await asyncio.gather(git.stdout.read(), complaint, git.wait())


async def branch_of(directory: str) -> str:
    """Empty outside a repository, on a detached head, and without git."""
    try:
        return (await _git(directory, "symbolic-ref", "--short", "--quiet", "HEAD")).strip()
    except GitError:
        return ""


async def changes_in(directory: str) -> list[Diff]:
    """Staged, unstaged and untracked, against the last commit."""
    untracked = (await _git(directory, "ls-files", "--others", "--exclude-standard", "-z")).split("\0")[:-1]
    try:
        base = (await _git(directory, "rev-parse", "--verify", "--quiet", "HEAD")).strip()
    except GitError:
        # The empty tree's id depends on the repository's hash function.
        base = (await _git(directory, "hash-object", "-t", "tree", "--stdin")).strip()
    patch = await _git(directory, *await _without_filters(directory), *_DIFF, base, "--")

    def read() -> list[Diff]:
        diffs, left = parse_patch(patch), LARGEST_UNTRACKED
        for name in untracked:
            text = (text_of_file(Path(directory, name), left) or "") if left > 0 else ""
            left -= len(text)
            diffs.append(Diff(name, diff_lines("", text, 1)))
        return diffs

    return await asyncio.to_thread(read)


async def _without_filters(directory: str) -> list[str]:
    """Options that turn off the filter programs of the repository's own configuration."""
    fields = (await _git(directory, "config", "--list", "--name-only", "--show-scope", "-z")).split("\0")
    names = [
        name for scope, name in zip(fields[::2], fields[1::2], strict=False) if scope in ("local", "worktree")
    ]
    names = [name for name in names if name.startswith(_PROGRAM_SECTIONS)]
    if any("=" in name for name in names):
        raise GitError("a filter's name in the repository's configuration contains '='")
    return [part for name in names for part in ("-c", f"{name}=")]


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
