"""Real terminals, without the interface."""

import asyncio
import contextlib
import os
import shutil
import subprocess

from dsh_tui.terminal.terminals import Terminals
from dsh_tui.terminal.tmux_server import TmuxServer
from tests.support.drawing import WORDS

PATIENCE = 60


@contextlib.asynccontextmanager
async def terminals_with(home, shell="bash", start_on_host=None, **environment):
    environment = {**os.environ, "SHELL": shutil.which(shell), **environment}
    terminals = Terminals(environment, TmuxServer(home, environment), WORDS.explain, start_on_host)
    try:
        yield terminals
    finally:
        await terminals.shut_down()


def end_kept(state):
    """The private tmux of this test's home, if the test started one."""
    if (socket := TmuxServer(state, {}).socket).exists():
        subprocess.run(["tmux", "-S", socket, "kill-server"], capture_output=True)
    for path in socket.parent.glob(f"{socket.stem}.*"):
        path.unlink(missing_ok=True)


def text_of(terminal):
    return "\n".join(terminal.screen.display).rstrip()


async def until(terminal, condition):
    deadline = asyncio.get_running_loop().time() + PATIENCE
    while not condition():
        assert asyncio.get_running_loop().time() < deadline, text_of(terminal)
        await terminal.changes(0.05)


async def shows(terminal, text):
    await until(terminal, lambda: text in text_of(terminal))
