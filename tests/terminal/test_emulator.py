"""Each thing that stock pyte gets wrong, and what else the emulator adds."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dsh_tui.terminal import pens
from dsh_tui.terminal.emulator import Emulator
from dsh_tui.terminal.lines import KEPT_LINES, TAIL, text_of
from dsh_tui.view.kit.text.spans import width_of
from dsh_tui.view.terminal.cells import row_of
from tests.support.effort import rounds

FAMILY = "👨\u200d👩\u200d👧"


def after(text, size=(10, 4), step=None):
    answers = []
    emulator, data = Emulator(*size, answers.append), text.replace("^", "\x1b").encode()
    for at in range(0, len(data), step or len(data)):
        emulator.feed(data[at : at + (step or len(data))])
    emulator.answers = "".join(answers).replace("\x1b", "^")
    return emulator


def shown(emulator):
    return "|".join(emulator.screen.display).rstrip("|")


def kept(emulator):
    return [text_of(line.cells) for line in emulator.screen.scrollback.lines]


SCREENS = {
    "a^[?4m^[?6n^[?1000r^[1;2Ab": "ab",
    "a^[38:2::1:2:3m^P1$r^\\^_Gi=1;x^\\^[<u^[=1;1u^[>1ub": "ab",
    "a^]8;;https://x.example^\\link^]8;;^\\^]52;c;aGk=\ab": "alinkb",
    "main^[?1049h^[Halt": "alt",
    "main^[?1049h^[Halt^[?1049l!": "main!",
    "1\r\n2\r\n3^[S": "2|3",
    "1\r\n2^[2T": "||1|2",
    "x^[3b": "xxxx",
    "a^[s^[3;3Hb^[uc": "ac||  b",
    "^(0lqk^(Bq^)0\x0ex\x0fx": "┌─┐q│x",
    "keep^[3J": "keep",
    f"{FAMILY}a❤\ufe0fbที่c": f"{FAMILY}a❤\ufe0fbที่c",
    f"{FAMILY}^[3Gx": f"{FAMILY}x",
    "👍🏽^[3Gx": "👍🏽x",
    "123456789好x": "123456789|好x",
    "好好^[2Gx": " x好",
    "好好^[Gx": "x 好",
    "a好b^[3G^[P": "a b",
    "^[?7l0123456789abc": "012345678c",
    "0123456789\r\nx": "0123456789|x",
    "abc^[G^[4hx^[4ly": "xybc",
    "1\r\n2\r\n3\r\n4^[2;3r^[3;1H\n^[r": "1|3||4",
    "1\r\n2\r\n3^[2;1H^[L": "1||2|3",
    "a\tb^[Zc": "a       c",
    f"a^[{'1' * 400}mb^[1\x18c": "abc",
}


@pytest.mark.parametrize(("text", "screen"), SCREENS.items(), ids=range(len(SCREENS)))
def test_the_screen_is_right_however_the_bytes_are_split(text, screen):
    assert (shown(after(text)), shown(after(text, step=1))) == (screen, screen)


@pytest.mark.parametrize(
    ("text", "attributes", "colours"),
    [
        ("^[>4;2m^[?4m", 0, (0, 0)),
        ("^[2;4:3m", pens.DIM | pens.UNDERLINE, (0, 0)),
        ("^[1;2;4m^[22;4:0;58;5;3;9m", pens.STRIKE, (0, 0)),
        ("^[91;48;5;200m", 0, (10, 201)),
        (
            "^[38:2::1:2:3;48;2;4;5;6;3m",
            pens.ITALIC,
            (pens.TRUE_COLOUR | 0x010203, pens.TRUE_COLOUR | 0x040506),
        ),
        ("^[31m^[38;2;999;0;0m^[38;5m", 0, (2, 0)),
    ],
)
def test_attributes_and_colours(text, attributes, colours):
    pen = after(f"{text}x").screen.rows[0].pens[0]
    assert (pen & 127, pens.colours_of(pen)) == (attributes, colours)


@pytest.mark.parametrize(
    ("asked", "answer"),
    [
        ("^[c^[>c", "^[?62;22c^[>1;10;0c"),
        ("ab^[6n^[?6n", "^[1;3R^[?1;3R"),
        ("^[?2004h^[?2004$p^[?1049$p^[?2026$p", "^[?2004;1$y^[?1049;2$y^[?2026;0$y"),
        ("^]11;?\a", "^]11;rgb:0000/0000/0000^\\"),
        ("^]52;c;?\a^]2;rm -rf\a^[21t^[?u", ""),
    ],
)
def test_queries_are_answered_but_not_for_the_clipboard_or_the_title(asked, answer):
    assert after(asked).answers == answer


def test_title_directory_cursor_and_modes():
    emulator = after("^]0;a [b]\ttitle\a^]7;file://host/my%20dir^\\^[5 q^[?1;1002;1006;2004h^[>4;2m")
    assert (emulator.title, emulator.directory, emulator.cursor_shape) == ("a [b] title", "/my dir", 5)
    modes = emulator.input_modes
    assert (
        modes.application_cursor,
        modes.mouse,
        modes.sgr_mouse,
        modes.bracketed_paste,
        modes.other_keys,
    ) == (True, 1002, True, True, 2)


@pytest.mark.parametrize("start", ["^]52;c;", "^]2;", "^P"])
def test_a_300_kb_string_split_over_reads_never_appears(start):
    emulator = after(f"a{start}{'QUJD' * 75_000}^\\b", step=1021)
    assert (shown(emulator), emulator.title, kept(emulator)) == ("ab", "", [])


def test_the_scrollback_keeps_whole_lines_up_to_its_limit_and_only_of_the_normal_screen():
    emulator = after(
        "".join(f"line {n:05} is long\r\n" for n in range(KEPT_LINES + 11)) + "^[?1049h" + "alt\r\n" * 9
    )
    assert (len(kept(emulator)), kept(emulator)[0]) == (KEPT_LINES, "line 00010 is long")
    emulator.feed(b"\x1b[?1049l\x1b[H\x1b[2J")
    assert (kept(emulator)[-1], shown(emulator)) == (f"line {KEPT_LINES + 10} is long", "")
    emulator.feed(b"\x1b[3J")
    assert kept(emulator) == []


def test_a_long_line_is_journalled_once():
    emulator = after("x" * 5000 + "^[H^[K" + "^[H\n" * 100)
    assert emulator.journal.end < 5200


def everything(emulator):
    lines = [*emulator.screen.scrollback.lines, *emulator.screen.rows]
    return "".join(text_of(line.cells) + "\n" * (not line.wrapped) for line in lines).rstrip()


SIZES = st.lists(st.tuples(st.integers(2, 30), st.integers(1, 9)), max_size=5)


@settings(derandomize=True, deadline=None, max_examples=rounds(150))
@given(st.lists(st.text("ab好😀", max_size=40), min_size=1, max_size=12), SIZES, st.booleans())
def test_resizing_loses_no_text_and_typing_goes_on_where_it_was(lines, sizes, behind):
    emulator = after("\r\n".join(lines) + "$" + "^[?1049h" * behind)
    for columns, rows in sizes:
        emulator.screen.resize(rows, columns)
    emulator.feed(b"\x1b[?1049l!")
    assert everything(emulator) == "\n".join(lines) + "$!"


PIECES = [
    *"^^^[[];;:?>01246789 \r\n\t\b\a\x0e@ABCDGHJKLMPSTXZbdhlmnrsu#(c\\",
    "好",
    "\u200d",
    "\ufe0f",
    "🇨",
    "^[?1049h",
    "^[?7l",
    "^[?6h",
    "^[4h",
    "^[44m",
]
PIECES += ["^]133;A\a", "^]133;C\a", "^]133;D;x\a", "^[99999", "^[2;3r"]


@settings(derandomize=True, deadline=None, max_examples=rounds(300))
@given(
    st.lists(
        st.lists(st.sampled_from(PIECES), max_size=60).map("".join) | st.binary(max_size=9) | SIZES,
        max_size=8,
    )
)
def test_any_bytes_and_resizes_leave_a_sound_grid(steps):
    emulator = after("x")
    screen = emulator.screen
    for step in steps:
        if isinstance(step, list):
            for columns, rows in step:
                screen.resize(rows, columns)
        else:
            emulator.feed(step if isinstance(step, bytes) else step.replace("^", "\x1b").encode())
        assert len(screen.rows) == screen.lines > screen.cursor.y >= 0 <= screen.cursor.x <= screen.columns
        for row in screen.rows:
            assert len(row.cells) == len(row.pens) <= screen.columns
            assert row.cells[:1] != [TAIL]
            assert width_of(row_of(row, "").body) <= screen.columns
