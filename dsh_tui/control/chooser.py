"""A list to choose from, which stands above the composer and leaves the transcript in view."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from dsh_tui.control.matching import closeness
from dsh_tui.control.pages import Page, Pages, Verb

_MOST_IN_A_ROW = 6


@dataclass(frozen=True, slots=True)
class Option:
    label: str
    then: Callable[[], object]
    detail: str = ""
    aside: str = ""
    current: bool = False
    muted: bool = False
    hidden: str = ""
    """More text for the filter to find."""
    stays: bool = False
    """The list stays open behind what it does."""
    preview: Callable[[], object] | None = None
    cycle: Callable[[int], object] | None = None
    """Changes its value in place."""
    verbs: Mapping[str, Verb] = field(default_factory=dict)


class Chooser(Page):
    step_hint = "hint.change"

    def __init__(
        self,
        pages: Pages,
        title: str,
        options: Callable[[], Sequence[Option]] | None = None,
        *,
        note: str = "",
        filtered: bool = False,
        in_a_row: bool = False,
    ) -> None:
        """`title` and `note` are message keys. Without `options` it is loading, until `fill`."""
        self._pages = pages
        self.title, self.note = title, note
        self.placeholder = "picker.placeholder" if filtered else ""
        self.on_close: Callable[[], object] = lambda: None
        self.for_query: Callable[[str], Sequence[Option]] = lambda _: ()
        """Options that are made from what was typed. They come first."""
        self.shows_sample = False
        self.matches: Sequence[Option] = ()
        self.highlighted = 0
        self._in_a_row = in_a_row
        self._options: Callable[[], Sequence[Option]] | None = None
        if options is not None:
            self.fill(options)

    @property
    def loaded(self) -> bool:
        return self._options is not None

    @property
    def is_a_row(self) -> bool:
        """Left and Right go through the options, which stand side by side."""
        return self._in_a_row and not self.placeholder and 0 < len(self.matches) <= _MOST_IN_A_ROW

    @property
    def option(self) -> Option | None:
        return self.matches[self.highlighted] if self.matches else None

    @property
    def can_choose(self) -> bool:
        return bool(self.matches)

    @property
    def can_step(self) -> bool:
        return self.is_a_row or bool(self.option and self.option.cycle)

    @property
    def verbs(self) -> Mapping[str, Verb]:
        return self.option.verbs if self.option else {}

    def fill(self, options: Callable[[], Sequence[Option]]) -> None:
        self._options = options
        self.filter(self.query)

    def filter(self, query: str) -> None:
        self.query, self.highlighted = query, 0
        self.shown()
        if not query:
            self.highlighted = next((at for at, option in enumerate(self.matches) if option.current), 0)

    def shown(self) -> None:
        options, words = self._options() if self._options else (), self.query.casefold().split()
        if words:
            texts = [f"{one.label} {one.detail} {one.aside} {one.hidden}".casefold() for one in options]
            found = [
                one for one, text in zip(options, texts, strict=True) if all(word in text for word in words)
            ]
            options = found or [one for one in options if closeness("".join(words), one.label) is not None]
        self.matches = [*self.for_query(self.query.strip()), *options]
        self.highlighted = max(0, min(self.highlighted, len(self.matches) - 1))

    def move(self, rows: int) -> None:
        if self.matches:
            wanted, last = self.highlighted + rows, len(self.matches) - 1
            self.highlighted = wanted % (last + 1) if abs(rows) == 1 else max(0, min(wanted, last))
            if preview := self.matches[self.highlighted].preview:
                preview()

    def step(self, steps: int) -> None:
        if self.option and self.option.cycle:
            self.option.cycle(steps)
            self.shown()
        else:
            self.move(steps)

    def choose(self) -> None:
        if option := self.option:
            if not option.stays:
                self._pages.close()
            option.then()
            if self._pages.top is not None:
                self._pages.top.shown()

    def closed(self) -> None:
        self.on_close()
