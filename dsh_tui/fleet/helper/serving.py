"""Answering calls, a line of JSON each. Each runs in a fork, so none can hold up or bring down another."""

from __future__ import annotations

import contextlib
import json
import os
import select
import signal
import socket
import sys
import threading
from pathlib import Path
from typing import Callable, NoReturn

from dsh_tui.fleet.helper import jobs, logs, patching, reading, running, status
from dsh_tui.fleet.helper.base import Cancelled, Failure, Json

BUSY_SILENCE = 90
IDLE_SILENCE = 900
"""After so many seconds without a line, the connection counts as lost. sshd may take hours to notice."""

_OFFERED: list[Callable[..., object]] = [reading.read, reading.grep, reading.ls, running.run, status.status]
_OFFERED += [jobs.check_launch, jobs.launch, jobs.look, jobs.find, jobs.stop, jobs.wait]
_OFFERED += [jobs.look_at_all, logs.log_piece]
_OFFERED += [patching.patch, patching.rollback]
CALLS = {call.__name__: call for call in _OFFERED}
_PATHS = ("path", "workdir", "log_path")
_PIECE = b'{"piece"'


def _answer(request: Json, line: socket.socket) -> Json:
    arguments = {
        name: str(Path(value).expanduser()) if name in _PATHS and value.startswith("~") else value
        for name, value in request["arguments"].items()
    }
    if request["call"] == "run":
        arguments["report"] = lambda text: line.sendall(_line({"piece": text, "id": request["id"]}))
    try:
        return {"value": CALLS[request["call"]](**arguments)}
    except Failure as error:
        return {"error": str(error)}
    except OSError as error:
        return {"error": f"{error.filename}: {error.strerror}" if error.filename else str(error)}
    except Exception as error:
        return {"error": f"The helper failed: {type(error).__name__}: {error}"}


def _work(request: Json, line: socket.socket) -> NoReturn:
    def cancel(*_: object) -> None:
        raise Cancelled

    def listen(main: int) -> None:
        with contextlib.suppress(OSError):
            line.recv(1)
        signal.pthread_kill(main, signal.SIGTERM)

    try:
        nowhere = os.open(os.devnull, os.O_RDWR)
        for descriptor in (0, 1, 2):
            os.dup2(nowhere, descriptor)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        signal.signal(signal.SIGTERM, cancel)
        threading.Thread(target=listen, args=(threading.get_ident(),), daemon=True).start()
        line.sendall(_line({"id": request["id"], **_answer(request, line)}))
    finally:
        os._exit(0)


def _line(answer: Json) -> bytes:
    """A file name's stray bytes become question marks."""
    return json.dumps(answer, ensure_ascii=False).encode(errors="replace") + b"\n"


def serve() -> None:
    """Closing a fork's socket cancels its call, and so does our own end."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    calls: dict[socket.socket, tuple[int, bytearray]] = {}
    unread = bytearray()
    while ready := select.select(
        [0, *(one.fileno() for one in calls)], [], [], BUSY_SILENCE if calls else IDLE_SILENCE
    )[0]:
        for line in [one for one in calls if one.fileno() in ready]:
            if not _pass_on(line, *calls[line]):
                del calls[line]
                line.close()
        if 0 in ready:
            if not (data := os.read(0, 1 << 18)):
                return
            unread += data
            if b"\n" in data:
                *lines, unread = unread.split(b"\n")
                for request in map(json.loads, filter(None, lines)):
                    _take(request, calls)


def _pass_on(line: socket.socket, key: int, unsent: bytearray) -> bool:
    """The whole lines that a fork has written. False once its call is over."""
    unsent += (data := line.recv(1 << 18))
    lines = [] if data else [_line({"id": key, "error": "The helper was killed."})]
    if b"\n" in data:
        *whole, unsent[:] = unsent.split(b"\n")
        lines = [bytes(one) + b"\n" for one in whole]
    sys.stdout.buffer.write(b"".join(lines))
    sys.stdout.buffer.flush()
    return all(one.startswith(_PIECE) for one in lines)


def _take(request: Json, calls: dict[socket.socket, tuple[int, bytearray]]) -> None:
    if "call" not in request:
        for line in [one for one, (key, _) in calls.items() if key == request["id"]]:
            del calls[line]
            line.close()
        return
    ours, theirs = socket.socketpair()
    calls[ours] = request["id"], bytearray()
    if os.fork() == 0:
        for line in calls:
            line.close()
        _work(request, theirs)
    theirs.close()
