"""Running git from a thread, with input, and with output that is read as it comes."""

import contextlib
import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO

from dsh_tui.git.run import GitError, git_command, git_environment


class Stopped(Exception):
    """The program is ending, and the work is left where it is."""


def joined_by_nul(paths: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


def split_at_nul(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


class BlockingGit:
    """It owns the processes that it starts, so that another thread can end them with `stop`."""

    def __init__(self, workspace: str) -> None:
        self._workspace = workspace
        self._command: list[str] = []
        self._running: set[subprocess.Popen[bytes]] = set()
        self.is_stopped = False

    def stop(self) -> None:
        self.is_stopped = True
        for process in tuple(self._running):
            process.kill()

    def check(self) -> None:
        """Raises Stopped."""
        if self.is_stopped:
            raise Stopped

    def run(
        self,
        directory: str | Path,
        environment: Mapping[str, str],
        *arguments: str,
        given: bytes | IO[bytes] = b"",
        success: tuple[int, ...] = (0,),
    ) -> bytes:
        with self.start(directory, environment, *arguments, given=given, success=success) as output:
            return output.read()

    @contextlib.contextmanager
    def start(
        self,
        directory: str | Path,
        environment: Mapping[str, str],
        *arguments: str,
        given: bytes | IO[bytes] = b"",
        success: tuple[int, ...] = (0,),
    ) -> Iterator[IO[bytes]]:
        """Gives its output, which must be read to the end. Raises GitError."""
        self.check()
        self._command = self._command or git_command(self._workspace)
        # Through files, so that neither side can wait for the other.
        with tempfile.TemporaryFile() as written, tempfile.TemporaryFile() as complaint:
            if isinstance(given, bytes):
                written.write(given)
                given = written
            given.seek(0)
            with subprocess.Popen(
                [*self._command, *arguments],
                cwd=directory,
                env=git_environment(environment),
                stdin=given,
                stdout=subprocess.PIPE,
                stderr=complaint,
                # Ctrl+C is meant for the turn.
                process_group=0,
            ) as process:
                assert process.stdout is not None
                self._running.add(process)
                try:
                    self.check()
                    yield process.stdout
                    process.wait()
                finally:
                    process.kill()
                    self._running.discard(process)
            self.check()
            if process.returncode not in success:
                complaint.seek(0)
                raise GitError(complaint.read(2000).decode(errors="replace").strip())
