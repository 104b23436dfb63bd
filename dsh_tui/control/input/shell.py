"""The person's own commands: `!cmd` goes on to the agent with its output, and `!!cmd` is only shown."""

import asyncio
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.own_command import (
    CANNOT_RUN,
    Printed,
    end_of,
    masked_output,
    run_command,
    shell_argv,
)
from dsh_tui.control.core.services import Services
from dsh_tui.document import ids
from dsh_tui.document.entries import Progress, ShellEntry
from dsh_tui.projection.fold import Local, Shell
from dsh_tui.runtime.errors import DshError
from dsh_tui.runtime.values import read
from dsh_tui.sanitize import clean, output_line

SENT_CHARACTERS = 30_000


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


class LocalShell:
    def __init__(
        self,
        services: Services,
        connection: DshConnection,
        current: CurrentSession,
        holds_output: Callable[[], bool],
    ) -> None:
        self._connection = connection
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

    def can_run(self) -> bool:
        """If not, it says why."""
        return self._current.is_over_ssh or self._current.has_the_files()

    def run(self, line: ShellLine) -> None:
        directory = self._current.agents_directory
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
                if self._current.is_over_ssh:
                    ended = await self._run_there(line.command, entry, directory, stop, show)
                else:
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
        return shell_argv(command, self._environment)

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
        def progress(printed: Printed) -> None:
            show(Shell(replace(entry, output=printed.text, cut=printed.cut)))

        mask = self._services.secrets.mask
        return _ended(entry, await run_command(argv, environment, directory, stop, mask, progress))

    async def _run_there(
        self,
        command: str,
        entry: ShellEntry,
        directory: Path,
        stop: asyncio.Event,
        show: Callable[[Local], None],
    ) -> ShellEntry:
        so_far = ""

        def progress(text: str) -> None:
            nonlocal so_far
            so_far = masked_output(text, self._services.secrets.mask)
            show(Shell(replace(entry, output=so_far)))

        async def ask() -> Printed:
            try:
                await self._connection.connected()
                bridge = self._connection.backend.bridge
                found = await bridge.call("shell", progress, command=command, directory=str(directory))
            except DshError as error:
                return Printed(f"{so_far}\n{error}".strip(), code=CANNOT_RUN)
            printed = read(found, Printed)
            return replace(printed, text=masked_output(printed.text, self._services.secrets.mask))

        asking = asyncio.create_task(ask())
        stopping = asyncio.create_task(stop.wait())
        try:
            await asyncio.wait([asking, stopping], return_when=asyncio.FIRST_COMPLETED)
            return _ended(entry, asking.result() if asking.done() else Printed(so_far, is_stopped=True))
        finally:
            asking.cancel()
            stopping.cancel()


def _ended(entry: ShellEntry, printed: Printed) -> ShellEntry:
    state = Progress.FAILED if printed.code else Progress.DONE
    if printed.is_stopped:
        state = Progress.STOPPED
    return replace(entry, output=printed.text, cut=printed.cut, state=state, code=printed.code)


def _report(entry: ShellEntry) -> str:
    """For the model, so in one language."""
    text = clean("\n".join(map(output_line, entry.output.split("\n"))))
    cut = "[earlier output left out]" if entry.cut or len(text) > SENT_CHARACTERS else ""
    how = f"exit code {entry.code}" if entry.code >= 0 else f"killed by signal {-entry.code}"
    parts = (f"$ {entry.command}", cut, end_of(text, SENT_CHARACTERS), f"[I ran this in my own shell: {how}]")
    return "\n".join(filter(None, parts))
