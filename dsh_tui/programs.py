"""Running another program for its output, for a limited time."""

import asyncio
import contextlib
import os
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path


def python(*arguments: str) -> list[str]:
    """-P keeps the workspace, which the agent can write to, out of the import path."""
    return [sys.executable, "-P", "-X", "utf8", *arguments]


def find_program(name: str, environment: Mapping[str, str] | None = None, workspace: str = "") -> str | None:
    """On the PATH, but not in a folder of the `workspace` or the current directory, such as an activated
    virtualenv: a sandboxed command can add programs there, and we would run them outside the sandbox."""
    if os.sep in name:
        return shutil.which(name)
    writable = [Path(workspace).resolve()] if workspace else []
    with contextlib.suppress(FileNotFoundError):
        writable.append(Path.cwd())
    # Whoever can write to the home can write to the shell's profile, so nothing there is set apart.
    writable = [one for one in writable if not Path.home().resolve().is_relative_to(one)]

    def is_trusted(folder: Path) -> bool:
        forms = (folder, folder.resolve()) if folder.is_absolute() else ()
        return bool(forms) and not any(form.is_relative_to(one) for form in forms for one in writable)

    trusted = [folder for folder in os.get_exec_path(environment) if is_trusted(Path(folder))]
    return shutil.which(name, path=os.pathsep.join(trusted))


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
    pipe = asyncio.subprocess.PIPE
    null = asyncio.subprocess.DEVNULL
    if (program := find_program(str(command[0]), environment)) is None:
        return None
    try:
        child = await asyncio.create_subprocess_exec(
            program, *command[1:], env=environment, stdin=pipe, stdout=null if lingers else pipe, stderr=null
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
