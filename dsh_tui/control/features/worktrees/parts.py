"""One chat's worktree commands, put together. It is loaded on first use."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from msgspec.structs import replace

from dsh_tui.config.worktrees import Worktree
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.actions import Actions, Declined
from dsh_tui.control.core.draft import Draft
from dsh_tui.control.core.history import History
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.worktrees.measuring import Measuring
from dsh_tui.control.features.worktrees.merging import Merging
from dsh_tui.control.features.worktrees.opening import Opening
from dsh_tui.control.features.worktrees.pages import Act, RacePage, WorktreesPage
from dsh_tui.control.features.worktrees.racing import FEWEST, MOST, Racing
from dsh_tui.control.features.worktrees.removing import Removing
from dsh_tui.control.features.worktrees.setting_up import SettingUp
from dsh_tui.control.features.worktrees.work import Work
from dsh_tui.control.input.shell import LocalShell
from dsh_tui.control.machines.tabs import TerminalTabs
from dsh_tui.control.pages.page import Pages
from dsh_tui.control.session.session_set import SessionSet
from dsh_tui.control.window.strip import TabStrip
from dsh_tui.worktrees.store import WorktreeStore

P = TypeVar("P", bound=WorktreesPage)


class Parts:
    """It also opens the two pages, whose keys reach into other chats."""

    def __init__(
        self,
        services: Services,
        connection: DshConnection,
        sessions: SessionSet,
        history: History,
        tabs: TerminalTabs,
        strip: TabStrip,
        parts_of: Callable[[CurrentSession], "Parts"],
        actions: Actions,
        current: CurrentSession,
        pages: Pages,
        dialogs: Dialogs,
        draft: Draft,
        shell: LocalShell,
    ) -> None:
        self._services = services
        self._words = services.words
        self._strip = strip
        self._parts_of = parts_of
        self._current = current
        self._pages = pages
        self._draft = draft
        self.work = work = Work(services, current, sessions)
        self.opening = Opening(
            services, connection, strip, current, dialogs, draft, work, lambda other: parts_of(other).opening
        )
        self._setting_up = SettingUp(services, current, dialogs, shell, work)
        self._removing = Removing(services, connection, strip, dialogs, work)
        self.measuring = Measuring(services, connection, current, shell, work)
        self.merging = Merging(
            services, tabs, actions, current, pages, dialogs, draft, work, self._removing, history.add
        )
        self.racing = Racing(
            services,
            connection,
            strip,
            current,
            pages,
            draft,
            work,
            self.opening,
            self._setting_up,
            self._show_table,
        )

    def entered(self) -> None:
        """A session has opened in a worktree."""
        race = worktree.race if (worktree := self.work.worktree) else None
        if race and not (race.result or self._current.outbox or self._current.document.messages()):
            # The window ended before this one was given its task.
            self._draft.restore(race.prompt)
        self._setting_up.begin()

    def show_list(self) -> None:
        async def open_tab(worktree: Worktree) -> None:
            self._pages.close_all()
            await self.opening.tab_of(worktree)

        async def remove(worktree: Worktree) -> None:
            await self._removing.ask([worktree], self._words("removal.title"))

        if self._current.has_the_files():
            acts = {"choose": Act("worktree.open_tab", open_tab), "remove": Act("verb.remove", remove)}
            self._pages.open(self._page(WorktreesPage, acts))

    def show_race(self) -> None:
        """The one that this session is in, or else the newest."""

        async def show() -> None:
            worktrees = await self.work.do(WorktreeStore.of_repository, self._current.workspace)
            races = [one.race for one in (*worktrees, self.work.worktree) if one and one.race]
            if not races:
                raise Declined(self._words("race.usage", fewest=FEWEST, most=MOST))
            self._show_table(races[-1].number)

        if self._current.has_the_files():
            self._services.start(show())

    def read_changes(self, number: int) -> None:
        """Closing them returns to the table. A card that waits comes first."""
        if self._current.session.decisions.waiting:
            return
        self.merging.show_changes()
        if page := self._pages.last:
            page.closing.subscribe(lambda: self._pages.push(self._table(number)))

    def _show_table(self, number: int) -> None:
        self._pages.open(self._table(number))

    def _table(self, number: int) -> RacePage:
        async def read(worktree: Worktree) -> None:
            self._pages.close_all()
            self._parts_of(await self.opening.tab_of(worktree)).read_changes(number)

        async def check(worktree: Worktree) -> None:
            self._parts_of(await self.opening.tab_of(worktree, goes_there=False)).measuring.measure()

        async def keep(kept: Worktree) -> None:
            others = [one.worktree for one in page.cursor.items if one.worktree.path != kept.path]
            title = self._words("race.keep_title", name=kept.branch)
            await self._removing.ask(others, title, partial(self._go_on_with, kept))

        acts = {
            "choose": Act("race.read", read),
            "save": Act("race.keep", keep),
            "refresh": Act("race.check_again", check),
        }
        page = self._page(RacePage, acts)
        page.number = number
        return page

    async def _go_on_with(self, kept: Worktree) -> None:
        self._pages.close_all()
        await self.work.do(WorktreeStore.update, kept.path, lambda now: replace(now, race=None))
        await self.opening.tab_of(kept)
        with self._services.on_behalf_of(None):
            self._services.notify(self._words("race.kept", name=kept.branch, base=kept.base))

    def _page(self, kind: type[P], acts: dict[str, Act]) -> P:
        def work_of(at: int) -> Work:
            return self._parts_of(self._strip.chats[at].current).work

        # The page outlives this session's own worktree, if that is removed.
        worktree = self.work.worktree
        directory = worktree.git_directory if worktree else str(self._current.workspace)
        return kind(self._services, self._strip, self.work, work_of, directory, acts)
