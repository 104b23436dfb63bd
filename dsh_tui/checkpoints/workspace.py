"""The thread and the helper process that do one workspace's recording."""

import asyncio
import contextlib
import itertools
import os
import subprocess
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from dsh_tui.checkpoints.limits import NotCovered
from dsh_tui.checkpoints.recorder import Recorder
from dsh_tui.git.repository import Repository
from dsh_tui.git.trust import Trust
from dsh_tui.programs import python

T = TypeVar("T")
_MANY_FILES = 2000
_CLOSING_SECONDS = 3.0


class Workspace:
    """Its work is done by one thread, in the order in which it was asked for."""

    def __init__(self, state: Path, root: str, environment: Mapping[str, str]) -> None:
        self.recorder = Recorder(state, root, environment)
        self._command = python("-m", "dsh_tui.checkpoints", str(state), root)
        self._environment = environment
        self._trust = Trust(state, Repository(root, self.recorder.store.git, environment))
        self._thread = ThreadPoolExecutor(1, "checkpoints")
        self._helper: subprocess.Popen[bytes] | None = None
        self._thread.submit(self._note_repository)

    def run(self, work: Callable[[], T]) -> asyncio.Future[T]:
        """It is done even if the caller is cancelled."""
        done = asyncio.wrap_future(self._thread.submit(work))
        # Otherwise asyncio complains of an error that a cancelled caller has not taken.
        done.add_done_callback(lambda _: done.cancelled() or done.exception())
        return asyncio.shield(done)

    def _note_repository(self) -> None:
        """Blocks. Before any step, so that a commit can tell whether its hooks have changed since."""
        with contextlib.suppress(OSError):
            self._trust.note_first()

    def prepare(self, session: str = "", message: str = "", turn: int = 0) -> None:
        """Blocks. What the helper leaves undone, the recorder does or explains."""
        if self._helper is None and not self.recorder.is_home and self._is_new() and self._is_large():
            null = subprocess.DEVNULL
            with contextlib.suppress(OSError):
                self._helper = subprocess.Popen(
                    self._command,
                    env=self._environment,
                    stdin=null,
                    stdout=null,
                    stderr=null,
                    process_group=0,
                )
                with self._helper:
                    if self.recorder.store.git.is_stopped:
                        self._helper.kill()
        self.recorder.prepare(session, message, turn)

    def end_steps(self) -> None:
        """DSH has ended, and its commands with it."""
        if self.recorder.has_open_steps and not self.recorder.store.git.is_stopped:
            self._thread.submit(self.recorder.end_all)

    async def close(self) -> None:
        """A first checkpoint is left where it is, and the next start goes on with it."""
        if self.recorder.has_open_steps:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self.run(self.recorder.end_all), _CLOSING_SECONDS)
        self.recorder.store.git.stop()
        if self._helper:
            self._helper.kill()
        await asyncio.to_thread(self._thread.shutdown)

    def _is_new(self) -> bool:
        with contextlib.suppress(NotCovered), self.recorder.store.reading() as records:
            return records.fact("baseline") is None
        return True

    def _is_large(self) -> bool:
        names = (name for _, _, files in os.walk(self.recorder.store.root) for name in files)
        return next(itertools.islice(names, _MANY_FILES, None), None) is not None
