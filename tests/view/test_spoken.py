import pytest

from dsh_tui.view.kit.palette import PLAIN
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.spoken import Speech, spoken_line
from tests.support.drawing import PALETTE, render_context


@pytest.mark.parametrize(
    ("gutter", "body", "aside", "said"),
    [
        ("  ● ", [("Ran make", PLAIN)], "✗ exit 2", "Ran make  Failed: exit 2"),
        ("  ● ", [("Reading a", PLAIN)], "✗ failed", "Reading a  failed"),
        ("  ❯ 1. ", [("Allow once", PLAIN)], "", "Selected: 1. Allow once"),
        ("    │ ", [("echo 'a     b' > '● ✗ │'", PLAIN)], "", "echo 'a     b' > '● ✗ │'"),
        ("", [("a", PLAIN), (" │ ", PALETTE.border), ("b", PLAIN)], "", "a | b"),
        ("", [("────┼──", PALETTE.border)], "", ""),
    ],
)
def test_our_signs_become_words_and_the_content_stays_as_it_is(gutter, body, aside, said):
    assert spoken_line(Row(body, [(gutter, PLAIN)], [(aside, PLAIN)]), render_context()) == said


def test_only_news_is_said_and_the_draft_comes_again_below_it():
    speech = Speech()

    def written(*frame):
        return speech.write(*frame).removeprefix("\x1b[?7h")

    assert written([], ["Ready."], "") == "Ready.\r\n"
    assert written([], ["Ready."], "") == ""
    assert written([], ["Ready."], "a好") == "a好"
    assert written([], ["Ready."], "a") == "\b \b\b \b"
    assert written(["news"], ["Working"], "a") == "\r\nnews\r\nWorking\r\na"
