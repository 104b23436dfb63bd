"""Inside a real tmux, which rewrites keys and pastes on their way."""

import subprocess
import tempfile

import pytest

from tests.support.terminal import COMMAND, eventually


@pytest.fixture
def tmux(world):
    with tempfile.TemporaryDirectory() as folder:

        def run(*arguments):
            line = ["tmux", "-S", f"{folder}/socket", "-f", "/dev/null", *arguments]
            return subprocess.check_output(line, env=world.environment, cwd=world.project, text=True)

        run("start-server", ";", "set", "-s", "extended-keys", "on", ";", "new-session", "-d", COMMAND)
        yield run
        run("kill-server")


@pytest.mark.needs("tmux")
def test_shift_enter_and_pastes_of_both_kinds_make_one_draft(world, tmux):
    def sees(text):
        eventually(lambda: text in " ".join(tmux("capture-pane", "-p").split()))

    sees("Ask for a change")
    tmux("send-keys", "one", "S-Enter", "two")
    tmux("set-buffer", " a\nb\nc", ";", "paste-buffer", "-p")
    sees("❯ one two a b c")
    tmux("set-buffer", " d\ne\nf", ";", "paste-buffer")
    sees("❯ one two a b c d e f")
    tmux("send-keys", "Enter")
    eventually(lambda: world.book.requests)
    assert ("one\ntwo a\nb\nc d\ne\nf", 0) in world.book.requests[0].newest_first()
