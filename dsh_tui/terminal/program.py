"""What runs behind a terminal, and how it is started with the shell's integration."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import NamedTuple, Protocol

from dsh_tui.config.files import Problem

SCRIPTS = Path(__file__).with_name("shells")
TERM = "xterm-256color"
# They describe the terminal that we run in, and would mislead a program in one of ours.
_OUTER_VARIABLES = (
    *("TMUX", "TMUX_PANE", "STY", "COLUMNS", "LINES", "COLORFGBG", "TERM_PROGRAM_VERSION", "TERM_SESSION_ID"),
    *("KITTY_WINDOW_ID", "ITERM_SESSION_ID", "WEZTERM_PANE", "VTE_VERSION", "WT_SESSION", "LC_TERMINAL"),
)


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

    def forget_history(self) -> None:
        """For one that would bring its scrollback back."""

    async def end(self, *, detach: bool = False) -> None:
        """One that can outlive the window does so on `detach`."""


class Listener(NamedTuple):
    on_data: Callable[[bytes], None]
    on_restart: Callable[[], None]
    """All of its output is about to come again."""
    on_end: Callable[[int | None], None]
    """With the exit code, negative for a signal, or None if that is not known."""
    on_ready: Callable[[bool, bool], None]
    """A host's program has started: whether with the integration, and whether it is kept."""
    on_lost: Callable[[Problem], None]
    """In place of the end, when the host cannot be reached."""


@dataclass(frozen=True, slots=True)
class Invocation:
    argv: list[str]
    variables: dict[str, str]
    """On top of the environment."""
    is_integrated: bool = False

    def through_env(self, *wrapper: str) -> list[str]:
        """Without tmux's variables, a tmux that the person starts in there is their own and not ours."""
        return [
            "env",
            "-u",
            "TMUX",
            "-u",
            "TMUX_PANE",
            *map("=".join, self.variables.items()),
            *wrapper,
            *self.argv,
        ]


def invocation(
    command: str,
    environment: Mapping[str, str],
    scripts: PurePath = SCRIPTS,
    *,
    login: bool = False,
    term: str = TERM,
) -> Invocation:
    """The person's shell, with that command or interactive. Their own start-up files are left alone."""
    shell = environment.get("SHELL") or "/bin/sh"
    ours = {"TERM": term, "COLORTERM": "truecolor", "TERM_PROGRAM": "dsh-tui"}
    argv = [shell, *(["-l"] if login else [])]
    if command:
        return Invocation([shell, "-c", command], ours)
    match Path(shell).name:
        case "bash":
            # A login shell would ignore the file.
            as_login = {"DSH_TUI_LOGIN": "1"} if login else {}
            return Invocation([shell, "--rcfile", str(scripts / "integration.bash")], ours | as_login, True)
        case "zsh":
            theirs = {"DSH_TUI_ZDOTDIR": environment["ZDOTDIR"]} if "ZDOTDIR" in environment else {}
            return Invocation(argv, ours | theirs | {"ZDOTDIR": str(scripts / "zsh")}, True)
        case "fish":
            script = {"DSH_TUI_FISH": str(scripts / "integration.fish")}
            return Invocation([*argv, "--init-command", "source $DSH_TUI_FISH"], ours | script, True)
    return Invocation(argv, ours)


def inherited(environment: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in environment.items() if name not in _OUTER_VARIABLES}
