"""One side of the file browser: a folder on one machine, and the place in it."""

import asyncio
import fnmatch
import posixpath
import re
import stat
from collections.abc import Awaitable, Callable

from dsh_tui.config.files import Explained
from dsh_tui.control.core.cursor import ListCursor
from dsh_tui.control.core.services import Services
from dsh_tui.remote.files import Files, Item, absolute, in_order
from dsh_tui.signals import Signal

PARENT = Item("..", stat.S_IFDIR, 0, 0)
_GLOB = re.compile(r"[*?[]")
_ALIKE = 16
"""Names that differ only in case stand together."""


def _prepared(found: list[Item]) -> list[tuple[list[Item], list[str]]]:
    """With and without the hidden ones: the items in order, and their names as a filter sees them."""
    every = in_order(found)
    usual = [one for one in every if not one.name.startswith(".")]
    return [(items, [one.name.casefold() for one in items]) for items in (every, usual)]


class Folder:
    def __init__(
        self, services: Services, host: str, path: str, files: Callable[[], Awaitable[Files]]
    ) -> None:
        self._services = services
        self.host = host
        self.path = path
        self.files = files
        self._every, self._usual = _prepared([])
        self._query = ""
        self._shows_hidden = False
        self._loading: asyncio.Task[None] | None = None
        self.cursor = ListCursor[Item]()
        self.is_loaded = False
        self.failed = Signal[[Explained]]()

    @property
    def is_loading(self) -> bool:
        return self._loading is not None and not self._loading.done()

    @property
    def item(self) -> Item | None:
        return self.cursor.item

    @property
    def entries(self) -> list[Item]:
        shown = self.cursor.items
        return list(shown[1:] if shown and shown[0] is PARENT else shown)

    def path_of(self, name: str) -> str:
        return posixpath.normpath(posixpath.join(self.path, name))

    def narrow(self, query: str, shows_hidden: bool, name: str = "") -> None:
        """`name` is the one to highlight."""
        self._query = query
        self._shows_hidden = shows_hidden
        query = query.casefold()
        items, names = self._every if shows_hidden or query.startswith(".") else self._usual
        if query:
            kept = [at for at, folded in enumerate(names) if query in folded]
            if _GLOB.search(query):
                matches = re.compile(fnmatch.translate(query)).match
                kept = sorted({*kept, *(at for at, folded in enumerate(names) if matches(folded))})
            items = [items[at] for at in kept]
            names = [names[at] for at in kept]
        has_parent = self.is_loaded and self.path != "/" and query in ("", "..")
        above = [PARENT] if has_parent else []
        wanted = name.casefold() or query
        index = self.cursor.index if name else 0
        if wanted in names:
            at = names.index(wanted)
            alike = (step for step, one in enumerate(items[at : at + _ALIKE]) if one.name == name)
            index = len(above) + at + next(alike, 0)
        self.cursor.show(above + items, index)

    def load(self, path: str | None = None, name: str = "") -> None:
        """Without a `path`, the same one again. If it cannot be listed, what shows stays."""

        async def load() -> None:
            try:
                files = await self.files()
                wanted = absolute(files, path or self.path, self.path if self.is_loaded else "")
                self._every, self._usual = await asyncio.to_thread(_prepared, await files.list(wanted))
            except Explained as error:
                self.failed.emit(error)
            else:
                stay = self.item.name if self.item and wanted == self.path else ""
                self.path = wanted
                self.is_loaded = True
                self.narrow(self._query, self._shows_hidden, name or stay)
            self._services.changed()

        self.stop()
        self._loading = self._services.start(load())

    def stop(self) -> None:
        if self._loading:
            self._loading.cancel()
