"""The private tmux server that keeps terminals between runs."""

import contextlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from dsh_tui.config.paths import make_private, private_path
from dsh_tui.programs import find_program, output_of

_LIST_SECONDS = 5.0
_LOCK_SECONDS = 15.0
_REMEMBERED = ("owner", "hidden", "label", "command", "project")
_FORMAT = " ".join(
    [
        "#{session_name} #{session_attached}",
        *(f"#{{@{name}}}" for name in _REMEMBERED),
        "#{pane_current_path}",
    ]
)


@dataclass(frozen=True, slots=True)
class KeptSession:
    name: str
    is_attached: bool
    directory: str
    remembered: Mapping[str, str]


class TmuxServer:
    def __init__(self, state: Path, environment: Mapping[str, str]) -> None:
        self._environment = environment
        self.socket = private_path(state, "tmux")

    def command(self) -> list[str] | None:
        """None without tmux. Raises OSError unless the socket's folder is ours alone."""
        if (tmux := find_program("tmux", self._environment)) is None:
            return None
        make_private(self.socket.parent)
        return [tmux, "-S", str(self.socket), "-f", os.devnull]

    def lock(self) -> contextlib.AbstractAsyncContextManager[object]:
        """Among all windows. Raises OSError."""
        from filelock import AsyncFileLock

        if self.command() is None:
            return contextlib.nullcontext()
        return AsyncFileLock(self.socket.with_suffix(".windows"), timeout=_LOCK_SECONDS)

    async def sessions(self) -> list[KeptSession]:
        if not self.socket.exists() or (tmux := self.command()) is None:
            return []
        listed = await output_of(
            [*tmux, "-u", "list-sessions", "-F", _FORMAT], _LIST_SECONDS, environment=self._environment
        )
        found = []
        for line in (listed or b"").decode(errors="replace").splitlines():
            try:
                name, attached, *values, directory = line.split(" ", len(_REMEMBERED) + 2)
                texts = [bytes.fromhex(value[1:]).decode() for value in values]
                found.append(
                    KeptSession(name, attached != "0", directory, dict(zip(_REMEMBERED, texts, strict=True)))
                )
            except ValueError:
                # Not one of ours.
                continue
        return found
