"""What an attached window asks of the host's machine: its files, and the person's own commands."""

import asyncio
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import msgspec

from dsh_tui.config.paths import expanded, paths_like
from dsh_tui.control.core.own_command import Printed, run_command, shell_argv
from dsh_tui.control.core.services import Services
from dsh_tui.instructions import requests as instructions
from dsh_tui.review.service import answer_json
from dsh_tui.runtime.errors import Refused

FILE_METHODS = ("review", "directory", "paths", "instructions", "shell")
_REPORTED_CHARACTERS = 8000


async def answer_about_files(
    method: str, params: Mapping[str, Any], services: Services, report: Callable[[str], None]
) -> object:
    match method, params:
        case "review", {"request": request}:
            return await answer_json(request, services.paths.state, services.environment)
        case "directory", {"path": str(path)}:
            return str(found.resolve()) if os.path.isdir(found := expanded(path)) else None
        case "paths", {"directory": str(directory), "query": str(query)}:
            return await asyncio.to_thread(paths_like, Path(directory), query)
        case "instructions", {"request": request}:
            return await asyncio.to_thread(instructions.answer_json, request, services.environment)
        case "shell", {"command": str(command), "directory": str(directory)}:
            return msgspec.to_builtins(await _run(command, expanded(directory), services, report))
    raise Refused("background", f"{method} was not given what it needs")


async def _run(command: str, directory: Path, services: Services, report: Callable[[str], None]) -> Printed:
    def show(printed: Printed) -> None:
        report(printed.text[-_REPORTED_CHARACTERS:])

    stop = asyncio.Event()
    argv = shell_argv(command, services.environment)
    running = asyncio.create_task(
        run_command(argv, services.environment, directory, stop, services.secrets.mask, show)
    )
    try:
        return await asyncio.shield(running)
    finally:
        # A cancel is the person's Ctrl+C, which the command gets a moment to act on.
        stop.set()
        await asyncio.wait([running])
