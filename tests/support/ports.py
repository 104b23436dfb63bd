"""Ports that stay free until the test that asked for one uses it."""

import contextlib
import itertools
import os
import random
import socket

# The kernel may give a port of its own range to any socket meanwhile, so these lie below that range,
# and below those of worktrees. Each worker has its own.
_PER_WORKER = 500
_WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
_OWN = range(10_000 + _WORKER * _PER_WORKER, 10_000 + (_WORKER + 1) * _PER_WORKER)
# Shuffled, as a second run may go on beside this one.
_CANDIDATES = itertools.cycle(random.Random().sample(_OWN, _PER_WORKER))


def free_port():
    for port in itertools.islice(_CANDIDATES, _PER_WORKER):
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise OSError(f"No port is free in {_OWN}")
