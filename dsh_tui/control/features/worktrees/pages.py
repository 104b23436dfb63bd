"""The list of a repository's worktrees, and the table of a race."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass

from dsh_tui.config.files import Explained
from dsh_tui.config.worktrees import Worktree
from dsh_tui.control.core.cursor import ListCursor
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.worktrees.work import Work
from dsh_tui.control.pages.page import Note, Page, Verb
from dsh_tui.control.window.strip import TabState, TabStrip
from dsh_tui.document.document import ViewDocument
from dsh_tui.document.entries import Level
from dsh_tui.worktrees.holdings import Changes, Holdings, changes_of, holdings_of
from dsh_tui.worktrees.store import WorktreeStore

_LOOK_SECONDS = 2.0
_SHARE_OF_TIME = 0.2


@dataclass(frozen=True, slots=True)
class Listed:
    worktree: Worktree
    holdings: Holdings | None = None
    """None until it is known, or if git cannot tell."""
    changes: Changes | None = None
    tab: int = 0
    """Its number, if it has one."""
    state: TabState = TabState.IDLE
    activity: str = ""
    document: ViewDocument | None = None


@dataclass(frozen=True, slots=True)
class Act:
    label: str
    """A message key."""
    run: Callable[[Worktree], Awaitable[object]]


class WorktreesPage(Page):
    """It looks at the worktrees every few seconds, and at once when their tabs change."""

    kind = "worktrees"
    needs_dsh = False

    def __init__(
        self,
        services: Services,
        strip: TabStrip,
        work: Work,
        work_of: Callable[[int], Work],
        directory: str,
        acts: Mapping[str, Act],
    ) -> None:
        """`acts` are by verb, and by `choose` for Enter. `work_of` takes a tab's place in the strip."""
        super().__init__()
        self._services = services
        self._strip = strip
        self._work = work
        self._work_of = work_of
        self._directory = directory
        self._acts = acts
        self._found: list[Listed] = []
        self._cursor = ListCursor[Listed](key=lambda listed: listed.worktree.path)
        self._wanted = here.path if (here := work.worktree) else ""
        """The cursor starts on it."""
        self._tabs_as_of: object = None
        self._is_stale = asyncio.Event()
        self.is_loaded = False
        self.note = Note()
        self.own(services.start(self._watch()))

    @property
    def cursor(self) -> ListCursor[Listed]:
        return self._cursor

    @property
    def choose_hint(self) -> str:
        return self._acts["choose"].label

    @property
    def verbs(self) -> Mapping[str, Verb]:
        def verb(act: Act) -> Verb:
            return Verb(act.label, lambda: self._do(act))

        return {name: verb(act) for name, act in self._acts.items() if self.cursor and name != "choose"}

    def choose(self) -> None:
        self._do(self._acts["choose"])

    def update(self) -> None:
        rows = [self._with_tab(listed) for listed in self._found]
        tabs = (self._work.activity, [(row.tab, row.state, row.activity) for row in rows])
        if tabs != self._tabs_as_of:
            self._tabs_as_of = tabs
            self._is_stale.set()
        self.cursor.follow(rows)
        for at, row in enumerate(rows):
            if row.worktree.path == self._wanted:
                self.cursor.go_to(at)
                self._wanted = ""

    def shows(self, worktree: Worktree) -> bool:
        return True

    def _do(self, act: Act) -> None:
        async def do(worktree: Worktree) -> None:
            await act.run(worktree)

        if listed := self.cursor.item:
            self._services.start(do(listed.worktree))

    def _with_tab(self, listed: Listed) -> Listed:
        for at, chat in enumerate(self._strip.chats):
            if chat.current.workspace.is_relative_to(listed.worktree.path):
                tab = (at + 1, self._strip.state_of(chat), self._work_of(at).activity, chat.current.document)
                return Listed(listed.worktree, listed.holdings, listed.changes, *tab)
        return listed

    async def _watch(self) -> None:
        clock = self._services.clock
        while True:
            self._is_stale.clear()
            began = clock.now()
            try:
                await self._look()
            except Explained as error:
                self.note = Note(self._services.words.explain(error.problem), Level.ERROR)
            self.is_loaded = True
            self._services.changed()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(max(_LOOK_SECONDS, (clock.now() - began) / _SHARE_OF_TIME)):
                    await self._is_stale.wait()

    async def _look(self) -> None:
        known = {one.worktree.path: (one.holdings, one.changes) for one in self._found}
        worktrees = list(
            filter(self.shows, await self._work.do(WorktreeStore.of_repository, self._directory))
        )
        self._found = [Listed(one, *known.get(one.path, (None, None))) for one in worktrees]
        for at, worktree in enumerate(worktrees):
            self._services.changed()
            with contextlib.suppress(Explained):
                holdings = await self._work.do(holdings_of, worktree)
                changes = None if holdings.is_gone else await self._work.do(changes_of, worktree)
                self._found[at] = Listed(worktree, holdings, changes)


class RacePage(WorktreesPage):
    kind = "race"
    number = 0
    """Which race. It is set before the page opens."""

    def shows(self, worktree: Worktree) -> bool:
        return worktree.race is not None and worktree.race.number == self.number
