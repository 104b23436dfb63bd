"""The file browser: this machine beside a host, and what can be done between them."""

import asyncio
import posixpath
from collections.abc import Awaitable, Callable, Mapping
from functools import partial

from dsh_tui.config.files import Explained
from dsh_tui.config.keys import key_label, types_text
from dsh_tui.control.cards.card import TextReply
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.core.actions import Actions
from dsh_tui.control.core.cursor import ListCursor
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.remote.copies import Copies
from dsh_tui.control.features.remote.folders import PARENT, Folder
from dsh_tui.control.machines.remotes import Remotes
from dsh_tui.control.pages.chooser import Chooser, Option
from dsh_tui.control.pages.page import Note, Page, Pages, Verb
from dsh_tui.document.entries import Level
from dsh_tui.remote.copy_words import replacements
from dsh_tui.remote.files import Files, Item, absolute, make_folders, remove, rename
from dsh_tui.remote.transfer import Transfer


class Browser(Page):
    placeholder = "browser.placeholder"
    needs_dsh = False
    kind = "browser"

    def __init__(
        self,
        services: Services,
        actions: Actions,
        current: CurrentSession,
        pages: Pages,
        dialogs: Dialogs,
        remotes: Remotes,
        copies: Copies,
        host: str,
    ) -> None:
        super().__init__()
        self._services = services
        self._actions = actions
        self._current = current
        self._pages = pages
        self._dialogs = dialogs
        self._remotes = remotes
        self._copies = copies
        self._words = services.words
        self.copies = self._copies
        machines = self._remotes.machines

        async def here() -> Files:
            return machines.here

        async def there() -> Files:
            asker = self._remotes.asker(lambda: self._pages.last is self)
            return await (await machines.pool.connect(host, asker)).files()

        self.sides = (
            Folder(self._services, "", str(self._current.directory), here),
            Folder(self._services, host, "~", there),
        )
        self.side = self.sides[1]
        self.shows_hidden = False
        self.note = Note()
        self._stop_listening: Callable[[], None] | None = None
        for side in self.sides:
            side.failed.subscribe(self._failed)

    @property
    def cursor(self) -> ListCursor[Item]:
        return self.side.cursor

    @property
    def step_hint(self) -> str:
        return "hint.browser.step"

    @property
    def other(self) -> Folder:
        return self.sides[1] if self.side is self.sides[0] else self.sides[0]

    @property
    def can_choose(self) -> bool:
        return self._is_path or bool(self.side.item and (self.side.item.is_folder or self.side.item.is_link))

    @property
    def can_step(self) -> bool:
        return not self.query

    @property
    def verbs(self) -> Mapping[str, Verb]:
        verbs = {
            "switch": Verb("verb.other_side", lambda: self.go_to(self.other)),
            "switch_back": Verb("", lambda: self.go_to(self.other)),
            "toggle": Verb("", self._toggle_hidden),
            "refresh": Verb("" if self.side.is_loaded else "verb.retry", self._reload),
            "more": Verb("verb.more", self._more),
        }
        if self.side.is_loaded:
            verbs["add"] = Verb("verb.new_folder", self._make_folder)
        if (item := self.side.item) and item is not PARENT:
            verbs["edit"] = Verb("verb.rename", partial(self._rename, item))
            verbs["remove"] = Verb("verb.delete", partial(self._remove, item))
            if self.other.is_loaded:
                verbs["save"] = Verb(
                    "verb.download" if self.side.host else "verb.upload", partial(self._copy, [item])
                )
        return verbs | ({"stop": Verb("verb.stop", self.copies.cancel)} if self.copies.waiting else {})

    @property
    def _is_path(self) -> bool:
        return "/" in self.query or self.query == "~"

    def open(self) -> None:
        self._pages.open(self)
        self._stop_listening = self.copies.ended.subscribe(self._copied)
        self._reload()

    def closed(self) -> None:
        super().closed()
        if self._stop_listening:
            self._stop_listening()
        self.filter("")
        for side in self.sides:
            side.stop()

    def go_to(self, side: Folder) -> None:
        self._clear_query()
        self.side = side

    def filter(self, query: str) -> None:
        self.query = query
        stay = self.side.item.name if self.side.item and not query else ""
        self.side.narrow("" if self._is_path else query, self.shows_hidden, stay)

    def click_in(self, side: Folder, index: int) -> None:
        """The first click highlights, and a second opens."""
        if side is self.side and side.cursor.index == index:
            self.choose()
            return
        item = side.cursor.items[index]
        self.go_to(side)
        if not side.cursor.select(item):
            side.cursor.go_to(0)

    def step(self, steps: int) -> None:
        if steps < 0:
            self._enter("..")
        elif self.can_choose and self.side.item is not PARENT:
            self.choose()

    def choose(self) -> None:
        if self._is_path:
            self._enter(self.query.strip())
        elif self.can_choose and self.side.item:
            self._enter(f"./{self.side.item.name}")

    def _enter(self, path: str) -> None:
        self._clear_query()
        self.note = Note()
        self.side.load(path, posixpath.basename(self.side.path) if path in ("..", "./..") else "")

    def _clear_query(self) -> None:
        self.filter("")
        self._pages.show_query()

    def _reload(self) -> None:
        self.note = Note()
        for side in self.sides:
            side.load()

    def _failed(self, error: Explained) -> None:
        self.note = Note(self._words.explain(error.problem), Level.ERROR)
        if self not in self._pages:
            self._services.notify(*self.note)

    def _toggle_hidden(self) -> None:
        self.shows_hidden = not self.shows_hidden
        for side in self.sides:
            side.narrow(
                self.query if side is self.side else "",
                self.shows_hidden,
                side.item.name if side.item else "",
            )

    def _more(self) -> None:
        words = self._words
        entries = self.side.entries

        def option(label: str, then: Callable[[], object], verb: str) -> Option:
            keys = [key for key in self._actions.keys_of(f"page.{verb}") if not types_text(key)]
            return Option(words(label), then, aside="".join(map(key_label, keys[:1])))

        options = [
            option("browser.hide" if self.shows_hidden else "browser.show", self._toggle_hidden, "toggle"),
            option("browser.reload", self._reload, "refresh"),
        ]
        if entries and self.other.is_loaded:
            options.append(
                Option(words("browser.copy_all", count=len(entries)), partial(self._copy, entries))
            )
        self._pages.push(Chooser(self._pages, "browser.more", lambda: options))

    def _change(self, side: Folder, work: Callable[[Files], Awaitable[object]], name: str = "") -> None:
        async def change() -> None:
            try:
                await work(await side.files())
                self.note = Note()
            except Explained as error:
                self._failed(error)
            side.load(name=name)

        self._clear_query()
        self.note = Note(self._words("browser.working"))
        self._services.start(change())

    def _make_folder(self) -> None:
        side = self.side
        folder = self.side.path

        def make(name: str) -> None:
            self._change(side, lambda files: make_folders(files, absolute(files, name, folder)), name)

        self._dialogs.for_text(self._words("browser.folder_name"), TextReply("", make))

    def _rename(self, item: Item) -> None:
        side = self.side
        folder = self.side.path
        old = self.side.path_of(item.name)

        def move(name: str) -> None:
            if name != item.name:
                self._change(side, lambda files: rename(files, old, absolute(files, name, folder)), name)

        self._dialogs.for_text(self._words("browser.new_name"), TextReply("", move), written=item.name)

    def _remove(self, item: Item) -> None:
        side = self.side
        path = self.side.path_of(item.name)
        self._dialogs.confirm(
            "confirm.delete_folder" if item.is_folder else "confirm.delete",
            "confirm.delete_yes",
            lambda: self._change(side, lambda files: remove(files, path, recursive=True)),
            f"{side.host}:{path}" if side.host else path,
            risky=True,
        )

    def _copy(self, items: list[Item]) -> None:
        source = self.side
        target = self.other
        pairs = [(source.path_of(one.name), target.path_of(one.name)) for one in items]

        async def prepare() -> Transfer | None:
            transfer = Transfer(await source.files(), await target.files(), pairs)
            await transfer.plan()
            return transfer if not transfer.overwrites or await self._may_replace(transfer) else None

        self.note = Note()
        name = self._words("tool.entries", count=len(items)) if items[1:] else items[0].name
        self.copies.add(f"{name} → {target.host or self._words('tunnel.here')}", prepare)

    async def _may_replace(self, transfer: Transfer) -> bool:
        answer = asyncio.Future[bool]()
        question = "confirm.replace"
        text = replacements(transfer, self._words)
        self._dialogs.confirm(
            question,
            "confirm.replace_yes",
            partial(answer.set_result, True),
            text,
            partial(answer.set_result, False),
            late=self._pages.top is not self,
            risky=True,
            lasting=True,
        )
        try:
            return await answer
        finally:
            self._dialogs.remove(question)

    def _copied(self, outcome: Note) -> None:
        for side in self.sides:
            # Not if that would dial again.
            if not side.host or self._remotes.machines.pool.live(side.host):
                side.load()
        self.note = outcome
