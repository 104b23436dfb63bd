"""Where a home's background host is found."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from dsh_tui.config.paths import private_path
from dsh_tui.runtime.launch import dsh_home

PROTOCOL = 1


@dataclass(frozen=True, slots=True)
class Place:
    socket: Path
    """A host is there exactly when this answers. So no stale file or reused process id can pass for one."""
    record: Path
    """Its process id, address and token."""
    life_lock: Path
    start_lock: Path

    @classmethod
    def of(cls, environment: Mapping[str, str]) -> "Place":
        home = Path(os.path.realpath(dsh_home(environment).expanduser()))
        return cls(*(private_path(home, f"host.{name}") for name in ("socket", "json", "life", "start")))
