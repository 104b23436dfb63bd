"""The one way to run git. The agent can write to a repository, so git must start no program that it names."""

import asyncio
import os
from collections.abc import Mapping

from dsh_tui.programs import find_program

_SETTINGS = (
    "core.fsmonitor=false",
    f"core.hooksPath={os.devnull}",
    "diff.autoRefreshIndex=false",
    "core.quotePath=false",
    "diff.suppressBlankEmpty=false",
)


class GitError(Exception):
    """The text is git's own."""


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
    """For a command with little output, which runs no filter."""
    pipe = asyncio.subprocess.PIPE
    try:
        git = await asyncio.create_subprocess_exec(
            *git_command(directory),
            *arguments,
            cwd=directory,
            env=git_environment(os.environ),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=pipe,
            stderr=pipe,
        )
    except OSError as error:
        raise GitError(str(error)) from error
    try:
        output, complaint = await git.communicate()
    finally:
        if git.returncode is None:
            git.kill()
            await git.communicate()
    if git.returncode:
        raise GitError(complaint.decode(errors="replace").strip())
    return output.decode(errors="replace")


async def branch_of(directory: str) -> str:
    """Empty outside a repository, on a detached head, and without git."""
    try:
        return (await run_git(directory, "symbolic-ref", "--short", "--quiet", "HEAD")).strip()
    except GitError:
        return ""
