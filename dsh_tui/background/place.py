"""Where a home's background host is found."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from dsh_tui.config.paths import private_path
from dsh_tui.runtime.launch import dsh_home

PROTOCOL = 1
HOME_HOST = "host"
DETACHED = "detached-"
"""It starts the name of a host that has taken over a window's DSH, and ends when that has no more work."""
SESSION_VARIABLE = "DSH_TUI_ATTACH_SESSION"
"""For `host connect`. An earlier release at the other end would refuse a flag."""


@dataclass(frozen=True, slots=True)
class Place:
    socket: Path
    """A host is there exactly when this answers. So no stale file or reused process id can pass for one."""
    record: Path
    """Its process id, address and token."""
    life_lock: Path
    start_lock: Path

    @classmethod
    def of(cls, environment: Mapping[str, str], name: str = HOME_HOST) -> "Place":
        home = Path(os.path.realpath(dsh_home(environment).expanduser()))
        return cls(*(private_path(home, f"{name}.{part}") for part in ("socket", "json", "life", "start")))


def detached_names(environment: Mapping[str, str]) -> list[str]:
    """Of the hosts that may have a window's DSH."""
    pattern = Place.of(environment, f"{DETACHED}*").socket
    return sorted(path.name.split(".")[1] for path in pattern.parent.glob(pattern.name))


def has_any_host(environment: Mapping[str, str]) -> bool:
    """It may be wrong about one that was killed."""
    return os.path.lexists(Place.of(environment).socket) or bool(detached_names(environment))
