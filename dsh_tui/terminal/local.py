"""A program in a pseudo-terminal of ours."""

import asyncio
import contextlib
import fcntl
import os
import signal
import struct
import termios
from collections.abc import Mapping
from pathlib import Path

from ptyprocess import PtyProcess

from dsh_tui.terminal.channel import Channel, reaped
from dsh_tui.terminal.program import Invocation, Listener, inherited

_GRACE_SECONDS = 1.0
_CANNOT_RUN = 127
_UTF8_INPUT = 0x4000
"""IUTF8, which Python's termios lacks. With it, Backspace takes a whole character."""


def _in_the_child() -> None:
    # Python ignores these, and an ignored signal stays so across exec: `yes | head` would complain.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    settings = termios.tcgetattr(0)
    settings[0] |= _UTF8_INPUT
    termios.tcsetattr(0, termios.TCSANOW, settings)


class LocalProgram:
    def __init__(
        self,
        run: Invocation,
        directory: Path,
        environment: Mapping[str, str],
        size: tuple[int, int],
        listener: Listener,
    ) -> None:
        """Raises OSError."""
        variables = inherited(environment) | run.variables | {"PWD": str(directory)}
        parent = os.getpid()
        try:
            child = PtyProcess.spawn(
                run.argv, str(directory), variables, preexec_fn=_in_the_child, dimensions=size[::-1]
            )
        finally:
            # ptyprocess lets some errors escape in the forked child, which would run on as a second us.
            if os.getpid() != parent:
                os._exit(_CANNOT_RUN)
        self.pid: int = child.pid
        descriptor = os.dup(child.fd)
        # ptyprocess closes and reaps by sleeping, so the channel takes both over.
        child.fileobj.close()
        child.closed = True

        def wait() -> int:
            return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])

        self._channel = Channel(descriptor, reaped(wait), listener.on_data, listener.on_end)

    @property
    def has_job_in_front(self) -> bool:
        return self._in_front() != self.pid

    @property
    def hides_typing(self) -> bool:
        with contextlib.suppress(termios.error):
            if self._channel.descriptor is not None:
                flags = termios.tcgetattr(self._channel.descriptor)[3]
                return bool(flags & (termios.ICANON | termios.ECHO) == termios.ICANON)
        return False

    async def connected(self) -> None:
        """It is, from the start."""

    def write(self, data: bytes) -> None:
        self._channel.write(data)

    answer = write

    def resize(self, columns: int, rows: int) -> None:
        if self._channel.descriptor is not None:
            with contextlib.suppress(OSError):
                fcntl.ioctl(
                    self._channel.descriptor, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0)
                )

    def remember(self, name: str, value: str) -> None:
        """It ends with the window."""

    def forget_history(self) -> None:
        """It has none of its own."""

    async def end(self, *, detach: bool = False) -> None:
        """As when a terminal's window closes: a hang-up, which the shell passes on to its jobs."""
        groups = {self.pid, self._in_front()}
        code = self._channel.code
        self._channel.close()
        if code.done():
            return
        _signal(groups, signal.SIGHUP)
        try:
            await asyncio.wait([code], timeout=_GRACE_SECONDS)
        finally:
            _signal(groups - {self.pid} if code.done() else groups, signal.SIGKILL)
        await asyncio.wait([code], timeout=_GRACE_SECONDS)

    def _in_front(self) -> int:
        with contextlib.suppress(OSError):
            if self._channel.descriptor is not None and (group := os.tcgetpgrp(self._channel.descriptor)) > 0:
                return group
        return self.pid


def _signal(groups: set[int], number: signal.Signals) -> None:
    for group in groups:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(group, number)
