"""A command that is waited for."""

from __future__ import annotations

import os
import select
import subprocess
import time
from typing import Callable

from dsh_tui.fleet.helper.base import Json, check_directory, to_the_end
from dsh_tui.fleet.helper.runner import STEP_SECONDS, end_group, exit_code, login_shell

MOST_OUTPUT = 100_000
_GRACE_SECONDS = 1
_DRAIN_SECONDS = 0.2
_REPORT_SECONDS = 0.2
_REPORTED_BYTES = 16_384
_GAP = "\n[… {} bytes left out …]\n"


class _Ends:
    """The start and the end of a stream, however long it gets."""

    def __init__(self) -> None:
        self._kept = bytearray()
        self._dropped = 0

    def add(self, data: bytes) -> None:
        self._kept += data
        # A character may take four bytes.
        if (excess := len(self._kept) - 8 * MOST_OUTPUT) > 0:
            del self._kept[4 * MOST_OUTPUT : 4 * MOST_OUTPUT + excess]
            self._dropped += excess

    def text(self, room: int) -> str:
        if len(text := self._kept.decode(errors="replace")) <= room:
            return text
        half = (room - len(_GAP) - 20) // 2
        return text[:half] + _GAP.format(self._dropped + len(text[half:-half].encode())) + text[-half:]


def run(workdir: str, command: str, setup: str, seconds: float, report: Callable[[str], None]) -> Json:
    """What it prints is reported as it comes, in case the connection is lost before its end."""
    check_directory(workdir)
    process = login_shell(workdir, command, setup, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    streams = {pipe.fileno(): _Ends() for pipe in (process.stdout, process.stderr) if pipe}
    unfinished = set(streams)
    fresh = bytearray()
    report_at = 0.0

    def gather(patience: float) -> None:
        for descriptor in select.select(unfinished, [], [], patience)[0]:
            streams[descriptor].add(data := os.read(descriptor, 1 << 16))
            fresh.extend(data)
            if len(fresh) > _REPORTED_BYTES:
                fresh[:-_REPORTED_BYTES] = "[…]".encode()
            if not data:
                unfinished.remove(descriptor)

    try:
        deadline = time.monotonic() + seconds
        while process.poll() is None and time.monotonic() < deadline:
            gather(STEP_SECONDS if unfinished else STEP_SECONDS / 25)
            if fresh and time.monotonic() > report_at:
                report(fresh.decode(errors="replace"))
                fresh.clear()
                report_at = time.monotonic() + _REPORT_SECONDS
    finally:
        if timed_out := process.poll() is None:
            with to_the_end():
                end_group(process, _GRACE_SECONDS)
    # What it has left in the background may hold the pipes for ever.
    deadline = time.monotonic() + _DRAIN_SECONDS
    while unfinished and time.monotonic() < deadline:
        gather(STEP_SECONDS)
    out, err = streams.values()
    stderr = err.text(max(MOST_OUTPUT // 2, MOST_OUTPUT - len(out.text(MOST_OUTPUT))))
    code = None if timed_out else exit_code(process)
    return {"stdout": out.text(MOST_OUTPUT - len(stderr)), "stderr": stderr, "exit_code": code}
