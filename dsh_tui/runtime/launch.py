"""Spawning DSH. It imports little, so that DSH can boot while the rest of the program loads."""

import socket
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from deepseek_harness_runtime import bundled_runtime_path

from dsh_tui.runtime.errors import StartFailed

TESTED_VERSION = "0.2.1-rc.2"
OVERLAY = Path(__file__).with_name("overlay.yml")


@dataclass(frozen=True, slots=True)
class Spawned:
    process: subprocess.Popen[bytes]
    bridge: socket.socket


@dataclass(frozen=True, slots=True)
class Launcher:
    environment: Mapping[str, str]
    cwd: Path
    binary: Path | None = None
    """Another build than the bundled one."""

    def spawn(self) -> Spawned:
        environment = dict(self.environment)
        if not environment.get("DSH_HOME", "").strip():
            environment["DSH_HOME"] = str(Path(environment.get("HOME") or Path.home()) / ".dsh")
        ours, theirs = socket.socketpair()
        environment["DSH_TUI_BRIDGE_FD"] = str(theirs.fileno())
        try:
            binary = self.binary or bundled_runtime_path()
            process = subprocess.Popen(
                [binary, "--profile", "web", "--patch", OVERLAY, "--no-open", "--port", "0"],
                cwd=self.cwd,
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
