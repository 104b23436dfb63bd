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


@pytest.mark.needs("tmux")
@pytest.mark.parametrize("arguments", [[], ["--regular"]], ids=["full screen", "regular"])
def test_a_page_that_was_widened_leaves_nothing_in_the_history(world, arguments):
    with tmux_with(world, *arguments) as tmux:
        tmux.sees("DeepSeek-V")
        tmux.say("/tips")
        tmux.sees("Point the agent to a file")
        tmux("resize-window", "-x", "200")
        tmux.sees("─" * 190)
        if arguments:
            tmux("send-keys", "Escape")
        else:
            tmux("send-keys", "C-d", "C-d")
        eventually(lambda: tmux("display", "-p", "#{alternate_on}") == "0\n")
        assert ("before it" in tmux.history, "Tips" in tmux.history) == (True, False)
