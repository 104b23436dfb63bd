"""A program that runs another in a tmux pane, and ends like it once tmux has read all that it printed.
tmux closes a pane as soon as its process exits, and loses what it had not got round to.

    python outlast.py COMMAND…
"""

import contextlib
import os
import select
import signal
import subprocess
import sys
import termios
import tty

_PATIENCE_SECONDS = 30


def _wait_for_tmux() -> None:
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    os.tcsetpgrp(0, os.getpgrp())
    tty.setraw(0)
    # It answers a query only after everything before it.
    os.write(1, b"\x1b[5n")
    heard = b""
    while b"\x1b[0n" not in heard and select.select([0], [], [], _PATIENCE_SECONDS)[0]:
        heard = heard[-3:] + (os.read(0, 4096) or b"\x1b[0n")


if __name__ == "__main__":
    for number in (signal.SIGINT, signal.SIGQUIT):
        signal.signal(number, lambda *_: None)
    try:
        code = subprocess.call(sys.argv[1:])
    except OSError as error:
        print(error)
        code = 127
    with contextlib.suppress(OSError, termios.error):
        _wait_for_tmux()
    if code < 0:
        with contextlib.suppress(OSError):
            signal.signal(-code, signal.SIG_DFL)
        os.kill(os.getpid(), -code)
    sys.exit(code)
