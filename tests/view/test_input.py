"""From a terminal's bytes to keys."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from textual import events
from textual._xterm_parser import XTermParser

from dsh_tui.view.platform.tokens import ESC, Escape, Pasted, Tokenizer
from dsh_tui.view.platform.workarounds import Background, KeyDecoder
from tests.support.effort import rounds

IME_COMMIT = "\x1b[32;;20320:22909:19990:30028:20320u"
# What Textual's own parser gets wrong.
WORKED_AROUND = {
    "\x1b\r": ["alt+enter"],
    "\x1b\x1b[A": ["alt+up"],
    "\x1b1": ["alt+1"],
    "\x1b.": ["alt+full_stop"],
    "\x1bb": ["alt+b"],
    "\x1bf": ["alt+f"],
    "\x1b\x7f": ["alt+backspace"],
    "\x08": ["ctrl+h"],
    "\x1f": ["ctrl+slash"],
    "\x1b[27;2;13~": ["shift+enter"],
    IME_COMMIT: list("你好世界你"),
}


def tokens(*reads):
    tokenizer = Tokenizer()
    return [*(token for data in reads for token in tokenizer.feed(data)), *tokenizer.flush()]


def messages(*reads):
    decoder = KeyDecoder()
    return [message for token in tokens(*reads) for message in decoder.decode(token)]


def keys(*reads):
    return [message.key for message in messages(*reads) if not isinstance(message, Background)]


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        *WORKED_AROUND.items(),
        ("\x1b[13;2u", ["shift+enter"]),
        ("\x1b[13;3u", ["alt+enter"]),
        ("\x1b[13u", ["enter"]),
        ("\x1b[27u", ["escape"]),
        ("\x1b[47;5u", ["ctrl+slash"]),
        ("\x1b[27;5;99~", ["ctrl+c"]),
        ("\x1b[99;69u", ["ctrl+c"]),
        ("\x1b[27;2;65~", ["A"]),
        ("\x1b[97;2;65u", ["A"]),
        ("\x1b[57441;2u", []),
        ("\x1b[1089;5u\x1b[1089::99;5u\x1b[968;5u\x1b[27;5;1089~", ["ctrl+c"] * 4),
        ("\x1b[2350::99;5u", ["ctrl+c"]),
        ("\x1b[106::99;5u", ["ctrl+j"]),
        ("\x1bи\x1b[1080;3u", ["alt+b"] * 2),
        ("\x1b[1089u\x1b[1089;2u", ["с", "С"]),
        ("\x1b[97;2u\x1b[97;65u\x1b[97;66u", ["A", "A", "a"]),
        ("\x1b[49:33;2u", ["exclamation_mark"]),
        ("\x1b[57410u\x1b[57400;129u\x1b[57414u", ["slash", "1", "enter"]),
        ("\x1b[57419u\x1b[57417;5u\x1b[57422u\x1b[57426u", ["up", "ctrl+left", "pagedown", "delete"]),
        ("\x1b[1;3A\x1bOB", ["alt+up", "down"]),
        ("\x1b", ["escape"]),
        ("\x1b\x1b", ["escape", "escape"]),
        ("\n", ["ctrl+j"]),
        ("\x1b[999zq", ["q"]),
        ("\x1b]11;rgb:0000/0000/0000\x1b\\q", ["q"]),
    ],
    ids=ascii,
)
def test_bytes_become_keys_however_they_are_split(data, expected):
    assert keys(data) == expected
    assert keys(*data) == expected


@pytest.mark.parametrize(("data", "expected"), WORKED_AROUND.items(), ids=ascii)
def test_textual_still_needs_each_workaround(data, expected):
    parser = XTermParser()
    assert [event.key for event in [*parser.feed(data), *parser.feed("")]] != expected


def test_an_input_methods_commit_is_typed():
    assert "".join(message.character for message in messages(IME_COMMIT)) == "你好世界你"


def test_a_bracketed_paste_is_one_text_wherever_it_is_split():
    data = "x\x1b[200~a\rb\x1b[31m\rc\x1b[201~\r"
    for cut in range(1, len(data)):
        assert tokens(data[:cut], data[cut:]) == ["x", Pasted("a\rb\x1b[31m\rc"), "\r"]


@pytest.mark.parametrize(
    "reads", [["a\rb\rc"], ["a\rb\r", "\rc\td"], ["the first line of two\rand the second line"]], ids=ascii
)
def test_lines_in_one_burst_are_a_paste(reads):
    assert tokens(*reads) == [Pasted("".join(reads))]


def test_enter_followed_at_once_by_keys_is_still_typing():
    assert keys("hi\rok") == ["h", "i", "enter", "o", "k"]
    assert keys("a long line, with Enter right behind it\r")[-1] == "enter"


def test_reports_are_not_keys():
    kinds = [type(message) for message in messages("\x1b[I\x1b[<0;3;4M\x1b[O")]
    assert kinds == [events.AppFocus, events.MouseDown, events.AppBlur]


@settings(derandomize=True, max_examples=rounds(1000))
@given(st.lists(st.text(st.sampled_from("\x1b\x1b[[O]P<;;:0127u~M$y?A\r\x07 é"), min_size=1), max_size=4))
def test_input_carries_on_after_any_bytes(reads):
    tokenizer, decoder = Tokenizer(), KeyDecoder()
    for token in [*(token for data in reads for token in tokenizer.feed(data)), *tokenizer.flush()]:
        list(decoder.decode(token))
    assert [message.key for token in tokenizer.feed("q") for message in decoder.decode(token)] == ["q"]


def test_a_long_line_in_one_read_is_a_paste_and_its_enter_still_sends():
    assert Tokenizer().feed(f"{'x' * 3000}\r") == [Pasted("x" * 3000), "\r"]


def after_a_gap(first, rest, gap):
    """The tokens, each with the time at which the input thread would have it."""
    tokenizer, now = Tokenizer(), 0.0
    timed = [(now, token) for token in tokenizer.feed(first)]
    for data, arrival in ((rest, gap), ("", 99)):
        while tokenizer.patience is not None and now + tokenizer.patience < arrival:
            now += tokenizer.patience
            timed += [(now, token) for token in tokenizer.pause()]
        now = arrival
        timed += [(now, token) for token in tokenizer.feed(data)] if data else []
    return timed


@pytest.mark.parametrize(
    "report", ["\x1b[I", "\x1b[O", "\x1b[<35;10;4M", "\x1b]11;rgb:0/0/0\x07", "\x1b[A"], ids=ascii
)
@pytest.mark.parametrize("gap", [0.01, 0.06, 0.2])
def test_a_report_that_is_split_by_a_slow_link_is_never_a_certain_esc_or_text(report, gap):
    for cut in range(1, len(report)):
        found = [token for _, token in after_a_gap(report[:cut], report[cut:], gap)]
        assert found in ([report], [Escape.LIKELY, report])


@pytest.mark.parametrize(
    "report",
    ["\x1b[0n", "\x1b[I", "\x1b[O", "\x1b[<35;10;4M", "\x1b[48;24;80;0;0t", "\x1b[?997;1n", "\x1b[?2026;2$y"],
    ids=ascii,
)
def test_an_esc_just_before_a_report_is_still_the_key(report):
    for cut in range(len(report) + 1):
        found = [token for _, token in after_a_gap(ESC + report[:cut], report[cut:], 0.01)]
        assert found == [ESC, report]


def test_a_lone_esc_is_told_of_at_once_and_what_is_typed_after_it_stays_typed():
    assert after_a_gap(ESC, "", 1) == [(0.04, Escape.LIKELY), (0.25, Escape.CERTAIN)]
    for typed in ("j", "O", "["):
        assert [token for _, token in after_a_gap(ESC, typed, 0.1)] == [Escape.LIKELY, Escape.CERTAIN, typed]


def test_once_a_link_has_split_a_sequence_an_esc_waits_until_it_is_certain():
    tokenizer = Tokenizer()
    for told in ([Escape.LIKELY], []):
        assert [*tokenizer.feed(ESC), *tokenizer.pause(), *tokenizer.feed("[I")] == [*told, "\x1b[I"]
    assert [*tokenizer.feed(ESC), *tokenizer.pause()] == []
    assert tokenizer.pause() == [Escape.LIKELY, Escape.CERTAIN]
