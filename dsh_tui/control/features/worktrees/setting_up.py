"""Running the project's set-up command in a new worktree, before the agent gets any message."""

import asyncio

from dsh_tui.config.files import Explained
from dsh_tui.config.worktrees import Worktree
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.core.actions import Declined
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.worktrees.work import Work
from dsh_tui.control.input.shell import LocalShell
from dsh_tui.document.entries import Progress
from dsh_tui.worktrees.setup import approve, end_setup, is_approved, setup_argv


class SettingUp:
    def __init__(
        self, services: Services, current: CurrentSession, dialogs: Dialogs, shell: LocalShell, work: Work
    ) -> None:
        self._services = services
        self._current = current
        self._dialogs = dialogs
        self._shell = shell
        self._work = work

    def begin(self) -> None:
        async def set_up(*_: object) -> None:
            try:
                if (worktree := self._work.worktree) and await self.may_run(worktree):
                    await self._run(worktree)
            except Explained as error:
                raise Declined(self._services.words.explain(error.problem)) from error

        if (worktree := self._work.worktree) and worktree.setup and not self._current.is_read_only:
            self._current.outbox.perform(
                self._services.words("worktree.setup"), set_up, typed=False, first=True
            )

    async def may_run(self, worktree: Worktree) -> bool:
        """If the person says no, it is not asked for this worktree again."""
        if not worktree.setup or is_approved(worktree):
            return bool(worktree.setup)
        text = f"{self._services.words('worktree.setup_text')}\n\n{worktree.setup}"
        labels = ("worktree.skip_setup", "worktree.run_setup")
        if await self._dialogs.choose("worktree.ask_setup", labels, text) != "worktree.run_setup":
            await self._work.do(end_setup, worktree)
            return False
        await asyncio.to_thread(approve, worktree)
        return True

    async def _run(self, worktree: Worktree) -> None:
        command = worktree.setup
        ended = await self._shell.run_to_end(command, setup_argv(worktree), self._services.environment)
        await self._work.do(end_setup, worktree)
        if ended.state is not Progress.DONE:
            raise Declined(self._services.words("worktree.setup_failed"))
