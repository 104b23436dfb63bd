"""`dsh-tui host`: starting, asking after and stopping the background host."""

import asyncio
import contextlib
import math
import os
import select
import socket
import time
from dataclasses import asdict

from dsh_tui.background import warm
from dsh_tui.background.client import About, Background
from dsh_tui.background.place import SESSION_VARIABLE
from dsh_tui.cli.arguments import UsageError, program
from dsh_tui.cli.scripts import Script
from dsh_tui.config.paths import home_relative
from dsh_tui.exits import EXIT_USAGE, Exit


def main(script: Script) -> Exit:
    return script.carry_out(_run(script))


async def _run(script: Script) -> Exit:
    given = script.given
    words = script.words
    binary = vars(given).get("dsh_bin")
    background = Background(script.environment, program(binary, words) if binary else None)
    if given.verb == "connect":
        if (session_id := script.environment.get(SESSION_VARIABLE)) is not None:
            background = await background.holding(session_id)
        if (line := background.dial() if given.running else await background.start()) is None:
            raise UsageError(words("background.stopped"))
        return _relay(line)
    if given.verb == "start":
        (await background.start()).close()
    elif given.verb == "stop":
        warm.stop(script.environment)
        answers = await asyncio.gather(*(host.stop(force=given.force) for host in background.every()))
        if running := [session for one in answers for session in one.running]:
            raise UsageError(words("background.busy", sessions=", ".join(running)))
        unsent = [text for one in answers for text in one.unsent]
        script.answer_with_unsent(words("background.stopped"), "stopped", unsent)
        return Exit()
    about = await background.status()
    others = (await background.statuses()).values() if background.every()[1:] else ()
    _report(script, background, about, [one for one in others if one.is_detached])
    return Exit(EXIT_USAGE if about is None else 0)


def _report(script: Script, background: Background, about: About | None, detached: list[About]) -> None:
    kept = warm.status(script.environment)
    beside = ""
    if kept:
        minutes = math.ceil((kept.until - time.time()) / 60)
        beside = "\n" + script.words(
            "background.warm", pid=kept.pid, path=home_relative(kept.directory), count=minutes
        )
    for one in detached:
        beside += "\n" + script.words("background.detached", pid=one.pid, sessions=", ".join(one.open) or "-")
    more = {
        "warm": kept and asdict(kept),
        "detached": [{"pid": one.pid, "open": one.open, "running": one.running} for one in detached],
    }
    if about is None:
        script.answer(script.words("background.not_running") + beside, "stopped", **more)
        return
    text = script.words("background.running", pid=about.pid, url=about.url, count=len(about.running))
    script.answer(
        text + beside,
        "running",
        pid=about.pid,
        url=about.url,
        running=about.running,
        file=str(background.place.record),
        **more,
    )


def _relay(line: socket.socket) -> Exit:
    line.setblocking(True)
    with line, contextlib.suppress(OSError), open(1, "wb", closefd=False) as output:
        while data := os.read(ready := select.select([0, line.fileno()], [], [])[0][0], 1 << 16):
            if ready == 0:
                line.sendall(data)
            else:
                output.write(data)
                output.flush()
    return Exit()
