"""Making a folder of ours a repository."""

import contextlib

from dsh_tui.git.run import GitError, run_git

_AUTHOR = ("-c", "user.name=dsh-tui", "-c", "user.email=demo@localhost", "-c", "commit.gpgSign=false")


async def commit_sample(directory: str) -> None:
    """So that the demo has a /diff to show. Without git it does without, and /diff says why."""
    with contextlib.suppress(GitError):
        await run_git(
            directory, "--git-dir=.git", "--work-tree=.", "init", "--quiet", "--initial-branch=main"
        )
        await run_git(directory, "--git-dir=.git", "--work-tree=.", "add", "--all")
        await run_git(directory, "--git-dir=.git", *_AUTHOR, "commit", "--quiet", "--message=Start")
