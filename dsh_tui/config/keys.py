"""The names of keys: one spelling to compare, many to write, and a short one to show."""

import re

_MODIFIERS = {"alt": "alt", "meta": "alt", "option": "alt", "ctrl": "ctrl", "control": "ctrl"} | {
    "shift": "shift",
    "super": "super",
    "cmd": "super",
}
_NAMED = {
    *("enter", "escape", "tab", "space", "backspace", "delete", "insert"),
    *("home", "end", "pageup", "pagedown", "up", "down", "left", "right"),
    *(f"f{number}" for number in range(1, 25)),
}
_LABELS = {"escape": "esc", "pageup": "pgup", "pagedown": "pgdn"} | {
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
}
_ALIASES = {label: name for name, label in _LABELS.items() if label.isascii()} | {
    "return": "enter",
    "del": "delete",
    "slash": "/",
    "backslash": "\\",
    "at": "@",
    "underscore": "_",
    "plus": "+",
    "minus": "-",
}
_SPELLING = re.compile(r"((?:[a-z]+[-+])*)(.+)")


def key_name(written: str) -> str | None:
    """Such as "ctrl+shift+z" for "Shift+Ctrl+Z". None if there is no such key."""
    if (found := _SPELLING.fullmatch(written.lower())) is None:
        return None
    held = re.split("[-+]", found[1])[:-1]
    key = _ALIASES.get(found[2], found[2])
    if not _MODIFIERS.keys() >= set(held) or not (key in _NAMED or (len(key) == 1 and key.isprintable())):
        return None
    return "+".join(
        [*sorted({_MODIFIERS[one] for one in held}, key=("ctrl", "alt", "shift", "super").index), key]
    )


def types_text(key: str) -> bool:
    return key == "space" or len(key.removeprefix("shift+")) == 1


def key_label(keys: str) -> str:
    """For a key, or for the two of a chord."""
    return re.sub("[a-z]+", lambda word: _LABELS.get(word[0], word[0]), keys)
