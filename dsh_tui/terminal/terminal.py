"""One terminal: a program, its screen, and what is known of it."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum, auto
from pathlib import Path

from dsh_tui.terminal.journal import State
from dsh_tui.terminal.lines import whole_lines
from dsh_tui.terminal.program import Listener, Program

log = logging.getLogger(__name__)

_LINE_ENDERS = ("\r", "\n", "\x03", "\x04")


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
        self.trusted_by: set[str] = set()
        """The sessions whose agent may type here without asking."""
        self.is_integrated = False
        self.has_ended = False
        self.code: int | None = None
        self.fault = ""
        self.revision = 0
        self._before_typing: str | None = None
        """The line as it was when the person began to type on it."""
        self.on_change: Callable[[], None] = lambda: None
        self._news: asyncio.Future[None] | None = None
        self.emulator: Emulator = Emulator(*size, lambda reply: self.program.answer(reply.encode()))
        self.screen, self.journal = self.emulator.screen, self.emulator.journal
        if recipe.command:
            self.journal.begin(recipe.command)
        self.program: Program = start(Listener(self._feed, self._restart, self._ended))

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

    @property
    def is_half_typed(self) -> bool:
        before, line = self._before_typing, self.screen.current_line(to_cursor=True)
        return (
            before is not None and not self.screen.is_alternate and line != before and line.startswith(before)
        )

    def type(self, data: str) -> None:
        """By the person."""
        if data.endswith(_LINE_ENDERS) or self.screen.is_alternate:
            self._before_typing = None
        elif self._before_typing is None:
            self._before_typing = self.screen.current_line(to_cursor=True)
        self.send(data)

    def send(self, data: str) -> None:
        """As if typed."""
        if data and not self.has_ended:
            if not self.screen.is_alternate:
                self.journal.typed(data, echoed=not self.program.hides_typing)
            self.program.write(data.encode(errors="replace"))

    def resize(self, columns: int, rows: int) -> None:
        if (columns, rows) != (self.screen.columns, self.screen.lines):
            if (
                self.journal.at_prompt
                and not (self.has_ended or self.screen.is_alternate)
                and columns != self.screen.columns
            ):
                self.screen.unwrap_prompt(columns)
            self._guarded(lambda: self.screen.resize(rows, columns))
            self.program.resize(columns, rows)

    def screen_text(self) -> str:
        return "\n".join(text for _, text in whole_lines(self.screen.rows)).rstrip()

    def tail(self, count: int, most_characters: int = 1_000_000) -> list[str]:
        """The last lines of scrollback and screen. It stops early once it has that many characters."""
        earlier, whole = [], 0
        for line in reversed(() if self.screen.is_alternate else self.screen.scrollback.lines):
            if most_characters < 0 or (whole := whole + (not line.wrapped)) > count:
                break
            earlier.append(line)
            most_characters -= len(line.cells) + 1
        text = "\n".join(text for _, text in whole_lines([*reversed(earlier), *self.screen.rows]))
        return text.rstrip().split("\n")[-count:]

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

    def _restart(self) -> None:
        self.emulator.reset()
        self.screen.scrollback.clear()
        if self.state is State.RUNNING:
            self.journal.begin(self.journal.command)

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
