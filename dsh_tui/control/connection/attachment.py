"""Being on a DSH that this window does not own."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Protocol, TypeAlias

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


class BackgroundStatus(Protocol):
    """The ids of the background host's sessions."""

    @property
    def open(self) -> Sequence[str]: ...

    @property
    def running(self) -> Sequence[str]: ...

    @property
    def waiting(self) -> Sequence[str]: ...


AskBackground: TypeAlias = Callable[[], Awaitable[BackgroundStatus | None]]
"""None if there is no background host, or it is of no concern to this window."""


UseBackground: TypeAlias = Callable[[], AbstractAsyncContextManager[Api]]
"""A connection to the background host's DSH. It starts no host, and raises DshError."""
