"""A workspace with its checkpoints and no DSH. The test does what the steps would."""

import contextlib
import itertools
import os
import stat
import subprocess
import sys
import uuid
from pathlib import Path

from dsh_tui.checkpoints.recorder import Recorder
from dsh_tui.checkpoints.records import Kind, Step
from dsh_tui.checkpoints.requests import Subject
from dsh_tui.checkpoints.restoring import Restorer

_messages = itertools.count(1)


def sh(folder, script):
    command = ["sh", "-ec", script]
    environment = os.environ | {
        f"GIT_{who}_{what}": "a@b" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
    }
    return subprocess.run(
        command, cwd=folder, env=environment, check=True, capture_output=True, text=True
    ).stdout


def tree_of(root, *, with_git=False):
    """A plain copy: by path, a folder, a link's target, or a file's permissions and bytes."""
    tree = {}
    for folder, inner, files in os.walk(root):
        inner[:] = [name for name in inner if with_git or name != ".git"]
        for path in (Path(folder, name) for name in (*inner, *files)):
            name = str(path.relative_to(root))
            if path.is_symlink():
                tree[name] = str(path.readlink())
            else:
                tree[name] = None if path.is_dir() else (stat.S_IMODE(path.stat().st_mode), path.read_bytes())
    return tree


class Agent:
    """One session, in a process of its own as far as the store can tell."""

    def __init__(self, root, session="one"):
        self.root = root
        self.session = session
        self.recorder = Recorder(Path.home() / "state", str(root), os.environ)
        self.restorer = Restorer(self.recorder, str(root))
        self.store = self.recorder.store
        self.messages = []

    def turn(self, *scripts):
        self.messages.append(f"m{next(_messages)}")
        self.recorder.prepare(self.session, self.messages[-1], len(self.messages))
        for script in scripts:
            self.run(script)

    def begin(self, path=""):
        kind = Kind.FILE if path else Kind.COMMAND
        step = Step(uuid.uuid4().hex, self.session, self.messages[-1], len(self.messages), kind, str(path))
        self.recorder.begin(step)
        return step.id

    @contextlib.contextmanager
    def step(self, path=""):
        step = self.begin(path)
        yield
        self.changed = self.recorder.end(step, str(self.root))

    def run(self, script):
        with self.step():
            sh(self.root, script)

    def write(self, name, text):
        with self.step(path := self.root / name):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)

    def plan(self, turns=1):
        return self.restorer.preview(Subject(tuple(self.messages[-turns:])))

    def fates(self, turns=1):
        return {
            os.path.relpath(file.path, self.root): file.hold or file.effect for file in self.plan(turns).files
        }

    def undo(self, turns=1, *, everything=False):
        return self._restore(Subject(tuple(self.messages[-turns:])), everything)

    def redo(self, *, everything=False):
        with self.store.reading() as records:
            past = records.last_undo(self.session)
        return self._restore(Subject(restore=past.id), everything)

    def _restore(self, subject, everything):
        plan = self.restorer.preview(subject)
        keys = {file.key for file in plan.files} if everything else plan.safe_keys
        return self.restorer.restore(subject, self.session, keys)


_KILLED = """
import itertools, os, sys
from pathlib import Path
from tests.support.checkpoints import Agent

agent = Agent(Path(sys.argv[1]))
agent.messages = [sys.argv[2]]
if sys.argv[3] == "command":
    agent.begin()
    os._exit(9)
count = itertools.count()
CHANGES = ("os.rename", "os.remove", "os.rmdir", "os.symlink", "os.chmod")
def die(event, _):
    if event in CHANGES and next(count) == int(sys.argv[3]):
        os._exit(9)
sys.addaudithook(die)
agent.undo()
"""


def is_killed(agent, moment):
    """In another process: an undo at that one of its changes to files, or a command at its start."""
    command = [sys.executable, "-c", _KILLED, agent.root, agent.messages[-1], str(moment)]
    code = subprocess.run(command, cwd=Path(__file__).parents[2], check=False).returncode
    assert code in (0, 9)
    return code == 9
