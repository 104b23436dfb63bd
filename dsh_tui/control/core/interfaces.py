"""What the control layer needs from the screen and from time."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from dsh_tui.document.entries import Entry


class Marked(NamedTuple):
    """A field's text, in which each chip is one character, with offsets into it."""

    text: str
    cursor: int
    selection: tuple[int, int] | None = None


class Field(Protocol):
    """A place where the person types."""

    @property
    def value(self) -> str:
        """The whole text, with every collapsed paste written out."""

    @property
    def is_empty(self) -> bool: ...

    @property
    def command_prefix(self) -> str:
        """The text if it is a single line, which may be the start of a slash command."""

    @property
    def before_caret(self) -> str:
        """On the caret's line."""

    @property
    def on_first_row(self) -> bool: ...

    @property
    def on_last_row(self) -> bool: ...

    @property
    def marked(self) -> Marked: ...

    def show_marked(self, marked: Marked) -> None: ...

    def replace_before_caret(self, count: int, text: str) -> None: ...

    def add_chip(self, chip: str) -> None:
        """Type a text that is then edited only as a whole."""

    def continue_line(self) -> bool:
        """Turn a backslash before the caret into a line break. False if there is none."""

    def set_value(self, text: str) -> None: ...

    def type(self, text: str) -> None: ...

    def paste(self, text: str) -> None: ...

    def put_in_front(self, text: str) -> None:
        """Add a paragraph before what is there."""


class FileEditor(Field, Protocol):
    """A field for a whole file."""

    def load(self, text: str) -> None: ...

    def move_rows(self, rows: int) -> None: ...


class OuterTerminal(Protocol):
    """The terminal, and what is around it."""

    def copy(self, text: str) -> None: ...

    async def lend(self, command: list[str]) -> int:
        """Step aside for a program, and return its exit code. Raises OSError."""


@dataclass(frozen=True, slots=True)
class Fields:
    """Those of one chat."""

    draft: Field
    answer: Field
    """On a card."""
    query: Field
    """A page's filter."""
    file: FileEditor


class Transcript(Protocol):
    """One chat's transcript, as the person reads it."""

    @property
    def walked(self) -> Entry | None:
        """The entry that they have walked to."""

    def stop_walking(self) -> None: ...

    def to_end(self) -> None: ...


class Timer(Protocol):
    def cancel(self) -> None: ...


class Clock:
    """The event loop's time. Tests pass one that they move by hand."""

    def now(self) -> float:
        return time.monotonic()

    def later(self, seconds: float, callback: Callable[[], None]) -> Timer:
        return asyncio.get_running_loop().call_later(seconds, callback)


class Alarm:
    """A timer that can be set again, which forgets the earlier time."""

    def __init__(self, clock: Clock, callback: Callable[[], None]) -> None:
        self._clock = clock
        self._callback = callback
        self._timer: Timer | None = None

    @property
    def is_set(self) -> bool:
        return self._timer is not None

    def set(self, seconds: float) -> None:
        self.cancel()
        self._timer = self._clock.later(seconds, self._ring)

    def cancel(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None

    def _ring(self) -> None:
        self._timer = None
        self._callback()
