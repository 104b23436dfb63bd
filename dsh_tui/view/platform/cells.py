"""A strip as the cells of a terminal, and the shortest change from one look to another."""

import functools
import re
import zlib
from typing import NamedTuple

from rich.cells import cell_len, split_graphemes
from rich.color import Color, ColorSystem
from rich.style import Style
from textual.strip import Strip

# The code that turns each on, and the one that turns it off.
_ATTRIBUTES = {
    "bold": ("1", "22"),
    "dim": ("2", "22"),
    "italic": ("3", "23"),
    "underline": ("4", "24"),
    "blink": ("5", "25"),
    "reverse": ("7", "27"),
    "conceal": ("8", "28"),
    "strike": ("9", "29"),
}
_SHOWN_ON_A_SPACE = {"underline", "reverse", "strike"}
_ONE_CELL_EACH = re.compile(
    "[ -~\u00a1-\u00ac\u00ae-\u02ff\u0391-\u0482\u2010-\u2027\u2190-\u21ff\u2500-\u25fc\u2800-\u28ff]*"
)
_SURELY_WIDE = re.compile("[\u3000-\u3029\u3041-\u3096\u30a0-\u30ff\u4e00-\u9fff\uac00-\ud7a3\uff01-\uff60]")


class Pen(NamedTuple):
    ink: str = "39"
    paper: str = "49"
    attributes: tuple[str, ...] = ()
    link: str = ""


class Cells(NamedTuple):
    glyphs: list[str]
    """The second cell of a wide one is empty."""
    pens: list[Pen]
    text: str
    is_sure: bool
    """Terminals agree on the width of each glyph. They do not on emoji, or on what is made of several."""


def _code(colour: Color | None, system: ColorSystem | None, *, is_ink: bool) -> str:
    shown = colour.downgrade(system) if colour and system else Color.default()
    return ";".join(shown.get_ansi_codes(foreground=is_ink))


@functools.lru_cache(4096)
def _pens_of(style: Style, system: ColorSystem | None) -> tuple[Pen, Pen]:
    """For a glyph, and for a space, of which mostly only the paper shows."""
    attributes = tuple(name for name in _ATTRIBUTES if getattr(style, name))
    paper = _code(style.bgcolor, system, is_ink=False)
    pen = Pen(_code(style.color, system, is_ink=True), paper, attributes, style.link or "")
    return pen, for_a_space(pen)


@functools.lru_cache(4096)
def for_a_space(pen: Pen) -> Pen:
    return pen if pen.link or _SHOWN_ON_A_SPACE.intersection(pen.attributes) else Pen(paper=pen.paper)


def cells_of(strip: Strip, system: ColorSystem | None) -> Cells:
    glyphs: list[str] = []
    pens: list[Pen] = []
    is_sure = True
    for text, style, _ in strip:
        pen, space = _pens_of(style or Style.null(), system)
        added = list(text)
        if not _ONE_CELL_EACH.fullmatch(text):
            added = []
            for start, end, width in split_graphemes(text)[0]:
                glyph = text[start:end]
                is_sure = is_sure and is_of_sure_width(glyph)
                if width:
                    added += [glyph, *[""] * (width - 1)]
        glyphs += added
        pens += (
            [space] * len(text) if not text.strip(" ") else [space if one == " " else pen for one in added]
        )
    return Cells(glyphs, pens, strip.text.rstrip(), is_sure)


@functools.lru_cache(4096)
def is_of_sure_width(glyph: str) -> bool:
    return len(glyph) <= 1 and (
        (cell_len(glyph) <= 1 and glyph < "\u3000") or bool(_SURELY_WIDE.match(glyph))
    )


@functools.lru_cache(4096)
def change(old: Pen, new: Pen) -> str:
    ended = {_ATTRIBUTES[name][1] for name in old.attributes if name not in new.attributes}
    # One code ends both bold and dim.
    begun = [name for name in new.attributes if name not in old.attributes or _ATTRIBUTES[name][1] in ended]
    codes = [*sorted(ended), *(_ATTRIBUTES[name][0] for name in begun)]
    codes += [colour for colour, before in ((new.ink, old.ink), (new.paper, old.paper)) if colour != before]
    sequence = f"\x1b[{';'.join(codes)}m" if codes else ""
    if codes and new[:3] == Pen()[:3]:
        sequence = "\x1b[m"
    if new.link != old.link:
        # By its id, a terminal takes a link that is wrapped for one.
        name = f"id={zlib.crc32(new.link.encode(errors='replace')):x}" if new.link else ""
        sequence += f"\x1b]8;{name};{new.link}\x1b\\"
    return sequence
