"""What every part of the control layer shares: words, time, background work and ways to speak up."""

import asyncio
import itertools
import logging
from collections.abc import Callable, Coroutine
from typing import Any

from dsh_tui.config.catalog import Catalog
from dsh_tui.config.files import Explained
from dsh_tui.config.logs import Secrets
from dsh_tui.control.actions import Declined
from dsh_tui.control.ports import Alarm, Clock
from dsh_tui.document.entries import Level
from dsh_tui.exits import EXIT_CRASH, EXIT_USAGE, Exit
from dsh_tui.projection.fold import Local, Notice
from dsh_tui.runtime.errors import DshError, Unavailable

log = logging.getLogger(__name__)

FLASH_SECONDS = 2.5


class Fatal(Exception):
    """The window cannot do what the command line asked. The text is the one line to print."""


class Window:
    def __init__(self, words: Catalog, clock: Clock, secrets: Secrets) -> None:
        self.words = words
        self.clock = clock
        self.secrets = secrets
        self.on_change: Callable[[], None] = lambda: None
        self.on_echo: Callable[[], None] = lambda: None
        """A change that answers a key, and so is drawn at once."""
        self.on_notice: Callable[[Local], None] = lambda _: None
        self.on_exit: Callable[[], None] = lambda: None
        self.flashed = ""
        self.alerts: list[str] = []
        self.exit: Exit | None = None
        self._flash_alarm = Alarm(clock, self._end_flash)
        self._notice_keys = itertools.count()
        self._tasks: set[asyncio.Task[None]] = set()

    def changed(self) -> None:
        self.on_change()

    def flash(self, text: str) -> None:
        """A brief confirmation or hint, in the status line."""
        self.flashed = text
        self._flash_alarm.set(FLASH_SECONDS)
        self.changed()

    def notify(self, text: str, level: Level = Level.INFO) -> None:
        """A message that stays, in the transcript."""
        self.on_notice(Notice(str(next(self._notice_keys)), self.secrets.mask(text), level))

    def alert(self, text: str) -> None:
        """For someone who is looking at another window."""
        self.alerts.append(text)
        self.changed()

    def leave(self, how: Exit) -> None:
        if self.exit is None:
            self.exit = how
            self.on_exit()

    def crash(self, error: BaseException) -> None:
        log.error("Crashed", exc_info=error)
        self.leave(Exit(EXIT_CRASH, self.words("exit.crash", error=type(error).__name__)))

    def start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Run in the background. An error that has words goes into the transcript; any other crashes."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        return task

    async def stop_work(self) -> None:
        while self._tasks:
            for task in self._tasks:
                task.cancel()
            await asyncio.wait(self._tasks)

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        match None if task.cancelled() else task.exception():
            case Fatal() as error:
                self.leave(Exit(EXIT_USAGE, str(error)))
            case Unavailable() as error:
                self.notify(str(error))
            case DshError() as error:
                self.notify(self.words("error.dsh", cause=error), Level.ERROR)
            case Explained() as error:
                self.notify(text := self.words.explain(error.problem), Level.ERROR)
                self.flash(text)
            case Declined() as error:
                self.notify(str(error), Level.ERROR)
            case BaseException() as error:
                self.crash(error)

    def _end_flash(self) -> None:
        self.flashed = ""
        self.changed()
