"""Running one of the person's own commands without a terminal, and gathering what it prints."""

import asyncio
import codecs
import contextlib
import os
import signal
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from dsh_tui.config.worktrees import variables_at
from dsh_tui.sanitize import clean

SHOWN_CHARACTERS = 200_000
CANNOT_RUN = 127
_SHOW_SECONDS = 0.1
_GRACE_SECONDS = 2.0


@dataclass(frozen=True, slots=True)
class Printed:
    text: str = ""
    """Its end, with secrets masked."""
    cut: bool = False
    code: int = 0
    is_stopped: bool = False


class _Output(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        self._decode = codecs.getincrementaldecoder("utf-8")(errors="replace").decode
        self.text = ""
        self.cut = False
        self.exited = asyncio.Event()
        self.drained = asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self.text += self._decode(data)
        if len(self.text) > SHOWN_CHARACTERS:
            self.text = end_of(self.text, SHOWN_CHARACTERS)
            self.cut = True

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self.drained.set()

    def process_exited(self) -> None:
        self.exited.set()


def shell_argv(command: str, environment: Mapping[str, str]) -> list[str]:
    return [environment.get("SHELL") or "/bin/sh", "-c", command]


async def run_command(
    argv: Sequence[str],
    environment: Mapping[str, str],
    directory: Path,
    stop: asyncio.Event,
    mask: Callable[[str], str],
    show: Callable[[Printed], None],
) -> Printed:
    def printed() -> Printed:
        return Printed(masked_output(output.text, mask).rstrip(), output.cut)

    try:
        process, output = await asyncio.get_running_loop().subprocess_exec(
            _Output,
            *argv,
            cwd=directory,
            env={**environment, **variables_at(directory)},
            stdin=asyncio.subprocess.DEVNULL,
            stderr=asyncio.subprocess.STDOUT,
            # Without our terminal, a program that wants a password fails instead of taking the keys.
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        return Printed(str(error), code=CANNOT_RUN)
    try:
        shown = ""
        while not (await _within(_SHOW_SECONDS, output.exited) or stop.is_set()):
            if shown is not output.text:
                shown = output.text
                show(printed())
        if stopped := not output.exited.is_set():
            _signal(process.get_pid(), signal.SIGINT)
            await _within(_GRACE_SECONDS, output.exited)
        # What it left in the background may hold the pipe for ever.
        await _within(_SHOW_SECONDS, output.drained)
    finally:
        if stop.is_set() or not output.exited.is_set():
            _signal(process.get_pid(), signal.SIGKILL)
            await output.exited.wait()
        process.close()
    return replace(printed(), code=process.get_returncode() or 0, is_stopped=stopped)


def masked_output(text: str, mask: Callable[[str], str]) -> str:
    """A colour in the middle of a secret would hide it from the mask, so such a line loses its colours."""
    if "\x1b" not in text:
        return mask(text)
    plain = clean(text.replace("\r", ""))
    if (masked := mask(plain)) == plain:
        return text
    lines = zip(text.split("\n"), plain.split("\n"), masked.split("\n"), strict=False)
    return (
        masked
        if masked.count("\n") != plain.count("\n")
        else "\n".join(line if bare == safe else safe for line, bare, safe in lines)
    )


async def _within(seconds: float, event: asyncio.Event) -> bool:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()


def _signal(group: int, number: signal.Signals) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)


def end_of(text: str, size: int) -> str:
    """From the start of a line, if there is one."""
    return text if len(text) <= size else text[text.find("\n", -size, -1) + 1 or -size :]
