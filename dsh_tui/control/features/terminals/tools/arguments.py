"""What the terminal tools take. The model reads these docstrings."""

from typing import Annotated

from msgspec import Meta

from dsh_tui.terminal.keys import VALID_KEYS
from dsh_tui.tools.toolbox import Arguments

_Sid = Annotated[str, Meta(description="A terminal's id, such as t1.")]
_Command = Annotated[str, Meta(max_length=100_000, description="A command line for the user's shell.")]
_Directory = Annotated[str, Meta(max_length=4096, description="By default, the session's directory.")]
_Book = Annotated[
    str, Meta(max_length=200, description="To run on a host from tty_books, in its home by default.")
]
_Lines = Annotated[int, Meta(ge=1, description="How many of the last lines to return.")]
_Seconds = Annotated[float, Meta(ge=0, description="How long to wait, at most 600.")]


class List(Arguments, frozen=True):
    """List the terminal tabs: id, target, directory, owner, state and last exit code."""


class Open(Arguments, frozen=True):
    """Open a terminal tab that the user can see, with a shell or running one command, and return its id."""

    cwd: _Directory = ""
    command: _Command = ""
    persist_name: Annotated[str, Meta(description="Keep it under this name when dsh-tui quits.")] = ""
    book: _Book = ""


class Run(Arguments, frozen=True):
    """Run a command in a new terminal tab, return the end of its output and its exit code, and close the
    tab. After the timeout it keeps running."""

    command: _Command
    cwd: _Directory = ""
    timeout_sec: _Seconds = 120
    keep: Annotated[bool, Meta(description="Leave the tab open afterwards.")] = False
    lines: _Lines = 60
    book: _Book = ""


class Send(Arguments, frozen=True):
    """Type into a terminal: first `data` as it is, then the named `keys`. Add the key Enter to run a line."""

    sid: _Sid
    data: Annotated[str, Meta(max_length=100_000)] = ""
    keys: Annotated[tuple[str, ...], Meta(max_length=1000, description=f"{VALID_KEYS}.")] = ()


class Capture(Arguments, frozen=True):
    """Read the last lines of a terminal, scrollback included, as plain text."""

    sid: _Sid
    lines: _Lines = 60
    last: Annotated[bool, Meta(description="Only the newest finished command, with its exit code.")] = False


class Screen(Arguments, frozen=True):
    """Read a terminal's visible screen, as for a full-screen program."""

    sid: _Sid


class Expect(Arguments, frozen=True):
    """Wait until a terminal's unread or new output matches, or its command ends. The echo of what was typed
    never matches. A match marks the output up to its end as read. In a full-screen program, it matches
    the screen."""

    sid: _Sid
    pattern: Annotated[str, Meta(min_length=1, max_length=1000, description="A Python regular expression.")]
    timeout_sec: _Seconds = 30


class Close(Arguments, frozen=True):
    """Close a terminal tab that the agent opened, which ends what runs in it."""

    sid: _Sid


class Stats(Arguments, frozen=True):
    """CPU, memory, disk, network, GPUs and top processes of the machine that a terminal is on."""

    sid: _Sid
