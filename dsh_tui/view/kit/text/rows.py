"""A row of the screen, which knows which of its parts are content and which are decoration."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from dsh_tui.sanitize import clean
from dsh_tui.view.kit.text.spans import TAB, TAB_MARK, Spans, shortened, text_of, width_of, wrap


@dataclass(slots=True)
class Row:
    body: Spans = ()
    gutter: Spans = ()
    """Left of the body, and not copied."""
    aside: Spans = ()
    """At the right edge, and not copied."""
    fill: Style | None = None
    """The background of the whole row, less `inset` cells on the left."""
    inset: int = 0
    joint: str = "\n"
    """What a copy puts between the row above and this one."""
    copied: bool = True
    copy_as: str | None = None
    """What a copy gets, whole, when the body is more than one text."""
    on_click: Callable[[], object] | None = field(default=None, compare=False)
    targets: Sequence[tuple[int, int, Callable[[], object]]] = field(default=(), compare=False)
    """In place of `on_click`: the cells where each starts and ends, and what a click there does."""
    _drawn: Strip | None = field(default=None, init=False, compare=False, repr=False)
    _base: Style | None = field(default=None, init=False, compare=False, repr=False)

    @property
    def text(self) -> str:
        return text_of(self.body)

    def copy_text(self, start: int, end: int | None) -> str:
        text = self.text[start:end] if self.copy_as is None else self.copy_as
        return text.replace(TAB, "\t").replace(TAB_MARK, " ")

    def indented(self, gutter: Spans) -> "Row":
        return replace(self, gutter=[*gutter, *self.gutter], inset=self.inset + width_of(gutter))

    def spans(self, width: int) -> Spans:
        """All of it as it would be drawn, to be part of a wider row."""
        return [(segment.text, segment.style or Style.null()) for segment in self._draw(width, Style.null())]

    def strip(
        self, width: int, base: Style, finish: Callable[[list[Segment]], list[Segment]] = list
    ) -> Strip:
        if self._drawn is None or self._drawn.cell_length != width or self._base is not base:
            self._base = base
            self._drawn = Strip(finish(self._draw(width, base)), width)
        return self._drawn

    def _draw(self, width: int, base: Style) -> list[Segment]:
        aside = self.aside and shortened(
            self.aside, max(width * 2 // 3, width - width_of([*self.gutter, *self.body]) - 1)
        )
        room = width - width_of(aside)
        main = shortened([*self.gutter, *self.body], room - 1 if aside else room)
        filled = base + self.fill
        segments = []
        at = 0
        for text, style in (*main, (" " * (room - width_of(main)), Style.null()), *aside):
            if text:
                shown = text if text.isprintable() else _printable(text)
                segments.append(Segment(shown, (filled if at >= self.inset else base) + style))
                at += len(text)
        return segments


def _printable(text: str) -> str:
    """The last line of defence. Callers clean text first, while its sequences are still whole."""
    return clean(text).replace(TAB_MARK, " ").replace("\t", " ").replace("\n", " ")


def paragraph(
    spans: Spans, width: int, gutter: Spans = (), *, hanging: Spans | None = None, at_words: bool = True
) -> list[Row]:
    """Wrapped rows. Those after the first get `hanging` as their gutter, or blanks as wide."""
    indent = width_of(gutter)
    rest = [(" " * indent, Style.null())] if hanging is None else hanging
    return [
        Row(body, rest if place else gutter, joint=joint)
        for place, (body, joint) in enumerate(wrap(spans, width - indent, at_words=at_words))
    ]


def plain_text(rows: Sequence[Row], width: int) -> list[str]:
    return [row.strip(width, Style.null()).text.rstrip() for row in rows]
