"""From keys to a command."""

import re
from typing import NamedTuple

from dsh_tui.vim.motions import FINDING, SIMPLE

MOST_COUNTED = 1000
_COUNT = r"([1-9]\d*+)?+"
_MOTION = rf"{'|'.join(map(re.escape, SIMPLE))}|[{FINDING}]."
_OPERATOR = r"[dcy<>]|g[~uU]"
_NORMAL = re.compile(
    rf"{_COUNT}(?:({_OPERATOR}){_COUNT}({_MOTION}|[ia].|\2|(?<=g[~uU])[~uU])|({_MOTION})|([xXsSCDY~JpPiaIAoOuvV.\x12]|r.))"
)
_VISUAL = re.compile(rf"{_COUNT}(?:()()({_MOTION}|[ia].)|()([dcy<>xXsSCDY~uUJpPovV]|r.|g[~uU]))")
_UNFINISHED_NORMAL = re.compile(rf"{_COUNT}(?:(?:{_OPERATOR}){_COUNT}[{FINDING}gia]?|[{FINDING}gr])?")
_UNFINISHED_VISUAL = re.compile(rf"{_COUNT}[{FINDING}gria]?")
_SHORT = {"x": "dl", "X": "dh", "s": "cl", "S": "c_", "C": "c$", "D": "d$", "Y": "y_"}


class Command(NamedTuple):
    verb: str
    """An operator or a command of one key. Without one, the cursor moves."""
    motion: str
    """Or a text object."""
    times: int
    """Zero if none was given."""


def parse(keys: str, *, is_visual: bool) -> Command | None:
    """None if they are none, or none yet."""
    if not (found := (_VISUAL if is_visual else _NORMAL).fullmatch(keys)):
        return None
    first, operator, second, target, motion, single = (group or "" for group in found.groups())
    count = min(MOST_COUNTED, int(first[:5] or 1) * int(second[:5] or 1)) if first or second else 0
    if single in _SHORT and not is_visual:
        return Command(_SHORT[single][0], _SHORT[single][1], count)
    is_doubled = operator and target in (operator, operator[-1])
    return Command(operator or single, "_" if is_doubled else target or motion, count)


def is_unfinished(keys: str, *, is_visual: bool) -> bool:
    return bool((_UNFINISHED_VISUAL if is_visual else _UNFINISHED_NORMAL).fullmatch(keys))
