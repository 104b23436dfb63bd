"""Starting a control client of the private tmux on this machine."""

import contextlib
import socket
import subprocess
from collections.abc import Mapping
from pathlib import Path

from dsh_tui.programs import python
from dsh_tui.terminal.channel import reaped
from dsh_tui.terminal.program import Invocation, Listener, inherited
from dsh_tui.terminal.tmux import TmuxProgram, creating

_OUTLAST = Path(__file__).with_name("outlast.py")
_ENDS_WITH_US = '(read -r _ <&2 || kill -KILL $$) >/dev/null & exec "$@" 2>/dev/null'
"""A client with output still to deliver would outlive a killed window, and keep its session attached."""
_UNDER_WAY = 16_384
"""All of it has to be drawn before a Ctrl+C shows."""


def kept_program(
    tmux: list[str],
    name: str,
    run: Invocation | None,
    directory: Path,
    environment: Mapping[str, str],
    size: tuple[int, int],
    listener: Listener,
) -> TmuxProgram:
    """Without `run`, it attaches to the session of that name. Raises OSError."""
    arguments = ["attach-session", "-t", f"={name}"]
    if run is not None:
        arguments = creating(name, run.through_env(*python("-I", "-S", str(_OUTLAST))), size)
    ours, theirs = socket.socketpair()
    lifeline, held = socket.socketpair()
    with ours, theirs, lifeline:
        theirs.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _UNDER_WAY)
        client = subprocess.Popen(
            ["/bin/sh", "-c", _ENDS_WITH_US, "sh", *tmux, "-u", "-C", *arguments],
            cwd=directory,
            env=inherited(environment),
            stdin=theirs.fileno(),
            stdout=theirs.fileno(),
            stderr=lifeline.fileno(),
            start_new_session=True,
        )

        def wait() -> int:
            with held:
                code = client.wait()
                with contextlib.suppress(OSError):
                    held.send(b"\n")
                return code

        return TmuxProgram(ours.detach(), reaped(wait), size, listener, attaches=run is None)
