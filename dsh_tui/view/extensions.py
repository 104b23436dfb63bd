"""The places around one chat where a feature can add to the screen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from rich.style import Style

from dsh_tui.terminal.terminal import Terminal
from dsh_tui.view.kit.text.rows import Row


class Badge(NamedTuple):
    """A few words in the header."""

    text: str
    style: Style
    action_id: str = ""
    """What a click on it runs."""


class SidePanel(Protocol):
    """It stands beside the transcript. Of several that want to, the first does."""

    is_on_the_left: bool
    shows_todos: bool
    """And the goal, so that no rows above the composer have to."""

    @property
    def ages_in(self) -> float | None:
        """The seconds until what it shows is out of date by itself."""

    def place(self, width: int) -> int:
        """How many of the chat's columns it takes now. Zero hides it."""

    def rows(self, width: int, height: int) -> list[Row]: ...

    def wheel(self, rows: int) -> None: ...

    def report(self) -> None:
        """After a frame."""


class TerminalRow(Protocol):
    """It stands under a terminal."""

    def fits(self, height: int) -> bool: ...

    def row(self, terminal: Terminal, width: int) -> Row: ...

    def report(self, under: Terminal | None) -> None:
        """After a frame: which terminal it was drawn under, if any."""


@dataclass(frozen=True, slots=True)
class Extensions:
    badges: list[Callable[[], Sequence[Badge]]] = field(default_factory=list)
    panels: list[Callable[[], Sequence[Row]]] = field(default_factory=list)
    """Rows between the transcript and the composer."""
    welcome: list[Callable[[int], list[Row]]] = field(default_factory=list)
    """Rows under the welcome, for a width."""
    footer: list[Callable[[], str]] = field(default_factory=list)
    """Text for its right end."""
    side_panels: list[SidePanel] = field(default_factory=list)
    terminal_rows: list[TerminalRow] = field(default_factory=list)
