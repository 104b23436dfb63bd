"""Running another program for its output, for a limited time."""

import asyncio
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path


def python(*arguments: str) -> list[str]:
    """-P keeps the workspace, which the agent can write to, out of the import path."""
    return [sys.executable, "-P", "-X", "utf8", *arguments]


async def output_of(
    command: Sequence[str | Path],
    seconds: float,
    data: bytes = b"",
    environment: Mapping[str, str] | None = None,
    *,
    lingers: bool = False,
) -> bytes | None:
    """None if it is missing, fails or takes too long. One that `lingers` leaves a process behind,
    which would hold a pipe open, so its output is not read."""
    pipe, null = asyncio.subprocess.PIPE, asyncio.subprocess.DEVNULL
    try:
        child = await asyncio.create_subprocess_exec(
            *command, env=environment, stdin=pipe, stdout=null if lingers else pipe, stderr=null
        )
    except OSError:
        return None
    try:
        output, _ = await asyncio.wait_for(child.communicate(data), seconds)
    except TimeoutError:
        return None
    finally:
        if child.returncode is None:
            child.kill()
            await child.wait()
    return None if child.returncode else output or b""
