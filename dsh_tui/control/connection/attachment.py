"""Being on a DSH that this window does not own."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import TypeAlias

from dsh_tui.runtime.api import Api


@dataclass(frozen=True, slots=True)
class Attachment:
    """The window is on a DSH that goes on without it."""

    name: str
    machine: str = ""
    """Empty if DSH has this machine's files."""
    over_ssh: bool = False
    is_foreign: bool = False
    """It has no plugin of ours."""
    permission: str = ""
    """For the sessions that this window starts there."""


@dataclass(frozen=True, slots=True)
class BackgroundStatus:
    """The ids of the background hosts' sessions."""

    open: Sequence[str]
    running: Sequence[str]
    waiting: Sequence[str]


AskBackground: TypeAlias = Callable[[], Awaitable[BackgroundStatus | None]]
"""None if there is no background host, or it is of no concern to this window."""


UseBackground: TypeAlias = Callable[[str], AbstractAsyncContextManager[Api]]
"""A connection to the DSH of the host that has a session. It starts no host, and raises DshError."""
