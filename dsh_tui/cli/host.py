"""`dsh-tui host`: starting, asking after and stopping the background host."""

import contextlib
import os
import select
import socket

from dsh_tui.background.client import About, Background
from dsh_tui.cli.arguments import UsageError, program
from dsh_tui.cli.scripts import Script
from dsh_tui.exits import EXIT_USAGE, Exit


def main(script: Script) -> Exit:
    return script.carry_out(_run(script))


async def _run(script: Script) -> Exit:
    given = script.given
    words = script.words
    binary = vars(given).get("dsh_bin")
    background = Background(script.environment, program(binary, words) if binary else None)
    if given.verb == "connect":
        if (line := background.dial() if given.running else await background.start()) is None:
            raise UsageError(words("background.stopped"))
        return _relay(line)
    if given.verb == "start":
        (await background.start()).close()
    elif given.verb == "stop":
        if (answer := await background.stop(force=given.force)).running:
            raise UsageError(words("background.busy", sessions=", ".join(answer.running)))
        script.answer_with_unsent(words("background.stopped"), "stopped", answer.unsent)
        return Exit()
    about = await background.status()
    _report(script, background, about)
    return Exit(EXIT_USAGE if about is None else 0)


def _report(script: Script, background: Background, about: About | None) -> None:
    if about is None:
        script.answer(script.words("background.not_running"), "stopped")
        return
    text = script.words("background.running", pid=about.pid, url=about.url, count=len(about.running))
    script.answer(
        text,
        "running",
        pid=about.pid,
        url=about.url,
        running=about.running,
        file=str(background.place.record),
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
