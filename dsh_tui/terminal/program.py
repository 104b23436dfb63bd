"""What runs behind a terminal, and how it is started with the shell's integration."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

_SCRIPTS = Path(__file__).with_name("shells")
# They describe the terminal that we run in, and would mislead a program in one of ours.
_OUTER_VARIABLES = (
    *("TMUX", "TMUX_PANE", "STY", "COLUMNS", "LINES", "COLORFGBG", "TERM_PROGRAM_VERSION", "TERM_SESSION_ID"),
    *("KITTY_WINDOW_ID", "ITERM_SESSION_ID", "WEZTERM_PANE", "VTE_VERSION", "WT_SESSION", "LC_TERMINAL"),
)
_OURS = {"TERM": "xterm-256color", "COLORTERM": "truecolor", "TERM_PROGRAM": "dsh-tui"}


class Program(Protocol):
    @property
    def has_job_in_front(self) -> bool:
        """Something other than its first process has the terminal."""

    @property
    def hides_typing(self) -> bool:
        """As for a password. A line editor also turns the echo off, but then makes its own."""

    async def connected(self) -> None: ...

    def write(self, data: bytes) -> None: ...

    def answer(self, data: bytes) -> None:
        """The emulator's reply to a query."""

    def resize(self, columns: int, rows: int) -> None: ...

    def remember(self, name: str, value: str) -> None:
        """For one that outlives the window."""

    async def end(self, *, detach: bool = False) -> None:
        """One that can outlive the window does so on `detach`."""


@dataclass(frozen=True, slots=True)
class Listener:
    on_data: Callable[[bytes], None]
    on_restart: Callable[[], None]
    """All of its output is about to come again."""
    on_end: Callable[[int | None], None]
    """With the exit code, negative for a signal, or None if that is not known."""


@dataclass(frozen=True, slots=True)
class Invocation:
    argv: list[str]
    variables: dict[str, str]
    """On top of the environment."""
    is_integrated: bool = False


def invocation(command: str, environment: Mapping[str, str]) -> Invocation:
    """The person's shell, with that command or interactive. Their own start-up files are left alone."""
    shell = environment.get("SHELL") or "/bin/sh"
    if command:
        return Invocation([shell, "-c", command], _OURS)
    match Path(shell).name:
        case "bash":
            return Invocation([shell, "--rcfile", str(_SCRIPTS / "integration.bash")], _OURS, True)
        case "zsh":
            theirs = {"DSH_TUI_ZDOTDIR": environment["ZDOTDIR"]} if "ZDOTDIR" in environment else {}
            return Invocation([shell], _OURS | theirs | {"ZDOTDIR": str(_SCRIPTS / "zsh")}, True)
        case "fish":
            script = {"DSH_TUI_FISH": str(_SCRIPTS / "integration.fish")}
            return Invocation([shell, "--init-command", "source $DSH_TUI_FISH"], _OURS | script, True)
    return Invocation([shell], _OURS)


def inherited(environment: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in environment.items() if name not in _OUTER_VARIABLES}
