"""A DSH that is started when a window ends, for the next one. It has never had a session.

A small process keeps it, and hands its socket and its output to a window that would have started the very
same. DSH ends by itself once nobody has that socket."""

import contextlib
import hashlib
import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dsh_tui import __version__
from dsh_tui.config.paths import make_private, private_path
from dsh_tui.runtime.launch import OVERLAY, Adopted, Launcher, Spawned, dsh_home

_ANSWER_SECONDS = 1.0
# They differ from one terminal to the next, and DSH only passes them on.
_OF_THE_TERMINAL = (
    *("_", "PWD", "OLDPWD", "SHLVL", "COLUMNS", "LINES", "GPG_TTY", "STY", "WINDOW", "WINDOWID", "TMUX_PANE"),
    *("SSH_TTY", "SSH_CLIENT", "SSH_CONNECTION", "SSH_AUTH_SOCK", "XDG_SESSION_ID", "TERM_SESSION_ID"),
    *("ITERM_SESSION_ID", "KITTY_WINDOW_ID", "WEZTERM_PANE", "WT_SESSION", "ZELLIJ_PANE_ID"),
    *("GNOME_TERMINAL_SCREEN", "KONSOLE_DBUS_SESSION", "SHELL_SESSION_ID", "STARSHIP_SESSION_KEY"),
)


@dataclass(frozen=True, slots=True)
class Warm:
    pid: int
    directory: str
    until: float


def _socket_of(environment: Mapping[str, str]) -> Path:
    return private_path(Path(os.path.realpath(dsh_home(environment).expanduser())), "warm.socket")


def fingerprint(launcher: Launcher) -> str:
    """Of all that DSH takes in when it starts."""
    home = launcher.cwd / dsh_home(launcher.environment).expanduser()
    files = [launcher.cwd / ".env", home / ".env", home / ".credentials.yaml", home / "cordis.patch.yml"]
    files += [home / "profiles/web" / name for name in ("cordis.patch.yml", "package.json")]
    files += [OVERLAY, *sorted(OVERLAY.parent.glob("plugin/*"))]
    stamps: list[object] = []
    for path in files:
        with contextlib.suppress(OSError):
            stamps.append((str(path), path.stat().st_mtime_ns))
    os.umask(umask := os.umask(0o077))
    variables = sorted(one for one in launcher.environment.items() if one[0] not in _OF_THE_TERMINAL)
    facts = (__version__, launcher.cwd, launcher.cwd.stat().st_ino, variables, stamps, umask, os.getgroups())
    return hashlib.sha256(ascii(facts).encode()).hexdigest()


def _ask(environment: Mapping[str, str], request: str) -> tuple[Any, list[int]]:
    """None, if no runtime is kept."""
    path = _socket_of(environment)
    with contextlib.suppress(OSError, ValueError), socket.socket(socket.AF_UNIX) as line:
        line.settimeout(_ANSWER_SECONDS)
        make_private(path.parent)
        line.connect(str(path))
        line.sendall(request.encode())
        answer, descriptors, _, _ = socket.recv_fds(line, 1 << 16, 2)
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
        return json.loads(answer), descriptors
    return None, []


def status(environment: Mapping[str, str]) -> Warm | None:
    return Warm(**about) if (about := _ask(environment, "status")[0]) else None


def stop(environment: Mapping[str, str]) -> None:
    _ask(environment, "stop")


def take(launcher: Launcher) -> Spawned | None:
    if launcher.binary or launcher.scratch or not _socket_of(launcher.environment).exists():
        return None
    about, descriptors = _ask(launcher.environment, fingerprint(launcher))
    if not descriptors:
        return None
    bridge, output = descriptors
    variables = {name: launcher.environment.get(name) for name in _OF_THE_TERMINAL}
    return Spawned(Adopted(about["pid"], os.fdopen(output, "rb")), socket.socket(fileno=bridge), variables)


def leave(launcher: Launcher, minutes: float) -> None:
    """In place of any that is kept. The next window does without if this fails."""
    from dsh_tui.programs import python

    if launcher.binary or launcher.scratch:
        return
    null = subprocess.DEVNULL
    with contextlib.suppress(OSError):
        command = python("-m", __name__, str(launcher.cwd), str(minutes * 60), fingerprint(launcher))
        # Through a shell that exits, so that it is nobody's child.
        subprocess.run(
            ["/bin/sh", "-c", '"$@" &', "sh", *command],
            env=launcher.environment,
            cwd="/",
            stdin=null,
            stdout=null,
            stderr=null,
            start_new_session=True,
        )


def _requests(server: socket.socket, until: float) -> Iterator[tuple[socket.socket, str]]:
    while (left := until - time.time()) > 0:
        # A short wait, as the clock that it goes by stands still while the machine sleeps.
        server.settimeout(min(left, 60))
        with contextlib.suppress(OSError), server.accept()[0] as line:
            line.settimeout(_ANSWER_SECONDS)
            yield line, line.recv(100).decode(errors="replace")


def _keep(directory: str, seconds: float, wanted: str) -> None:
    stop(os.environ)
    make_private((path := _socket_of(os.environ)).parent)
    path.unlink(missing_ok=True)
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(path))
        server.listen()
        spawned = Launcher(dict(os.environ), Path(directory)).spawn()
        assert spawned.process.stdout is not None
        until = time.time() + seconds
        about = json.dumps({"pid": spawned.process.pid, "directory": directory, "until": until}).encode()
        for line, request in _requests(server, until):
            if spawned.process.poll() is not None:
                return
            if request == "stop":
                break
            if request == wanted:
                socket.send_fds(line, [about], [spawned.bridge.fileno(), spawned.process.stdout.fileno()])
                return
            line.sendall(about)
        spawned.process.terminate()


if __name__ == "__main__":
    _keep(sys.argv[1], float(sys.argv[2]), sys.argv[3])
