import pytest

from dsh_tui.terminal.keys import InputModes, encode_key, encode_mouse, encode_named, encode_paste
from dsh_tui.view.app import name_of_key
from dsh_tui.view.platform.workarounds import KeyDecoder

PLAIN = InputModes()


def forwarded(data, modes=PLAIN):
    [key] = KeyDecoder().decode(data)
    return encode_key(name_of_key(key.key), modes)


def test_every_legacy_key_reaches_the_program_as_the_bytes_that_were_typed():
    single = [chr(code) for code in range(128)]
    sequences = [
        f"\x1b[{end}"
        for end in [
            "A",
            "B",
            "C",
            "D",
            "H",
            "F",
            "Z",
            "2~",
            "3~",
            "5~",
            "6~",
            "15~",
            "24~",
            "1;5C",
            "1;2A",
            "1;3D",
            "3;5~",
            "1;2P",
        ]
    ]
    typed = [*single, *(f"\x1b{char}" for char in single if char != "\x1b"), *sequences, "\x1bOP", "\x1bOS"]
    assert [data for data in typed if forwarded(data) != data] == []


@pytest.mark.parametrize(
    ("data", "modes", "expected"),
    [
        ("\x1b[99;5u", PLAIN, "\x03"),
        ("\x1b[27;5;100~", PLAIN, "\x04"),
        ("\x1b[27;5;54~", PLAIN, "\x1e"),
        ("\x1b[44;4u", PLAIN, "\x1b<"),
        ("\x1b[27u", PLAIN, "\x1b"),
        ("\x1b[98;3u", PLAIN, "\x1bb"),
        ("\x1b[13;2u", PLAIN, "\r"),
        ("\x1b[13;2u", InputModes(other_keys=2), "\x1b[27;2;13~"),
        ("\x1b[A", InputModes(application_cursor=True), "\x1bOA"),
    ],
)
def test_newer_protocols_are_turned_into_what_the_program_asked_for(data, modes, expected):
    assert forwarded(data, modes) == expected


def test_the_agents_names():
    names = [
        "Enter",
        "esc",
        "C-c",
        "Ctrl+D",
        "M-x",
        "S-Tab",
        "C-M-a",
        "F12",
        "PageUp",
        "G",
        "-",
        "Retrun",
        "F13",
        "",
    ]
    assert [encode_named(name, PLAIN) for name in names] == [
        *(
            "\r",
            "\x1b",
            "\x03",
            "\x04",
            "\x1bx",
            "\x1b[Z",
            "\x1b\x01",
            "\x1b[24~",
            "\x1b[5~",
            "G",
            "-",
            "",
            "",
            "",
        )
    ]


def test_a_paste_cannot_end_itself():
    assert (
        encode_paste("a\r\nb\x1b[201~\x03", InputModes(bracketed_paste=True)) == "\x1b[200~a\rb[201~\x1b[201~"
    )


def test_the_mouse_is_reported_as_far_as_it_was_asked_for():
    clicks, drags = InputModes(mouse=1000), InputModes(mouse=1002, sgr_mouse=True)
    assert [encode_mouse(0, 1, 2, modes, moved=True) for modes in (PLAIN, clicks, drags)] == [
        b"",
        b"",
        b"\x1b[<32;2;3M",
    ]
    assert (encode_mouse(0, 1, 2, clicks, released=True), encode_mouse(3, 1, 2, drags, moved=True)) == (
        b'\x1b[M#"#',
        b"",
    )
