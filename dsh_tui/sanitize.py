"""The one way in for text that we did not write: it stays text and never steers the terminal."""

import re
from collections.abc import Sequence

TAB_WIDTH = 4
_CONTROL_IN_A_FILE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
LONGEST_MESSAGE = 4_000_000
"""Characters. No model's context holds more."""

# No sequence reaches past a line's end, so an unterminated one cannot swallow the rest of a text.
_SEQUENCE = (
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]?"
    r"|(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x9c\n]*(?:[\x07\x9c]|\x1b\\)?"
    r"|\x1b[ -/]*[0-~]?"
)
_CONTROL = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
_UNSAFE = re.compile(f"{_SEQUENCE}|{_CONTROL}")
_TO_CLEAN = re.compile(_CONTROL.replace("[", r"[\r", 1))
_COLOUR = re.compile(r"\x1b\[[0-9;:]{0,64}m")
_LINE_END = re.compile(r"\r\n?")
# Characters that Python calls printable although they draw nothing.
_BLANK_GLYPH = re.compile(
    r"[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)


def unix_lines(text: str) -> str:
    """CRLF and a lone CR become LF."""
    return _LINE_END.sub("\n", text)


def clean(text: str) -> str:
    """Remove control sequences and characters. Only tabs and line feeds remain of them."""
    # Looking for single characters is ten times as fast, and most text has none.
    return _UNSAFE.sub("", unix_lines(text)) if _TO_CLEAN.search(text) else text


def one_line(text: str, limit: int = 1000) -> str:
    """The start of a text, cleaned and on a single line, for a title or a row."""
    return " ".join(clean(text[:limit]).split())


def output_line(line: str) -> str:
    """One line of a command's output: its last overwrite, with colour sequences and no others."""
    shown = line.rstrip("\r").rpartition("\r")[2]
    return _UNSAFE.sub(lambda found: found[0] if _COLOUR.fullmatch(found[0]) else "", shown)


def fenced(text: str) -> str:
    """As a Markdown code block that nothing in the text can end."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}\n{text}\n{fence}"


def with_controls_shown(text: str) -> str:
    """For a file's content, in which a control sequence or a change of direction is worth seeing."""
    return _CONTROL_IN_A_FILE.sub(lambda found: reveal(found[0]), text)


def reveal(text: str) -> str:
    """Spell out every invisible character, for text that a person is about to approve."""

    def spelled(char: str) -> str:
        visible = char in "\n\t" or (char.isprintable() and not _BLANK_GLYPH.match(char))
        return char if visible else f"‹U+{ord(char):04X}›"

    if text.isascii() and text.isprintable():
        return text
    return "".join(map(spelled, text))


def first_names(names: Sequence[str], most: int = 8) -> str:
    """On one line, with an ellipsis if there are more."""
    shown = [one_line(name, 200) for name in names[:most]]
    return ", ".join([*shown, "…"] if names[most:] else shown)
