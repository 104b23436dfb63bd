"""The one way to run git. The agent can write to a repository, so git must start no program that it names."""

import asyncio
import os
from collections.abc import Mapping

from dsh_tui.programs import find_program

LARGEST_OUTPUT = 8 * 1024 * 1024
_SETTINGS = (
    "core.fsmonitor=false",
    f"core.hooksPath={os.devnull}",
    "diff.autoRefreshIndex=false",
    "core.quotePath=false",
    "diff.suppressBlankEmpty=false",
)
# The user's own LFS filter runs the extensions that a repository names.
_PROGRAM_SECTIONS = ("filter.", "lfs.extension.")


class GitError(Exception):
    """The text is git's own."""


class TooLarge(GitError):
    pass


def git_command(directory: str) -> list[str]:
    """The program and its first options."""
    if (program := find_program("git", workspace=directory)) is None:
        raise GitError("git is not installed")
    return [program, *(part for setting in _SETTINGS for part in ("-c", setting))]


def git_environment(inherited: Mapping[str, str]) -> dict[str, str]:
    return {
        **inherited,
        "GIT_NO_LAZY_FETCH": "1",
        "GIT_ALLOW_PROTOCOL": "",
        "GIT_OPTIONAL_LOCKS": "0",
        "GIT_DIFF_OPTS": "",
    }


async def run_git(directory: str, *arguments: str) -> str:
    pipe = asyncio.subprocess.PIPE
    null = asyncio.subprocess.DEVNULL
    try:
        git = await asyncio.create_subprocess_exec(
            *git_command(directory),
            *arguments,
            cwd=directory,
            env=git_environment(os.environ),
            stdin=null,
            stdout=pipe,
            stderr=pipe,
            limit=LARGEST_OUTPUT,
        )
    except OSError as error:
        raise GitError(str(error)) from error
    assert git.stdout is not None
    assert git.stderr is not None
    complaint = asyncio.ensure_future(git.stderr.read())
    try:
        await git.stdout.readexactly(LARGEST_OUTPUT)
        raise TooLarge
    except asyncio.IncompleteReadError as whole:
        if await git.wait():
            raise GitError((await complaint).decode(errors="replace").strip()) from None
        return whole.partial.decode(errors="replace")
    finally:
        if git.returncode is None:
            git.kill()
        await asyncio.gather(git.stdout.read(), complaint, git.wait())


async def without_filters(directory: str) -> list[str]:
    """Options that turn off the filter programs of the repository's own configuration."""
    fields = (await run_git(directory, "config", "--list", "--name-only", "--show-scope", "-z")).split("\0")
    names = [
        name for scope, name in zip(fields[::2], fields[1::2], strict=False) if scope in ("local", "worktree")
    ]
    names = [name for name in names if name.startswith(_PROGRAM_SECTIONS)]
    if any("=" in name for name in names):
        raise GitError("a filter's name in the repository's configuration contains '='")
    return [part for name in names for part in ("-c", f"{name}=")]
