"""What git says about the workspace."""

import asyncio


async def branch_of(directory: str) -> str:
    """Empty outside a repository, on a detached head, and without git."""
    pipe, null = asyncio.subprocess.PIPE, asyncio.subprocess.DEVNULL
    try:
        git = await asyncio.create_subprocess_exec(
            "git",
            "symbolic-ref",
            "--short",
            "--quiet",
            "HEAD",
            cwd=directory,
            stdin=null,
            stdout=pipe,
            stderr=null,
        )
    except OSError:
        return ""
    output, _ = await git.communicate()
    return output.decode(errors="replace").strip()
