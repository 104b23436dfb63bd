"""A cell's colours and attributes, packed into one number, and the SGR sequence that changes them."""

from functools import lru_cache

BOLD, DIM, ITALIC, UNDERLINE, REVERSE, CONCEAL, STRIKE = (1 << bit for bit in range(7))
_INK = 7
_PAPER = 32
_COLOUR = (1 << 25) - 1
TRUE_COLOUR = 1 << 24
"""A colour is 0 for the default, 1 plus its number in the palette, or this plus its RGB."""
BACKGROUND = _COLOUR << _PAPER
LINK = 57
MOST_LINKS = 127
"""The bits from LINK on are the number of a link's address."""

_ON = {1: BOLD, 2: DIM, 3: ITALIC, 4: UNDERLINE, 7: REVERSE, 8: CONCEAL, 9: STRIKE, 21: UNDERLINE}
_OFF = {22: BOLD | DIM, 23: ITALIC, 24: UNDERLINE, 27: REVERSE, 28: CONCEAL, 29: STRIKE}
_SIMPLE = {39: (_INK, 0), 49: (_PAPER, 0)} | {
    first + number: (place, 1 + bright + number)
    for first, place, bright in ((30, _INK, 0), (40, _PAPER, 0), (90, _INK, 8), (100, _PAPER, 8))
    for number in range(8)
}
_EXTENDED = {38: _INK, 48: _PAPER, 58: None}


def colours_of(pen: int) -> tuple[int, int]:
    return pen >> _INK & _COLOUR, pen >> _PAPER & _COLOUR


@lru_cache(maxsize=4096)
def after_sgr(pen: int, parameters: str) -> int:
    groups = [[int(part or 0) for part in group.split(":")] for group in parameters.split(";")]
    groups.reverse()
    while groups:
        code, *details = groups.pop()
        if code == 0:
            pen &= MOST_LINKS << LINK
        elif code in _OFF or (code == 4 and details == [0]):
            pen &= ~_OFF.get(code, UNDERLINE)
        elif code in _ON:
            pen |= _ON[code]
        elif code in _SIMPLE:
            pen = _coloured(pen, *_SIMPLE[code])
        elif code in _EXTENDED:
            if not details and groups:
                details = groups.pop()
                details += [groups.pop()[0] for _ in range(min(len(groups), 3 if details == [2] else 1))]
            if (place := _EXTENDED[code]) is not None and (colour := _extended(details)):
                pen = _coloured(pen, place, colour)
    return pen


def _coloured(pen: int, place: int, colour: int) -> int:
    return pen & ~(_COLOUR << place) | colour << place


def _extended(details: list[int]) -> int:
    match details:
        case [5, number] if number < 256:
            return 1 + number
        # With colons, a colour space may come first.
        case [2, red, green, blue] | [2, _, red, green, blue, *_] if max(red, green, blue) < 256:
            return TRUE_COLOUR | red << 16 | green << 8 | blue
    return 0
