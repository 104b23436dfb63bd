"""The one contract of a page, and the stack of those that are open."""

import asyncio
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar, NamedTuple, TypeVar

from dsh_tui.config.keymaps import Keymap
from dsh_tui.control.cards.queue import CardQueue
from dsh_tui.control.core.actions import Action, Hint
from dsh_tui.control.core.cursor import ListCursor
from dsh_tui.control.core.interfaces import Field
from dsh_tui.control.core.key_owner import ON_PAGE
from dsh_tui.control.core.services import Services
from dsh_tui.document.entries import Level
from dsh_tui.signals import Signal

VERBS = (
    "switch",
    "switch_back",
    "save",
    "toggle",
    "add",
    "edit",
    "remove",
    "stop",
    "refresh",
    "search",
    "more",
)
"""Each is the action `page.<verb>`, so that a key does the same kind of thing on every page."""
TO_THE_END = 1_000_000_000


class Verb(NamedTuple):
    label: str
    """A message key. Without one it has no button."""
    run: Callable[[], object]


class Note(NamedTuple):
    """What a page has to say about the last thing that was done on it."""

    text: str = ""
    level: Level = Level.INFO


class Scroll(NamedTuple):
    rows: int = 0
    pages: int = 0


class Page:
    """It holds what a page shows and what its keys do. The view that is registered for its `kind` draws it.

    A page with a `cursor` is a list, and its keys move that. Any other passes them on as `scrolled`."""

    kind: ClassVar[str]
    is_a_document: ClassVar[bool] = False
    """What is typed goes into a whole text, rather than a filter."""
    is_for_terminal: ClassVar[bool] = False
    """The terminal stays in view."""
    takes_letters: ClassVar[bool] = False
    """Letters are its keys: they act at once, and none goes to the draft."""
    needs_dsh = True
    """It closes when the connection that it has loaded from is lost."""
    placeholder = ""
    """The message key of the filter's hint. A page that has one takes the typing."""

    def __init__(self) -> None:
        self.query = ""
        self.scrolled = Signal[[Scroll]]()
        self.closing = Signal[[]]()
        self._tasks: list[asyncio.Task[None]] = []

    @property
    def cursor(self) -> ListCursor[Any] | None:
        return None

    @property
    def can_choose(self) -> bool:
        return bool(self.cursor)

    @property
    def can_step(self) -> bool:
        return False

    @property
    def verbs(self) -> Mapping[str, Verb]:
        """Those that can be done now."""
        return {}

    @property
    def choose_hint(self) -> str:
        """The message key of what Enter does. Empty for no hint."""
        return "hint.page.choose"

    @property
    def choose_keys(self) -> str:
        """For that hint, in place of Enter."""
        return ""

    @property
    def step_hint(self) -> str:
        """The message key of what Left and Right do."""
        return "hint.unfold"

    @property
    def status(self) -> str:
        """For the status line."""
        return ""

    def own(self, task: asyncio.Task[None]) -> None:
        """It is cancelled when the page closes."""
        self._tasks = [*(one for one in self._tasks if not one.done()), task]

    def update(self) -> None:
        """Catch up with what it lists. It is called before each key and each frame."""

    def shown(self) -> None:
        """It is on top again."""

    def take_key(self, key: str, text: str | None) -> bool:
        """For a page whose keys are a language of their own. True if the keymap is not to see this one."""
        return False

    def filter(self, query: str) -> None:
        self.query = query

    def step(self, steps: int) -> None:
        """Left, for a negative number."""

    def move(self, rows: int) -> None:
        """Up, for a negative number."""
        if self.cursor is None:
            self.scrolled.emit(Scroll(rows=rows))
        else:
            self.cursor.move(rows)

    def move_pages(self, pages: int) -> None:
        if self.cursor is None:
            self.scrolled.emit(Scroll(pages=pages))
        else:
            self.move(pages * self.cursor.page_rows)

    def move_to(self, *, end: bool) -> None:
        self.move(TO_THE_END if end else -TO_THE_END)

    def choose(self) -> None:
        """Act on what is highlighted."""

    def click(self, index: int) -> None:
        if self.cursor is not None:
            self.cursor.go_to(index)
            self.choose()

    def dismissed(self) -> bool:
        """By the person, and not to make way for something else. True keeps it open."""
        return False

    def closed(self) -> None:
        for task in self._tasks:
            task.cancel()
        self.closing.emit()


P = TypeVar("P", bound=Page)


class Pages:
    """One chat's open pages. It is a stack, so that closing a detail returns to its list."""

    def __init__(
        self, services: Services, query: Field, cards: CardQueue, keymap: Callable[[], Keymap]
    ) -> None:
        self._services = services
        self._query = query
        self._cards = cards
        self._keymap = keymap
        self._stack: list[Page] = []
        self.opened = Signal[[Page]]()

    def __contains__(self, page: Page) -> bool:
        return page in self._stack

    @property
    def top(self) -> Page | None:
        """The one that has the keys."""
        return None if self._cards.is_modal else self.last

    @property
    def last(self) -> Page | None:
        """It stays in view behind a question of its own."""
        return self._stack[-1] if self._stack else None

    @property
    def takes_typing(self) -> bool:
        return self.top is not None and bool(self.top.placeholder)

    @property
    def cycles_values(self) -> bool:
        """The keymap wants the values of one thing side by side, or changed in place."""
        return self._keymap().style.choices == "cycle"

    def action(
        self,
        action_id: str,
        kind: type[P],
        act: Callable[[P], object],
        suits: Callable[[P], object] = lambda _: True,
        hint: Hint | None = None,
    ) -> Action:
        """One that applies on one kind of page."""
        return Action(
            action_id,
            lambda: isinstance(self.top, kind) and act(self.top),
            lambda: isinstance(self.top, kind) and suits(self.top),
            scope=ON_PAGE,
            hint=hint,
        )

    def down_from_last(self) -> Iterator[Page]:
        return reversed(self._stack)

    def open(self, page: Page) -> None:
        """In place of whatever is open."""
        self.close_all()
        self.push(page)

    def push(self, page: Page) -> None:
        self._stack.append(page)
        self.opened.emit(page)
        page.update()
        self.show_query()

    def close(self) -> None:
        if self._stack:
            self._stack.pop().closed()
            if self.last is not None:
                self.last.shown()
            self.show_query()

    def dismiss(self) -> None:
        if self.last is not None and not self.last.dismissed():
            self.close()

    def close_all(self) -> None:
        while self._stack:
            self.close()

    def update(self) -> None:
        for page in self._stack:
            page.update()

    def take_query(self) -> None:
        """Call when the person may have changed the filter's text."""
        if (page := self.top) and page.placeholder and page.query != self._query.value:
            page.filter(self._query.value)

    def show_query(self) -> None:
        """Call when a page has changed its own."""
        self._query.set_value(self.last.query if self.last else "")
        self._services.changed()
