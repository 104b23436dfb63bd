"""What a key code of the kitty protocol means, on any keyboard layout and on the keypad."""

import sys
import unicodedata

SHIFT = 1
CAPS_LOCK = 64
NUM_LOCK = 128
_US = "qwertyuiop[]asdfghjkl;'zxcvbnm,.`"
# For terminals that do not say which key it is. A space stands for a key that has no letter there.
_LAYOUTS = (
    "йцукенгшщзхъфывапролджэячсмитьбюё",
    "           ї і        є          ",
    " ςερτυθιοπ  ασδφγηξκλ  ζχψωβνμ   ",
    "  קראטוןםפ  שדגכעיחלךף זסבהנמצתץ ",
    "ضصثقفغعهخحجدشسيبلاتنمكطئءؤر ىةوزذ",
    "ㅂㅈㄷㄱㅅㅛㅕㅑㅐㅔ  ㅁㄴㅇㄹㅎㅗㅓㅏㅣ  ㅋㅌㅊㅍㅠㅜㅡ   ",
)
_AT_ITS_PLACE = {
    letter: usual for layout in _LAYOUTS for letter, usual in zip(layout, _US, strict=True) if letter != " "
}
KEYPAD_CHARACTERS = dict(enumerate(map(ord, "0123456789./*-+\r=,"), 57399))
KEYPAD_SEQUENCES = dict(enumerate(zip("1111561123", "DCAB~~HF~~", strict=True), 57417))
"""The number and the final character of the same key outside the keypad."""


def shortcut_key(char: str, on_us_layout: str = "") -> str:
    """The key that Ctrl or Alt makes a shortcut with. A Latin layout, such as Dvorak, keeps its own."""
    if char.isascii() or unicodedata.name(char, "").startswith("LATIN"):
        return char
    usual = on_us_layout or _AT_ITS_PLACE.get(char.lower(), char)
    return usual.upper() if char.isupper() else usual


def typed_text(char: str, shifted: str, modifiers: int) -> str:
    """For a terminal that reports the key without its text."""
    if char.isalpha() and len(char.upper()) == 1:
        return char.upper() if bool(modifiers & SHIFT) != bool(modifiers & CAPS_LOCK) else char
    return shifted if shifted and modifiers & SHIFT else char


def character_of(code: str | None) -> str:
    return chr(int(code)) if code and len(code) < 8 and int(code) <= sys.maxunicode else ""
