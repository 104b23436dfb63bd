"""Spawning DSH. It imports little, so that DSH can boot while the rest of the program loads."""

import contextlib
import os
import signal
import socket
import subprocess
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Protocol

from deepseek_harness_runtime import bundled_runtime_path

from dsh_tui.runtime.errors import StartFailed

TESTED_VERSION = "0.2.1-rc.2"
OVERLAY = Path(__file__).with_name("overlay.yml")
NO_SESSION_OVERLAY = OVERLAY.with_name("overlay-no-session.yml")
BACKGROUND_OVERLAY = OVERLAY.with_name("overlay-background.yml")
_SMALL_NURSERY = "--max-semi-space-size=4"
"""V8 would let its space for new objects grow to 150 MB, for no gain in speed."""


def dsh_home(environment: Mapping[str, str]) -> Path:
    return Path(
        environment.get("DSH_HOME", "").strip() or Path(environment.get("HOME") or Path.home(), ".dsh")
    )


class Child(Protocol):
    """What we use of a `Popen`."""

    @property
    def pid(self) -> int: ...

    @property
    def stdout(self) -> IO[bytes] | None: ...

    def poll(self) -> int | None: ...

    def terminate(self) -> None: ...

    def wait(self) -> object: ...


@dataclass(frozen=True, slots=True)
class Spawned:
    process: Child
    bridge: socket.socket
    variables: Mapping[str, str | None] = field(default_factory=dict)
    """For one that was started beforehand: what has to change in its environment."""
    address: tuple[str, str] | None = None
    """The URL and the token of one that has served a window already."""


class Adopted:
    """It is no child of ours, so its exit status is not known."""

    def __init__(self, pid: int, stdout: IO[bytes]) -> None:
        self.pid = pid
        self.stdout = stdout
        self._has_ended = False

    def poll(self) -> int | None:
        import psutil

        try:
            self._has_ended |= psutil.Process(self.pid).status() == psutil.STATUS_ZOMBIE
        except psutil.Error:
            self._has_ended = True
        return 0 if self._has_ended else None

    def terminate(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.kill(self.pid, signal.SIGTERM)

    def wait(self) -> None:
        while self.poll() is None:
            time.sleep(0.01)


@dataclass(frozen=True, slots=True)
class Launcher:
    environment: Mapping[str, str]
    cwd: Path
    binary: Path | None = None
    """Another build than the bundled one."""
    scratch: Path | None = None
    """A folder to keep sessions in, instead of DSH's home. It is deleted when DSH ends."""
    overlays: tuple[Path, ...] = ()
    shares_dotenv: bool = False
    """The `.env` in `cwd` is for the sessions of every directory."""

    def spawn(self) -> Spawned:
        home = self.cwd / dsh_home(self.environment).expanduser()
        environment = {**self.environment, "DSH_HOME": str(home)}
        environment["DSH_TUI_DIRECTORY"] = str(self.cwd)
        environment["DSH_TUI_SHARED_DOTENV"] = str(self.cwd) if self.shares_dotenv else ""
        # The plugin takes it out again, so that it does not reach the agent's commands.
        environment["NODE_OPTIONS"] = f"{_SMALL_NURSERY} {environment.get('NODE_OPTIONS', '')}"
        ours, theirs = socket.socketpair()
        environment["DSH_TUI_BRIDGE_FD"] = str(theirs.fileno())
        environment["DSH_TUI_SCRATCH"] = str(self.scratch or "")
        overlays = (OVERLAY, *([NO_SESSION_OVERLAY] if self.scratch else []), *self.overlays)
        patches = [part for overlay in overlays for part in ("--patch", str(overlay))]
        try:
            binary = self.binary or bundled_runtime_path()
            process = subprocess.Popen(
                [binary, "--profile", "web", *patches, "--no-open", "--port", "0"],
                # DSH reads the `.env` of the directory that it starts in, and refuses many. The plugin
                # reads it instead, and then changes to `self.cwd`.
                cwd=OVERLAY.parent,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=[theirs.fileno()],
                # Its own session keeps DSH and its commands away from our terminal.
                start_new_session=True,
            )
        except OSError as error:
            ours.close()
            raise StartFailed(str(error)) from error
        finally:
            theirs.close()
        return Spawned(process, ours)
