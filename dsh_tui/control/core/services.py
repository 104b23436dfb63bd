"""What every part of the control layer shares: words, time, background work and ways to speak up."""

import asyncio
import contextlib
import importlib
import itertools
import logging
from collections.abc import Awaitable, Callable, Coroutine, Iterator, Mapping
from contextvars import ContextVar
from typing import Any

from dsh_tui.config.catalog import Catalog
from dsh_tui.config.files import Explained
from dsh_tui.config.logs import Secrets
from dsh_tui.config.paths import Paths
from dsh_tui.control.core.actions import Declined
from dsh_tui.control.core.interfaces import Alarm, Clock
from dsh_tui.document.entries import Level
from dsh_tui.exits import EXIT_CRASH, EXIT_USAGE, Exit
from dsh_tui.projection.fold import Notice
from dsh_tui.runtime.errors import DshError, Unavailable
from dsh_tui.signals import Signal

log = logging.getLogger(__name__)

FLASH_SECONDS = 2.5


class Fatal(Exception):
    """The window cannot do what the command line asked. The text is the one line to print."""


class Services:
    """It owns every background task, and ends them all when it closes."""

    def __init__(
        self, words: Catalog, clock: Clock, secrets: Secrets, paths: Paths, environment: Mapping[str, str]
    ) -> None:
        self.words = words
        self.clock = clock
        self.secrets = secrets
        self.paths = paths
        self.environment = environment
        self.state_changed = Signal[[]]()
        self.key_echoed = Signal[[]]()
        """A change that answers a key, and so is drawn at once."""
        self.noticed = Signal[[Notice]]()
        self.alerted = Signal[[str]]()
        self.painted = Signal[[]]()
        """For the first time. Work that imports much waits for this."""
        self.leaving = Signal[[]]()
        self.flashed = ""
        self.exit: Exit | None = None
        self._flash_alarm = Alarm(clock, self._end_flash)
        self._notice_keys = itertools.count()
        self._owner = ContextVar[object]("owner", default=None)
        self._tasks: set[asyncio.Task[None]] = set()
        self._closers = contextlib.AsyncExitStack()

    @property
    def owner(self) -> object:
        """The chat for which the running code works, if any. Its notices go there."""
        return self._owner.get()

    @contextlib.contextmanager
    def on_behalf_of(self, chat: object) -> Iterator[None]:
        """It holds too for the tasks and timers that are started meanwhile."""
        token = self._owner.set(chat)
        try:
            yield
        finally:
            self._owner.reset(token)

    def changed(self) -> None:
        self.state_changed.emit()

    def flash(self, text: str) -> None:
        """A brief confirmation or hint, in the status line."""
        self.flashed = text
        self._flash_alarm.set(FLASH_SECONDS)
        self.changed()

    def notify(self, text: str, level: Level = Level.INFO) -> None:
        """A message that stays, in the transcript."""
        self.noticed.emit(Notice(str(next(self._notice_keys)), self.secrets.mask(text), level))

    def alert(self, text: str) -> None:
        """For someone who is looking at another window."""
        self.alerted.emit(text)
        self.changed()

    def leave(self, how: Exit) -> None:
        if self.exit is None:
            self.exit = how
            self.leaving.emit()

    def crash(self, error: BaseException) -> None:
        log.error("Crashed", exc_info=error)
        self.leave(Exit(EXIT_CRASH, self.words("exit.crash", error=type(error).__name__)))

    def start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Run in the background. An error that has words goes into the transcript; any other crashes."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        return task

    async def until(self, condition: Callable[[], object]) -> None:
        """It is tested at each change of state."""
        changed = asyncio.Event()
        unsubscribe = self.state_changed.subscribe(changed.set)
        try:
            while not condition():
                changed.clear()
                await changed.wait()
        finally:
            unsubscribe()

    def attempt(self, act: Callable[[], object]) -> None:
        """If it declines, say why."""
        try:
            act()
        except Declined as error:
            self.notify(str(error), Level.ERROR)

    def at_close(self, close: Callable[[], Awaitable[object]]) -> None:
        """The last that was added runs first."""
        self._closers.push_async_callback(close)

    async def close(self) -> None:
        await self.stop_work()
        await self._closers.aclose()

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


async def import_in_background(module: str) -> None:
    """A large module would hold up the keys for as long as it takes to import."""
    await asyncio.to_thread(importlib.import_module, module)
