"""Syntax colours for lines of code, through Pygments, a window at a time."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from rich.style import Style

from dsh_tui.view.kit.palette import PLAIN, Palette
from dsh_tui.view.kit.text.spans import TAB, Span, Spans

if TYPE_CHECKING:
    from pygments.lexer import Lexer

WINDOW = 200
_LOOK_BACK = 100
_LONGEST_LEXED = 1000
_LIVE_LINES = 6


@lru_cache(maxsize=128)
def _lexer(language: str) -> "Lexer | None":
    """By a language's name or a file's."""
    from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
    from pygments.util import ClassNotFound

    for find in (get_lexer_by_name, get_lexer_for_filename):
        try:
            return find(language, stripnl=False)
        except ClassNotFound:
            continue
    return None


def language_of(path: str) -> str:
    name = path.rpartition("/")[2]
    stem, _, extension = name.rpartition(".")
    return f"_.{extension}" if stem else name


@lru_cache(maxsize=512)
def _style(kind: tuple[str, ...], palette: Palette) -> Style:
    names = (".".join(kind[:depth]) for depth in range(len(kind), 0, -1))
    return next((palette.syntax[name] for name in names if name in palette.syntax), PLAIN)


def _lex(lines: Sequence[str], language: str, palette: Palette) -> list[tuple[Spans, bool]]:
    """Each line's spans, and whether lexing could start afresh after it."""
    lexer = _lexer(language) if language else None
    found: list[tuple[list[Span], bool]] = []
    if lexer is not None:
        spans: list[Span] = []
        source = "".join(f"{line}\n" if len(line) <= _LONGEST_LEXED else "\n" for line in lines)
        for kind, text in lexer.get_tokens(source):
            style = _style(kind, palette)
            *ended, rest = text.split("\n")
            for piece in ended:
                found.append(([*spans, (piece, style)], "String" not in kind and "Multiline" not in kind))
                spans = []
            if spans and spans[-1][1] is style:
                rest = spans.pop()[0] + rest
            spans.append((rest, style))
    found += [([], True)] * (len(lines) - len(found))
    # A lexer may drop or change characters. The text is never its to change.
    return [
        ([(text.replace("\t", TAB), style) for text, style in _faithful(spans, line) if text], restartable)
        for line, (spans, restartable) in zip(lines, found, strict=False)
    ]


def _faithful(spans: Spans, line: str) -> Spans:
    return spans if "".join(text for text, _ in spans) == line else [(line, PLAIN)]


class Highlighted:
    """The lines of one listing. While it is `growing`, only its last few are lexed again."""

    def __init__(self, language: str, palette: Palette, lines: Sequence[str] = ()) -> None:
        self._language = language
        self._palette = palette
        self.lines = lines
        self._growing = False
        self._windows: dict[int, list[Spans]] = {}
        self._live_start = 0
        self._frozen: list[Spans] = []
        self._tail: list[Spans] | None = None

    def update(self, lines: Sequence[str], *, growing: bool) -> None:
        """Only the last line may differ from before, and more may follow it."""
        self.lines = lines
        self._growing = growing
        self._tail = None

    def __getitem__(self, number: int) -> Spans:
        start = number - number % WINDOW
        if self._growing and start + WINDOW >= len(self.lines):
            return self._live(start, number - start)
        if start not in self._windows:
            if len(self._windows) > 8:
                self._windows.clear()
            first = self._fresh_start(start)
            lexed = _lex(self.lines[first : start + WINDOW], self._language, self._palette)
            self._windows[start] = [spans for spans, _ in lexed[start - first :]]
        return self._windows[start][number - start]

    def _fresh_start(self, start: int) -> int:
        """An unindented line after a blank one is very likely outside any string or comment."""
        lines = self.lines
        near = range(start, max(start - _LOOK_BACK, 0), -1)
        return next((at for at in near if not lines[at - 1] and lines[at][:1].isalpha()), start)

    def _live(self, start: int, offset: int) -> Spans:
        if start != self._live_start:
            self._live_start = start
            self._frozen = []
            self._tail = None
        if self._tail is None:
            lexed = _lex(self.lines[start + len(self._frozen) :], self._language, self._palette)
            ends = (at + 1 for at in range(len(lexed) - 2, -1, -1) if lexed[at][1])
            freeze = next(ends, 0) if len(lexed) > _LIVE_LINES else 0
            self._frozen += [spans for spans, _ in lexed[:freeze]]
            self._tail = [spans for spans, _ in lexed[freeze:]]
        return self._frozen[offset] if offset < len(self._frozen) else self._tail[offset - len(self._frozen)]
