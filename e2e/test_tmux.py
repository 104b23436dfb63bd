"""Inside a real tmux, which rewrites keys and pastes on their way."""

import pytest

from tests.support.terminal import eventually
from tests.support.tmux import tmux_with


@pytest.fixture
def tmux(world):
    with tmux_with(world) as tmux:
        yield tmux


@pytest.mark.needs("tmux")
def test_shift_enter_and_pastes_of_both_kinds_make_one_draft(world, tmux):
    tmux.sees("Ask for a change")
    tmux("send-keys", "one", "S-Enter", "two")
    tmux("set-buffer", " a\nb\nc", ";", "paste-buffer", "-p")
    tmux.sees("❯ one two a b c")
    tmux("set-buffer", " d\ne\nf", ";", "paste-buffer")
    tmux.sees("❯ one two a b c d e f")
    tmux("send-keys", "Enter")
    eventually(lambda: world.book.requests)
    assert ("one\ntwo a\nb\nc d\ne\nf", 0) in world.book.requests[0].newest_first()
