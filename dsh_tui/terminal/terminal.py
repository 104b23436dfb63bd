"""One terminal: a program, its screen, and what is known of it."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from pathlib import Path

from dsh_tui.config.files import Problem
from dsh_tui.sanitize import clean
from dsh_tui.signals import Signal
from dsh_tui.terminal.journal import State
from dsh_tui.terminal.lines import whole_lines
from dsh_tui.terminal.program import TERM, Listener, Program

log = logging.getLogger(__name__)

_LINE_ENDERS = ("\r", "\n", "\x03", "\x04")
_USUAL_MODES = b"\x1b7\x1b[r\x1b8\x1b[m\x1b(B\x1b[?1;1000;1002;1003;1004;1006;2004l\x1b[?7;25h"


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
    host: str = ""
    """Without one, this machine."""
    session: str = ""
    """Whose agent has opened it."""
    argv: tuple[str, ...] = ()
    """On a host, what runs the command in place of the person's shell."""
    term: str = TERM
    only_attaches: bool = False
    """To a kept one on a host, and without a prompt, as nobody has asked for it just now."""


class Terminal:
    def __init__(
        self,
        id: str,
        recipe: Recipe,
        name: str,
        size: tuple[int, int],
        start: Callable[[Listener], Program],
        explain: Callable[[Problem], str],
    ) -> None:
        from dsh_tui.terminal.emulator import Emulator

        self.id = id
        self.recipe = recipe
        self.name = name
        self.label = ""
        """The person's name for it."""
        self.is_hidden = False
        """From the agent."""
        self.trusted_by: set[str] = set()
        """The sessions whose agent may type here without asking."""
        self.is_integrated = False
        self.is_hosted = False
        """It only shows one of the background host's."""
        self.has_rung = False
        self.has_failed = False
        """Both are about the time since it was last in view."""
        self.has_ended = False
        self.code: int | None = None
        self.fault = ""
        self.is_connecting = False
        self.lost: Problem | None = None
        """Why its host cannot be reached."""
        self.revision = 0
        self._before_typing: str | None = None
        """The line as it was when the person began to type on it."""
        self.changed = Signal[[]]()
        self.printed = Signal[[bytes]]()
        self._explain = explain
        self._news: asyncio.Future[None] | None = None
        self.emulator: Emulator = Emulator(*size, lambda reply: self.program.answer(reply.encode()))
        self.screen = self.emulator.screen
        self.journal = self.emulator.journal
        self.run(start)

    def run(self, start: Callable[[Listener], Program]) -> None:
        """A second time, it goes on below what the first program has printed."""
        if self.has_ended:
            if self.screen.is_alternate:
                self._feed(b"\x1b[?1049l")
            self._feed(_USUAL_MODES)
            if self.screen.cursor.x:
                self._feed(b"\r\n")
        self.has_ended = False
        self.code = None
        self.lost = None
        self.is_connecting = bool(self.recipe.host)
        self._before_typing = None
        if self.recipe.command:
            self.journal.begin(self.recipe.command)
        self.program: Program = start(
            Listener(self._feed, self._restart, self._ended, self._ready, self._lose)
        )

    @property
    def title(self) -> str:
        doing = self.recipe.persist or self.journal.command
        host = self.recipe.host
        if host and not self.label:
            return f"{host}: {doing}" if doing else host
        return self.label or doing or self.emulator.title or self.name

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
    def outlives_window(self) -> bool:
        return bool(self.recipe.persist) or self.is_hosted

    @property
    def is_half_typed(self) -> bool:
        before = self._before_typing
        line = self.screen.current_line(to_cursor=True)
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
            if not (self.screen.is_alternate or self.is_connecting):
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

    def clear_scrollback(self) -> None:
        self.screen.scrollback.clear()
        self.program.forget_history()
        self.announce()

    def screen_text(self) -> str:
        return "\n".join(text for _, text in whole_lines(self.screen.rows)).rstrip()

    def tail(self, count: int, most_characters: int = 1_000_000) -> list[str]:
        """The last lines of scrollback and screen. It stops early once it has that many characters."""
        earlier = []
        whole = 0
        for line in reversed(() if self.screen.is_alternate else self.screen.scrollback.lines):
            if not line.wrapped:
                whole += 1
            if most_characters < 0 or whole > count:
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
        news = self._news
        self._news = None
        self.revision = self.revision + 1
        if news is not None:
            news.set_result(None)
        self.changed.emit()

    def _feed(self, data: bytes) -> None:
        self._guarded(lambda: self.emulator.feed(data))
        self.printed.emit(data)
        self.announce()

    def _restart(self) -> None:
        self.emulator.reset()
        self.screen.scrollback.clear()
        self.printed.emit(b"\x1bc\x1b[3J")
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

    def _ready(self, is_integrated: bool, is_kept: bool) -> None:
        self.is_connecting = False
        self.is_integrated = is_integrated
        if not is_integrated and self.journal.at_prompt:
            self.journal.lose_track()
        self.recipe = self.recipe if is_kept else replace(self.recipe, persist="")
        self.announce()

    def _lose(self, problem: Problem) -> None:
        self.lost = problem
        self._ended(None)
        below = "\r\n" if self.screen.cursor.x else ""
        if self.screen.is_alternate:
            below = "\x1b[r\x1b[999H\r\n"
        text = clean(self._explain(problem)).replace("\n", "\r\n")
        self._feed(f"{below}\x1b[0;33m\x1b(B{text}\x1b[m\r\n".encode())

    def _ended(self, code: int | None) -> None:
        self.has_ended = True
        self.is_connecting = False
        self.code = code
        self.journal.finish(code, "" if self.screen.is_alternate else self.screen.current_line())
        self.announce()
