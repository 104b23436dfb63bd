"""The file browser: this machine beside a host, and what can be done between them."""

import asyncio
import posixpath
from collections.abc import Awaitable, Callable, Mapping
from functools import partial

from dsh_tui.config.files import Explained
from dsh_tui.config.keys import key_label, types_text
from dsh_tui.control.chooser import Chooser, Option
from dsh_tui.control.controller import Controller
from dsh_tui.control.deck import Writing
from dsh_tui.control.folders import PARENT, Folder
from dsh_tui.control.pages import Page, Verb
from dsh_tui.document.entries import Level
from dsh_tui.remote.files import Files, Item, absolute, make_folders, remove, rename
from dsh_tui.remote.transfer import Transfer

_MOST_NAMED = 5


class Browser(Page):
    placeholder = "browser.placeholder"
    needs_dsh = False
    step_hint = "hint.browser.step"

    def __init__(self, control: Controller, host: str) -> None:
        self._control, self._words, self._pages = control, control.words, control.pages
        machines, self.copies = control.remotes.machines, control.remotes.copies

        async def here() -> Files:
            return machines.here

        async def there() -> Files:
            asker = control.remotes.asker(lambda: control.pages.last is self)
            return await (await machines.pool.connect(host, asker)).files()

        self.sides = (
            Folder(control.window, "", str(control.sessions.directory), here),
            Folder(control.window, host, "~", there),
        )
        self.side = self.sides[1]
        self.shows_hidden = False
        self.note: tuple[str, Level] = "", Level.INFO
        self.height = 10
        for side in self.sides:
            side.on_failure = self._failed

    @property
    def other(self) -> Folder:
        return self.sides[self.side is self.sides[0]]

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
        self.copies.on_end = self._copied
        self._reload()

    def closed(self) -> None:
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

    def move(self, rows: int) -> None:
        self.side.highlighted = max(0, min(self.side.highlighted + rows, len(self.side.shown) - 1))

    def move_pages(self, pages: int) -> None:
        self.move(pages * self.height)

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
        self.note = "", Level.INFO
        self.side.load(path, posixpath.basename(self.side.path) if path in ("..", "./..") else "")

    def _clear_query(self) -> None:
        self.filter("")
        self._pages.show_query()

    def _reload(self) -> None:
        self.note = "", Level.INFO
        for side in self.sides:
            side.load()

    def _failed(self, error: Explained) -> None:
        self.note = self._words.explain(error.problem), Level.ERROR
        if self not in self._pages:
            self._control.window.notify(*self.note)

    def _toggle_hidden(self) -> None:
        self.shows_hidden = not self.shows_hidden
        for side in self.sides:
            side.narrow(
                self.query * (side is self.side), self.shows_hidden, side.item.name if side.item else ""
            )

    def _more(self) -> None:
        words, entries = self._words, self.side.entries

        def option(label: str, then: Callable[[], object], verb: str) -> Option:
            keys = [key for key in self._control.actions.keys_of(f"page.{verb}") if not types_text(key)]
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
                self.note = "", Level.INFO
            except Explained as error:
                self._failed(error)
            side.load(name=name)

        self._clear_query()
        self.note = self._words("browser.working"), Level.INFO
        self._control.window.start(change())

    def _make_folder(self) -> None:
        side, folder = self.side, self.side.path

        def make(name: str) -> None:
            self._change(side, lambda files: make_folders(files, absolute(files, name, folder)), name)

        self._control.ask.for_text(self._words("browser.folder_name"), Writing("", make))

    def _rename(self, item: Item) -> None:
        side, folder, old = self.side, self.side.path, self.side.path_of(item.name)

        def move(name: str) -> None:
            if name != item.name:
                self._change(side, lambda files: rename(files, old, absolute(files, name, folder)), name)

        self._control.ask.for_text(self._words("browser.new_name"), Writing("", move), written=item.name)

    def _remove(self, item: Item) -> None:
        side, path = self.side, self.side.path_of(item.name)
        self._control.ask.confirm(
            "confirm.delete_folder" if item.is_folder else "confirm.delete",
            "confirm.delete_yes",
            lambda: self._change(side, lambda files: remove(files, path, recursive=True)),
            f"{side.host}:" * bool(side.host) + path,
            risky=True,
        )

    def _copy(self, items: list[Item]) -> None:
        source, target = self.side, self.other
        pairs = [(source.path_of(one.name), target.path_of(one.name)) for one in items]

        async def prepare() -> Transfer | None:
            transfer = Transfer(await source.files(), await target.files(), pairs)
            await transfer.plan()
            return (
                transfer if not transfer.overwrites or await self._may_replace(transfer.overwrites) else None
            )

        self.note = "", Level.INFO
        name = self._words("tool.entries", count=len(items)) if items[1:] else items[0].name
        self.copies.add(f"{name} → {target.host or self._words('tunnel.here')}", prepare)

    async def _may_replace(self, paths: list[str]) -> bool:
        answer, question = asyncio.Future[bool](), "confirm.replace"
        text = "\n".join([self._words("browser.differ", count=len(paths)), *paths[:_MOST_NAMED]])
        self._control.ask.confirm(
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
            self._control.deck.remove(question)

    def _copied(self, text: str, level: Level) -> bool:
        if self in self._pages:
            for side in self.sides:
                # Not if that would dial again.
                if not side.host or self._control.remotes.machines.pool.live(side.host):
                    side.load()
            self.note = text, level
        return self in self._pages
