"""One side of the file browser: a folder on one machine, and the place in it."""

import asyncio
import posixpath
import stat
from collections.abc import Awaitable, Callable

from dsh_tui.config.files import Explained
from dsh_tui.control.window import Window
from dsh_tui.remote.files import Files, Item, absolute, in_order

PARENT = Item("..", stat.S_IFDIR, 0, 0)
_ALIKE = 16
"""Names that differ only in case stand together."""


def _prepared(found: list[Item]) -> list[tuple[list[Item], list[str]]]:
    """With and without the hidden ones: the items in order, and their names as a filter sees them."""
    every = in_order(found)
    usual = [one for one in every if not one.name.startswith(".")]
    return [(items, [one.name.casefold() for one in items]) for items in (every, usual)]


class Folder:
    def __init__(self, window: Window, host: str, path: str, files: Callable[[], Awaitable[Files]]) -> None:
        self._window, self.host, self.path, self.files = window, host, path, files
        self._every, self._usual = _prepared([])
        self._query, self._shows_hidden = "", False
        self._loading: asyncio.Task[None] | None = None
        self.shown: list[Item] = []
        self.highlighted = 0
        self.is_loaded = False
        self.on_failure: Callable[[Explained], None] = lambda _: None

    @property
    def is_loading(self) -> bool:
        return self._loading is not None and not self._loading.done()

    @property
    def item(self) -> Item | None:
        return self.shown[self.highlighted] if self.shown else None

    @property
    def entries(self) -> list[Item]:
        return self.shown[self.shown[:1] == [PARENT] :]

    def path_of(self, name: str) -> str:
        return posixpath.normpath(posixpath.join(self.path, name))

    def narrow(self, query: str, shows_hidden: bool, name: str = "") -> None:
        """`name` is the one to highlight."""
        self._query, self._shows_hidden, query = query, shows_hidden, query.casefold()
        items, names = self._every if shows_hidden or query.startswith(".") else self._usual
        if query:
            kept = [at for at, folded in enumerate(names) if query in folded]
            items, names = [items[at] for at in kept], [names[at] for at in kept]
        above = [PARENT] * (self.is_loaded and self.path != "/" and query in ("", ".."))
        self.shown, wanted = above + items, name.casefold() or query
        if wanted in names:
            at = names.index(wanted)
            alike = (step for step, one in enumerate(items[at : at + _ALIKE]) if one.name == name)
            self.highlighted = len(above) + at + next(alike, 0)
        else:
            self.highlighted = max(0, min(self.highlighted, len(self.shown) - 1)) if name else 0

    def load(self, path: str | None = None, name: str = "") -> None:
        """Without a `path`, the same one again. If it cannot be listed, what shows stays."""

        async def load() -> None:
            try:
                files = await self.files()
                wanted = absolute(files, path or self.path, self.path if self.is_loaded else "")
                self._every, self._usual = await asyncio.to_thread(_prepared, await files.list(wanted))
            except Explained as error:
                self.on_failure(error)
            else:
                stay = self.item.name if self.item and wanted == self.path else ""
                self.path, self.is_loaded = wanted, True
                self.narrow(self._query, self._shows_hidden, name or stay)
            self._window.changed()

        self.stop()
        self._loading = self._window.start(load())

    def stop(self) -> None:
        if self._loading:
            self._loading.cancel()
