"""A list to choose from, which stands above the composer and leaves the transcript in view."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field

from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.cursor import ListCursor
from dsh_tui.control.core.matching import closeness
from dsh_tui.control.core.services import Services
from dsh_tui.control.pages.page import Page, Pages, Verb
from dsh_tui.runtime.api import Api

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
    only_if_searched: bool = False
    stays: bool = False
    """The list stays open behind what it does."""
    preview: Callable[[], object] | None = None
    cycle: Callable[[int], object] | None = None
    """Changes its value in place."""
    verbs: Mapping[str, Verb] = field(default_factory=dict)


class Chooser(Page):
    kind = "chooser"

    def __init__(
        self,
        pages: Pages,
        title: str,
        options: Callable[[], Sequence[Option]] | None = None,
        *,
        note: str = "",
        filtered: bool = False,
        values: bool = False,
        for_query: Callable[[str], Sequence[Option]] = lambda _: (),
    ) -> None:
        """`title` and `note` are message keys. Without `options` it is loading, until `fill`.
        `values` are those of one thing, which a keymap may want side by side.
        `for_query` makes options from what was typed, which come first."""
        super().__init__()
        self._pages = pages
        self._for_query = for_query
        self._in_a_row = values and pages.cycles_values
        self._options: Callable[[], Sequence[Option]] | None = None
        self._cursor = ListCursor[Option](wraps=True)
        self.title = title
        self.note = note
        self.placeholder = "picker.placeholder" if filtered else ""
        if options is not None:
            self.fill(options)

    @property
    def cursor(self) -> ListCursor[Option]:
        return self._cursor

    @property
    def choose_hint(self) -> str:
        return "hint.card.pick"

    @property
    def step_hint(self) -> str:
        return "hint.change"

    @property
    def loaded(self) -> bool:
        return self._options is not None

    @property
    def is_a_row(self) -> bool:
        """Left and Right go through the options, which stand side by side."""
        return self._in_a_row and not self.placeholder and 0 < len(self.cursor) <= _MOST_IN_A_ROW

    @property
    def option(self) -> Option | None:
        return self.cursor.item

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
        self.query = query
        self.cursor.go_to(0)
        self.shown()
        if not query:
            self.cursor.go_to(next((at for at, option in enumerate(self.cursor.items) if option.current), 0))

    def shown(self) -> None:
        options = self._options() if self._options else ()
        words = self.query.casefold().split()
        if words:
            texts = [f"{one.label} {one.detail} {one.aside} {one.hidden}".casefold() for one in options]
            found = [
                one for one, text in zip(options, texts, strict=True) if all(word in text for word in words)
            ]
            options = found or [one for one in options if closeness("".join(words), one.label) is not None]
        else:
            options = [one for one in options if not one.only_if_searched]
        self.cursor.show([*self._for_query(self.query.strip()), *options], self.cursor.index)

    def move(self, rows: int) -> None:
        super().move(rows)
        if self.option and self.option.preview:
            self.option.preview()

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


def open_loading(
    page: Chooser,
    load: Callable[[Api], Awaitable[Sequence[Option]]],
    services: Services,
    connection: DshConnection,
    pages: Pages,
) -> None:
    """Open it at once, and fill it when DSH has answered."""

    async def fill() -> None:
        try:
            options = await load(await connection.connected())
        except Exception:
            stop_watching()
            if pages.top is page:
                pages.close()
            raise
        page.fill(lambda: options)
        services.changed()

    # Closing it after a failure must not cancel the task that is about to report that failure.
    stop_watching = page.closing.subscribe(services.start(fill()).cancel)
    pages.open(page)


def do_or_choose(pages: Pages, title: str, options: Sequence[Option]) -> None:
    """Do the only thing, or let the person pick one of several."""
    if len(options) == 1:
        options[0].then()
    elif options:
        pages.open(Chooser(pages, title, lambda: options))
