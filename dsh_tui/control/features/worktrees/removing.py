"""Asking before worktrees are removed, with all that would be lost, and closing their tabs."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from dsh_tui.config.catalog import Catalog
from dsh_tui.config.files import Explained
from dsh_tui.config.worktrees import Worktree
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.worktrees.work import Work
from dsh_tui.control.session.targets import New
from dsh_tui.control.window.strip import TabStrip
from dsh_tui.document.entries import Level
from dsh_tui.sanitize import first_names
from dsh_tui.worktrees.holdings import Holdings, Users, holdings_of, users_of
from dsh_tui.worktrees.removing import remove


@dataclass(frozen=True, slots=True)
class _Loss:
    worktree: Worktree
    holdings: Holdings
    users: Users
    tabs: int
    is_working: bool

    def lines(self, words: Catalog) -> list[str]:
        lists = {
            "removal.uncommitted": self.holdings.uncommitted,
            "removal.commits": self.holdings.commits,
            "removal.ignored": self.holdings.ignored,
            "removal.programs": self.users.programs,
        }
        lines = [
            words(key, count=len(names), names=first_names(names)) for key, names in lists.items() if names
        ]
        if self.is_working:
            lines.append(words("removal.working"))
        if self.users.has_session_elsewhere or (self.users.has_session_here and not self.tabs):
            lines.append(words("removal.session"))
        return lines


class Removing:
    def __init__(
        self, services: Services, connection: DshConnection, strip: TabStrip, dialogs: Dialogs, work: Work
    ) -> None:
        self._services = services
        self._words = services.words
        self._connection = connection
        self._strip = strip
        self._dialogs = dialogs
        self._work = work

    async def ask(
        self,
        worktrees: Sequence[Worktree],
        title: str,
        then: Callable[[], Awaitable[object]] | None = None,
        *,
        late: bool = False,
    ) -> None:
        """`then` follows once they are removed."""

        async def go_on() -> None:
            for loss in losses:
                try:
                    await self._remove(loss)
                except Explained as error:
                    self._services.notify(text := self._words.explain(error.problem), Level.ERROR)
                    self._services.flash(text)
            if then:
                await then()

        with self._work.showing("removal.looking"):
            losses = [await self._loss_of(worktree) for worktree in worktrees]
        text = []
        for loss in losses:
            lines = loss.lines(self._words) or [self._words("removal.nothing")]
            if loss.tabs:
                lines.append(self._words("removal.tabs", count=loss.tabs))
            text += [loss.worktree.branch, *(f"· {line}" for line in lines)]
        choices = [
            self._dialogs.choice("removal", "removal.keep"),
            self._dialogs.choice("removal", "removal.remove", lambda: self._services.start(go_on())),
        ]
        self._dialogs.offer_titled("removal", title, choices, "\n".join(text), late=late)
        self._services.changed()

    def _tabs_in(self, worktree: Worktree) -> list[int]:
        """Their places in the strip."""
        chats = enumerate(self._strip.chats)
        return [at for at, chat in chats if chat.current.workspace.is_relative_to(worktree.path)]

    async def _loss_of(self, worktree: Worktree) -> _Loss:
        holdings = await self._work.do(holdings_of, worktree)
        users = await asyncio.to_thread(users_of, worktree)
        is_working = bool(self._work.working_in(worktree))
        return _Loss(worktree, holdings, users, len(self._tabs_in(worktree)), is_working)

    async def _remove(self, loss: _Loss) -> None:
        worktree = loss.worktree
        with self._work.showing("removal.removing", name=worktree.branch):
            now = await self._loss_of(worktree)
            has_more = now.is_working or not now.holdings.is_within(loss.holdings)
            has_new_user = now.users.has_session_elsewhere > loss.users.has_session_elsewhere
            if has_new_user or (has_more and not loss.is_working):
                raise Explained("worktree.changed_meanwhile", name=worktree.branch)
            while tabs := self._tabs_in(worktree):
                await self._leave(tabs[0], worktree)
            for session in self._work.working_in(worktree):
                await self._connection.require().stop(session.id)
            await self._services.until(lambda: not self._work.working_in(worktree))
            # The question has said that whatever an agent at work adds is lost too.
            agreed = await self._work.do(holdings_of, worktree) if loss.is_working else loss.holdings
            tip = await self._work.do(remove, worktree, agreed)
        self._services.notify(
            self._words("removal.done_with_commits" if tip else "removal.done", name=worktree.branch, tip=tip)
        )

    async def _leave(self, at: int, worktree: Worktree) -> None:
        chat = self._strip.chats[at]
        current = chat.current
        if current.is_busy or current.outbox.is_delivering:
            await current.outbox.interrupt()
        await self._services.until(lambda: not (current.session.is_working or current.is_opening))
        if chat not in self._strip.chats:
            return
        if len(self._strip.chats) > 1:
            self._strip.close(chat)
            return
        source = Path(worktree.source)
        current.switch(New(workspace=source if await asyncio.to_thread(source.is_dir) else Path.home()))
        await self._services.until(lambda: not current.is_opening)
        if self._tabs_in(worktree):
            raise Explained("worktree.changed_meanwhile", name=worktree.branch)
