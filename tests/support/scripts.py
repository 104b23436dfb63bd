"""The installed command, run as a script would run it."""

import contextlib
import json
import subprocess

from tests.support.terminal import COMMAND


class Cli:
    def __init__(self, environment, folder):
        self.environment, self.folder = environment, folder

    def start(self, *arguments, **environment):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [COMMAND, *map(str, arguments)]
        return subprocess.Popen(
            command, env=self.environment | environment, cwd=self.folder, text=True, **pipes
        )

    def __call__(self, *arguments, stdin="", **environment):
        with self.start(*arguments, **environment) as process:
            self.out, self.err = process.communicate(stdin)
        return process.returncode

    def json(self, *arguments, code=0, **more):
        assert self(*arguments, "--json", **more) == code, (self.out, self.err)
        return json.loads(self.out)


@contextlib.contextmanager
def background_of(environment, folder):
    cli = Cli(environment, folder)
    try:
        yield cli
    finally:
        cli("host", "stop", "--force")
