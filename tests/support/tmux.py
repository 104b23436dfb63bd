"""The installed command in a real tmux."""

import contextlib
import shlex
import subprocess
import tempfile

from tests.support.terminal import COMMAND, eventually


class Tmux:
    def __init__(self, socket, environment, folder):
        self._start, self._options = (
            ["tmux", "-u", "-S", socket, "-f", "/dev/null"],
            {"env": environment, "cwd": folder},
        )

    def __call__(self, *arguments):
        return subprocess.check_output([*self._start, *arguments], text=True, **self._options)

    @property
    def history(self):
        return self("capture-pane", "-p", "-J", "-S", "-")

    def sees(self, *texts):
        def shown():
            flowing = " ".join(self("capture-pane", "-p").split())
            return all(text in flowing for text in texts)

        try:
            eventually(shown)
        except AssertionError:
            raise AssertionError(self("capture-pane", "-p")) from None

    def say(self, text):
        self("send-keys", "-l", text)
        self.sees(f"❯ {text}")
        self("send-keys", "Enter")


@contextlib.contextmanager
def tmux_with(world, *arguments, **environment):
    with tempfile.TemporaryDirectory() as folder:
        tmux = Tmux(f"{folder}/socket", world.environment | environment, world.project)
        command = f"echo before it; {shlex.join([COMMAND, *arguments])}; exec cat"
        tmux("start-server", ";", "set", "-s", "extended-keys", "on", ";", "new-session", "-d", command)
        try:
            yield tmux
        finally:
            tmux("kill-server")
