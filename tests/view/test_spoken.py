import pytest

from dsh_tui.view.spoken import Speech, in_words
from tests.support.drawing import WORDS


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("  ● Ran make      ✗ exit 2", "Ran make  Failed: exit 2"),
        ("  ● Reading a      ✗ failed", "Reading a  failed"),
        ("  ❯ 1. Allow once", "Selected: 1. Allow once"),
        ("    │ output", "output"),
        ("  a   │ b", "a  | b"),
        ("────┼──", ""),
    ],
)
def test_signs_become_words_and_lines_go(line, said):
    assert in_words(line, WORDS).strip() == said


def test_only_news_is_said_and_the_draft_comes_again_below_it():
    speech = Speech()

    def written(*frame):
        return speech.write(*frame).removeprefix("\x1b[?7h")

    assert written([], ["Ready."], "") == "Ready.\r\n"
    assert written([], ["Ready."], "") == ""
    assert written([], ["Ready."], "a好") == "a好"
    assert written([], ["Ready."], "a") == "\b \b\b \b"
    assert written(["news"], ["Working"], "a") == "\r\nnews\r\nWorking\r\na"
