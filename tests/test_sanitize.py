import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dsh_tui.sanitize import clean, one_line, output_line, reveal
from tests.support.effort import rounds


@pytest.mark.parametrize(
    "hostile",
    [
        "\x1b[2J",
        "\x1b]0;title\x07",
        "\x1b]52;c;aGk=\x1b\\",
        "\x1bP+q544e\x1b\\",
        "\x1b(0",
        "\x00",
        "\x9b2J",
        "\x07\x08\x7f",
        "\u202e",
        "\ud83d",
    ],
    ids=ascii,
)
def test_a_control_sequence_is_removed_whole(hostile):
    assert clean(f"a{hostile}b") == "ab"
    assert output_line(f"a{hostile}b") == "ab"


def test_an_unterminated_sequence_takes_only_the_rest_of_its_line():
    assert clean("a\x1b]0;title\nb") == "a\nb"


def test_ordinary_text_survives():
    text = "list[int] [/x] 你好 👩‍💻\tend\n"
    assert clean(text) == text


@settings(derandomize=True, max_examples=rounds(500))
@given(st.text(st.sampled_from("\x1b[]P\\\x07\x9b\x9d0;2mJa\n\r\x00")))
def test_nothing_that_is_left_can_steer_a_terminal(text):
    assert all(char.isprintable() or char == "\n" for char in clean(text))


def test_command_output_keeps_its_colours_only():
    assert output_line("\x1b[2K\x1b[31mred\x1b[0m\x1b[1A") == "\x1b[31mred\x1b[0m"


def test_command_output_shows_the_last_overwrite():
    assert output_line("10%\r20%\rdone\r") == "done"


def test_a_title_is_one_line():
    assert one_line(" two\r\n\tlines\x1b[2J ") == "two lines"


def test_invisible_characters_are_spelled_out_for_approval():
    assert (
        reveal("ls \u202e#\u200b\x1b[8m\r\u3164\nok") == "ls ‹U+202E›#‹U+200B›‹U+001B›[8m‹U+000D›‹U+3164›\nok"
    )
