"""Keys, pastes and the mouse as the bytes that xterm would send."""

import re
from dataclasses import dataclass

from dsh_tui.config.keys import key_name
from dsh_tui.sanitize import unix_lines

ESC = "\x1b"
WHEEL_UP = 64
WHEEL_DOWN = 65
NO_BUTTON = 3
_MOTION = 32
_LETTERS = {"up": "A", "down": "B", "right": "C", "left": "D", "home": "H", "end": "F"}
_FIRST_FUNCTIONS = {"f1": "P", "f2": "Q", "f3": "R", "f4": "S"}
_NUMBERS = {"insert": 2, "delete": 3, "pageup": 5, "pagedown": 6} | {
    f"f{key}": number for key, number in enumerate((15, 17, 18, 19, 20, 21, 23, 24), 5)
}
_CHARACTERS = {"enter": "\r", "tab": "\t", "escape": ESC, "space": " ", "backspace": "\x7f"}
_CONTROLS = {chr(code).lower(): chr(code - 64) for code in range(64, 96)} | {
    " ": "\0",
    "/": "\x1f",
    "\x7f": "\b",
}
_CONTROLS |= dict(zip("2345678?", "\0\x1b\x1c\x1d\x1e\x1f\x7f\x7f", strict=True))
# With Alt held, the kitty protocol names the key and not what Shift makes of it. This is the US layout.
_SHIFTED = dict(zip("`1234567890-=[]\\;',./", '~!@#$%^&*()_+{}|:"<>?', strict=True))
_WEIGHTS = {"shift": 1, "alt": 2, "ctrl": 4, "super": 8}
_SHORT_MODIFIERS = {"c": "ctrl", "m": "alt", "s": "shift"}
_NAMES = "Enter, Tab, Esc, Space, Backspace, Delete, Insert, Up, Down, Left, Right"
VALID_KEYS = (
    f"{_NAMES}, Home, End, PageUp, PageDown, F1 to F12, or one character; "
    "each may have C- (Ctrl), M- (Alt) or S- (Shift) in front, as in C-c"
)


@dataclass(frozen=True, slots=True)
class InputModes:
    """What the program has asked for."""

    application_cursor: bool = False
    bracketed_paste: bool = False
    focus: bool = False
    mouse: int = 0
    sgr_mouse: bool = False
    other_keys: int = 0


def encode_key(key: str, modes: InputModes) -> str:
    """`key` is a name as the keymaps spell it. Empty for one that a terminal has no bytes for."""
    prefix, name = re.findall(r"((?:[a-z]+\+)*)(.+)", key)[0]
    held = set(prefix.split("+")[:-1])
    weight = 1 + sum(_WEIGHTS.get(one, 0) for one in held)
    if letter := _LETTERS.get(name) or _FIRST_FUNCTIONS.get(name):
        plain = "O" if modes.application_cursor or name in _FIRST_FUNCTIONS else "["
        return f"{ESC}[1;{weight}{letter}" if held else f"{ESC}{plain}{letter}"
    if name in _NUMBERS:
        return f"{ESC}[{_NUMBERS[name]};{weight}~" if held else f"{ESC}[{_NUMBERS[name]}~"
    if len(char := _CHARACTERS.get(name, name)) != 1:
        return ""
    if key == "shift+tab":
        return f"{ESC}[Z"
    shifted = _SHIFTED.get(char, char.upper()) if "shift" in held else char
    loses_shift = "shift" in held and ("ctrl" in held or name in ("enter", "backspace", "escape"))
    if modes.other_keys and (loses_shift or ("ctrl" in held and char not in _CONTROLS)):
        return f"{ESC}[27;{weight};{ord(char)}~"
    return (
        ""
        if "super" in held
        else (ESC if "alt" in held else "")
        + (_CONTROLS.get(shifted) or _CONTROLS.get(char, char) if "ctrl" in held else shifted)
    )


def encode_named(written: str, modes: InputModes) -> str:
    """For the agent's names, such as Enter or C-c. Empty for one that is not known."""
    if len(written) == 1:
        return written
    spelled = re.sub(
        r"(?i)(?<![a-z])([cms])-(?=.)", lambda found: f"{_SHORT_MODIFIERS[found[1].lower()]}+", written
    )
    return encode_key(name, modes) if (name := key_name(spelled)) else ""


def encode_paste(text: str, modes: InputModes) -> str:
    """Without controls, so that a text cannot end the paste and go on as keys."""
    text = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", unix_lines(text)).replace("\n", "\r")
    return f"{ESC}[200~{text}{ESC}[201~" if modes.bracketed_paste else text


def encode_mouse(
    button: int, x: int, y: int, modes: InputModes, *, moved: bool = False, released: bool = False
) -> bytes:
    """`button` has xterm's bits for the modifiers. Empty if the program does not want to know."""
    wanted = 1000 if released else 9
    if moved:
        wanted = 1003 if button & 3 == NO_BUTTON else 1002
    if modes.mouse < wanted:
        return b""
    if moved:
        button += _MOTION
    if modes.sgr_mouse:
        return f"{ESC}[<{button};{x + 1};{y + 1}{'m' if released else 'M'}".encode()
    if released:
        button |= NO_BUTTON
    return b"\x1b[M" + bytes(min(255, 32 + value) for value in (button, x + 1, y + 1))
