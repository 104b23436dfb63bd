"""The person's own commands: `!cmd` goes on to the agent with its output, and `!!cmd` is only shown."""

import asyncio
import codecs
import contextlib
import os
import signal
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from dsh_tui.config.worktrees import variables_at
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.core.services import Services
from dsh_tui.document import ids
from dsh_tui.document.entries import Progress, ShellEntry
from dsh_tui.projection.fold import Local, Shell
from dsh_tui.sanitize import clean, output_line

SHOWN_CHARACTERS = 200_000
SENT_CHARACTERS = 30_000
_SHOW_SECONDS = 0.1
_GRACE_SECONDS = 2.0
_CANNOT_RUN = 127


@dataclass(frozen=True, slots=True)
class ShellLine:
    command: str
    shared: bool


def parse_shell(text: str) -> ShellLine | None:
    """`![` starts a picture in Markdown, and so a message."""
    if not text.startswith("!") or text.startswith("!["):
        return None
    shared = not text.startswith("!!")
    return ShellLine(text[1 if shared else 2 :].strip(), shared)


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
            self.text = _tail(self.text, SHOWN_CHARACTERS)
            self.cut = True

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self.drained.set()

    def process_exited(self) -> None:
        self.exited.set()


class LocalShell:
    def __init__(self, services: Services, current: CurrentSession, holds_output: Callable[[], bool]) -> None:
        self._holds_output = holds_output
        self._waiting: dict[str, list[ShellEntry]] = {}
        """By session, for its next message."""
        self._services = services
        self._current = current
        self._environment = services.environment
        self._stops: set[asyncio.Event] = set()

    @property
    def is_running(self) -> bool:
        return bool(self._stops)

    def run(self, line: ShellLine) -> None:
        directory = self._current.directory
        show = self._current.log.apply if self._current.log else self._show_early
        stop = asyncio.Event()
        mask = self._services.secrets.mask
        entry = ShellEntry(ids.local(str(uuid.uuid4())), mask(line.command))
        # The next message is likely to be about it.
        waits = line.shared and self._holds_output()
        session = self._current.session
        send = self._current.outbox.hold() if line.shared and not waits else lambda _: False

        async def run() -> None:
            try:
                ended = await self._run(
                    self.argv_for(line.command), self._environment, entry, directory, stop, show
                )
            finally:
                self._stops.discard(stop)
            if waits and ended.state is not Progress.STOPPED:
                ended = replace(ended, waits=True)
                self._waiting.setdefault(session.id or self._current.session.id, []).append(ended)
            show(Shell(ended, send("" if ended.state is Progress.STOPPED else _report(ended))))

        self._stops.add(stop)
        show(Shell(entry))
        self._services.start(run())

    def with_waiting_output(self, message: str) -> str:
        session = self._current.session
        waiting = [] if self._current.is_opening else self._waiting.pop(session.id, [])
        for entry in waiting:
            session.show(Shell(entry, sent=True))
        return "\n\n".join([*map(_report, waiting), message])

    def argv_for(self, command: str) -> list[str]:
        return [self._environment.get("SHELL") or "/bin/sh", "-c", command]

    async def run_to_end(
        self, command: str, argv: Sequence[str], environment: Mapping[str, str]
    ) -> ShellEntry:
        """It is shown as `!!command` would be."""
        show = self._current.session.show
        stop = asyncio.Event()
        entry = ShellEntry(ids.local(str(uuid.uuid4())), self._services.secrets.mask(command))
        ended = replace(entry, state=Progress.STOPPED)
        self._stops.add(stop)
        show(Shell(entry))
        try:
            ended = await self._run(argv, environment, entry, self._current.directory, stop, show)
        finally:
            self._stops.discard(stop)
            show(Shell(ended))
        return ended

    def _show_early(self, shell: Local) -> None:
        """It began before any session was open, so it goes to whichever is."""
        self._current.session.show(shell)

    def interrupt(self) -> None:
        for stop in self._stops:
            stop.set()

    async def _run(
        self,
        argv: Sequence[str],
        environment: Mapping[str, str],
        entry: ShellEntry,
        directory: Path,
        stop: asyncio.Event,
        show: Callable[[Local], None],
    ) -> ShellEntry:
        def printed() -> ShellEntry:
            return replace(
                entry, output=masked_output(output.text, self._services.secrets.mask).rstrip(), cut=output.cut
            )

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
            return replace(entry, output=str(error), state=Progress.FAILED, code=_CANNOT_RUN)
        try:
            shown = ""
            while not (await _within(_SHOW_SECONDS, output.exited) or stop.is_set()):
                if shown is not output.text:
                    shown = output.text
                    show(Shell(printed()))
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
        code = process.get_returncode() or 0
        state = Progress.FAILED if code else Progress.DONE
        if stopped:
            state = Progress.STOPPED
        return replace(printed(), state=state, code=code)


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


def _tail(text: str, size: int) -> str:
    """From the start of a line, if there is one."""
    return text if len(text) <= size else text[text.find("\n", -size, -1) + 1 or -size :]


def _report(entry: ShellEntry) -> str:
    """For the model, so in one language."""
    text = clean("\n".join(map(output_line, entry.output.split("\n"))))
    cut = "[earlier output left out]" if entry.cut or len(text) > SENT_CHARACTERS else ""
    how = f"exit code {entry.code}" if entry.code >= 0 else f"killed by signal {-entry.code}"
    parts = (f"$ {entry.command}", cut, _tail(text, SENT_CHARACTERS), f"[I ran this in my own shell: {how}]")
    return "\n".join(filter(None, parts))
