"""Where each motion leads."""

import bisect
import re
from enum import Enum, auto
from typing import NamedTuple

from dsh_tui.vim.lines import first_non_blank, line_below, line_end, line_start, on_a_character

_IDEOGRAPH = "\u3400-\u9fff"
WORD = rf"[{_IDEOGRAPH}]+|[^\W{_IDEOGRAPH}]+|[^\w\s]+"
BIG_WORD = r"\S+"
PAIRS = {"(": ")", "[": "]", "{": "}"}
SIMPLE = (*"hl jkwWbBeE0^$G%{}|+-_;,", "gg", "ge", "gE")
FINDING = "fFtT"


class Reach(Enum):
    EXCLUSIVE = auto()
    INCLUSIVE = auto()
    LINES = auto()


class Target(NamedTuple):
    at: int
    reach: Reach = Reach.EXCLUSIVE


def _words(text: str, key: str) -> list[re.Match[str]]:
    """An empty line counts as one."""
    return list(re.finditer(rf"{BIG_WORD if key[-1].isupper() else WORD}|^$", text, re.MULTILINE))


def to_word(text: str, at: int, key: str, count: int, *, operates: bool) -> Target:
    starts = [word.start() for word in _words(text, key)]
    ahead = [at, *starts[bisect.bisect_right(starts, at) :][:count], len(text)]
    before, target = ahead[min(count, len(ahead) - 1) - 1 :][:2]
    end = line_end(text, before)
    if operates and target > end:
        # An operator stops at the end of the line on which its last word is.
        return Target(end if before < end else end + 1)
    return Target(target)


def to_word_end(text: str, at: int, key: str, count: int) -> Target:
    ends = [word.end() - 1 for word in _words(text, key) if word[0] and word.end() - 1 > at]
    return Target(ends[count - 1] if count <= len(ends) else on_a_character(text, len(text)), Reach.INCLUSIVE)


def back_by_words(text: str, at: int, key: str, count: int) -> Target | None:
    is_to_end = key[0] == "g"
    places = (max(word.start(), word.end() - 1) if is_to_end else word.start() for word in _words(text, key))
    behind = [0, *(place for place in places if 0 < place < at)]
    return (
        Target(behind[max(0, len(behind) - count)], Reach.INCLUSIVE if is_to_end else Reach.EXCLUSIVE)
        if at
        else None
    )


def find(text: str, at: int, key: str, char: str, count: int, *, is_repeated: bool) -> Target | None:
    start = line_start(text, at)
    end = line_end(text, at)
    short_by = 1 if key in "tT" else 0
    # A repeated `t` would otherwise stay where it is.
    skipped = short_by if is_repeated and count == 1 else 0
    if key.islower():
        found = [place - short_by for place in range(at + 1 + skipped, end) if text[place] == char]
    else:
        found = [place + short_by for place in range(at - 1 - skipped, start - 1, -1) if text[place] == char]
    if count > len(found):
        return None
    return Target(found[count - 1], Reach.INCLUSIVE if key.islower() else Reach.EXCLUSIVE)


def unmatched(text: str, at: int, wanted: str, other: str, step: int) -> int | None:
    """The next `wanted` bracket beyond `at` that no `other` one belongs to."""
    depth = 0
    for place in range(at + step, len(text) if step > 0 else -1, step):
        if text[place] == wanted and not depth:
            return place
        depth += {other: 1, wanted: -1}.get(text[place], 0)
    return None


def to_partner(text: str, at: int) -> Target | None:
    for place in range(at, line_end(text, at)):
        for opening, closing in PAIRS.items():
            if (char := text[place]) in (opening, closing):
                way = (closing, opening, 1) if char == opening else (opening, closing, -1)
                found = unmatched(text, place, *way)
                return None if found is None else Target(found, Reach.INCLUSIVE)
    return None


def to_paragraph(text: str, at: int, key: str, count: int) -> Target | None:
    if key == "}":
        places = [gap.end() for gap in re.finditer(r"[^\n]\n(?=\n|\Z)", text) if gap.end() > at]
        last = on_a_character(text, len(text))
        end = Target(last, Reach.INCLUSIVE if last < len(text) else Reach.EXCLUSIVE)
    else:
        gaps = re.finditer(r"^(?=\n[^\n])", text, re.MULTILINE)
        places = [gap.start() for gap in gaps if gap.start() < line_start(text, at)][::-1]
        end = Target(0)
    if count <= len(places):
        return Target(places[count - 1])
    return end if count == len(places) + 1 else None


def move(text: str, at: int, key: str, given: int, column: int, *, operates: bool) -> Target | None:
    """None if it fails. `given` is zero without a count, and `column` is the one that j and k keep to."""
    count = given or 1
    start = line_start(text, at)
    end = line_end(text, at)
    match key:
        case "h":
            return Target(max(start, at - count))
        case "l" | " ":
            return Target(min(end, at + count))
        case "0":
            return Target(start)
        case "^":
            return Target(first_non_blank(text, at))
        case "|":
            return Target(on_a_character(text, min(end, start + count - 1)))
        case "w" | "W":
            return to_word(text, at, key, count, operates=operates)
        case "e" | "E":
            return to_word_end(text, at, key, count)
        case "b" | "B" | "ge" | "gE":
            return back_by_words(text, at, key, count)
        case "%":
            return to_partner(text, at)
        case "{" | "}":
            return to_paragraph(text, at, key, count)
        case "gg" | "G":
            line = len(text) if key == "G" and not given else line_below(text, 0, count - 1) or 0
            return Target(first_non_blank(text, line), Reach.LINES)
    rows = {"j": count, "+": count, "k": -count, "-": -count}.get(key, count - 1)
    if (below := line_below(text, at, rows)) is None:
        return None
    if key == "$":
        return Target(line_end(text, below))
    return Target(
        min(below + column, line_end(text, below)) if key in "jk" else first_non_blank(text, below),
        Reach.LINES,
    )
