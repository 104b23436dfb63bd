"""One terminal: a program, its screen, and what is known of it."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum, auto
from pathlib import Path
from typing import TYPE_CHECKING

from dsh_tui.terminal.journal import State
from dsh_tui.terminal.lines import text_of
from dsh_tui.terminal.program import Listener, Program

if TYPE_CHECKING:
    pass

log = logging.getLogger(__name__)


class Owner(StrEnum):
    USER = auto()
    AGENT = auto()


@dataclass(frozen=True, slots=True)
class Recipe:
    directory: Path
    command: str = ""
    """Without one, an interactive shell."""
    owner: Owner = Owner.USER
    persist: str = ""
    """Its name in the private tmux."""


class Terminal:
    def __init__(
        self, id: str, recipe: Recipe, name: str, size: tuple[int, int], start: Callable[[Listener], Program]
    ) -> None:
        from dsh_tui.terminal.emulator import Emulator

        self.id, self.recipe, self.name = id, recipe, name
        self.label = ""
        """The person's name for it."""
        self.is_hidden = False
        """From the agent."""
        self.is_integrated = False
        self.has_ended = False
        self.code: int | None = None
        self.fault = ""
        self.revision = 0
        self.on_change: Callable[[], None] = lambda: None
        self._news: asyncio.Future[None] | None = None
        self.emulator: Emulator = Emulator(*size, lambda reply: self.program.answer(reply.encode()))
        self.screen, self.journal = self.emulator.screen, self.emulator.journal
        if recipe.command:
            self.journal.begin(recipe.command)
        self.program: Program = start(Listener(self._feed, self._ended))

    @property
    def title(self) -> str:
        return self.label or self.recipe.persist or self.journal.command or self.emulator.title or self.name

    @property
    def directory(self) -> str:
        return self.emulator.directory or str(self.recipe.directory)

    @property
    def state(self) -> State:
        return self.journal.state

    @property
    def is_busy(self) -> bool:
        """Ending it would cut something short, as far as can be told."""
        return not self.has_ended and (self.state is State.RUNNING or self.program.has_job_in_front)

    def send(self, data: str) -> None:
        """As if typed."""
        if data and not self.has_ended:
            if not self.screen.is_alternate:
                self.journal.typed(data)
            self.program.write(data.encode(errors="replace"))

    def resize(self, columns: int, rows: int) -> None:
        if (columns, rows) != (self.screen.columns, self.screen.lines):
            self._guarded(lambda: self.screen.resize(rows, columns))
            self.program.resize(columns, rows)

    def tail(self, count: int) -> list[str]:
        """The last lines of scrollback and screen, whole where they were wrapped."""
        lines: list[str] = []
        for line in reversed(
            [*(() if self.screen.is_alternate else self.screen.scrollback.lines), *self.screen.rows]
        ):
            text = text_of(line.cells)
            if line.wrapped and lines:
                lines[-1] = text + lines[-1]
            elif len(lines) == count:
                break
            elif lines or text.strip():
                lines.append(text)
        return [line.rstrip() for line in reversed(lines)]

    async def changes(self, seconds: float) -> bool:
        """Wait for output or its end. False if that long passes first."""
        self._news = self._news or asyncio.get_running_loop().create_future()
        return bool((await asyncio.wait([self._news], timeout=max(0.0, seconds)))[0])

    async def end(self, *, detach: bool = False) -> None:
        self.has_ended = True
        self.announce()
        await self.program.end(detach=detach)

    def announce(self) -> None:
        news, self._news, self.revision = self._news, None, self.revision + 1
        if news is not None:
            news.set_result(None)
        self.on_change()

    def _feed(self, data: bytes) -> None:
        self._guarded(lambda: self.emulator.feed(data))
        self.announce()

    def _guarded(self, work: Callable[[], None]) -> None:
        """A fault in the emulator costs this tab its screen, and nothing else."""
        try:
            work()
        except Exception as error:
            if not self.fault:
                log.exception("The emulator of %s failed", self.id)
            self.fault = type(error).__name__
            self.emulator.reset()

    def _ended(self, code: int | None) -> None:
        self.has_ended, self.code = True, code
        self.journal.finish(code, "" if self.screen.is_alternate else self.screen.current_line())
        self.announce()
