"""What the terminal tools take. The model reads these docstrings."""

from typing import Annotated

from msgspec import Meta

from dsh_tui.tools.toolbox import Arguments

_Command = Annotated[str, Meta(max_length=100_000)]
_Directory = Annotated[str, Meta(max_length=4096)]
_Book = Annotated[str, Meta(max_length=200, description="A host from tty_books.")]
_Lines = Annotated[int, Meta(ge=1)]
_Seconds = Annotated[float, Meta(ge=0, description="At most 600.")]


class List(Arguments, frozen=True):
    """List the terminals."""


class Open(Arguments, frozen=True):
    """Open a terminal, with a shell or one command. Returns its sid."""

    cwd: _Directory = ""
    command: _Command = ""
    persist_name: Annotated[str, Meta(description="Keeps it after dsh-tui quits.")] = ""
    book: _Book = ""


class Run(Arguments, frozen=True):
    """Run a command in a new terminal. Returns its last lines and exit code. A timeout does not stop it."""

    command: _Command
    cwd: _Directory = ""
    timeout_sec: _Seconds = 120
    keep: Annotated[bool, Meta(description="Leave it open.")] = False
    lines: _Lines = 60
    book: _Book = ""


class Send(Arguments, frozen=True):
    """Type `data`, then `keys`, into a terminal. The key Enter runs a line."""

    sid: str
    data: Annotated[str, Meta(max_length=100_000)] = ""
    keys: Annotated[
        tuple[str, ...], Meta(max_length=1000, description="Such as Enter, Esc, Up, F1, C-c, M-x, S-Tab.")
    ] = ()


class Capture(Arguments, frozen=True):
    """Read a terminal's last lines."""

    sid: str
    lines: _Lines = 60
    last: Annotated[bool, Meta(description="Only the last command and its exit code.")] = False
    skip: Annotated[int, Meta(ge=0, description="Lines to leave out at the end, for an earlier part.")] = 0


class Screen(Arguments, frozen=True):
    """Read a terminal's visible screen."""

    sid: str


class Expect(Arguments, frozen=True):
    """Wait until a terminal's unread output or screen matches, or its command ends. Echo never matches."""

    sid: str
    pattern: Annotated[str, Meta(min_length=1, max_length=1000, description="Python regex.")]
    timeout_sec: _Seconds = 30


class Close(Arguments, frozen=True):
    """Close a terminal that you opened, ending what runs in it."""

    sid: str


class Stats(Arguments, frozen=True):
    """CPU, memory, disk, network, GPUs and top processes of the machine that a terminal is on."""

    sid: str
