"""Noting what a race's session has taken at the end of each turn, and running the check."""

import asyncio
from collections.abc import Callable

from msgspec.structs import replace

from dsh_tui.config.logs import without_secret_variables
from dsh_tui.config.worktrees import RaceResult, Worktree
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.worktrees.work import Work
from dsh_tui.control.input.shell import LocalShell
from dsh_tui.document.entries import Progress
from dsh_tui.projection.fold import Measured, fold
from dsh_tui.sanitize import clean, one_line
from dsh_tui.tools.gate import FULL_ACCESS, MODES, READ_ONLY
from dsh_tui.worktrees.store import WorktreeStore


class Measuring:
    def __init__(
        self,
        services: Services,
        connection: DshConnection,
        current: CurrentSession,
        shell: LocalShell,
        work: Work,
    ) -> None:
        self._services = services
        self._connection = connection
        self._current = current
        self._shell = shell
        self._work = work
        self._running = ""
        """The id of the session whose turn runs."""
        self._waiting_since: float | None = None
        self._waited = 0.0
        """The seconds for which this turn has waited for the person."""
        self._task: asyncio.Task[None] | None = None
        current.changed.subscribe(self._follow)

    def measure(self, milliseconds: int = 0) -> None:
        """They are added to those of its earlier turns."""
        if (worktree := self._work.worktree) and worktree.race:
            self._task = self._services.start(self._measure(worktree, milliseconds, self._task))

    def _follow(self) -> None:
        session = self._current.session
        turn = session.document.turn
        has_ended = self._running == session.id != "" and not turn.running
        self._running = session.id if turn.running else ""
        now = self._services.clock.now()
        if self._waiting_since is not None:
            self._waited += now - self._waiting_since
        self._waiting_since = now if session.decisions.waiting else None
        if has_ended and not session.is_read_only:
            self.measure(max(0, turn.tally.finished - turn.tally.started - round(self._waited * 1000)))
        if not turn.running:
            self._waited = 0.0

    async def _measure(
        self, worktree: Worktree, milliseconds: int, earlier: asyncio.Task[None] | None
    ) -> None:
        session = self._current.session
        document = session.document
        if earlier:
            await asyncio.wait([earlier])
        if state := await self._connection.require().state(session.id):
            document = fold(document, Measured(state.values))
        tokens = document.session.statistics.usage.total
        ending = document.turn.ending or ""
        assert worktree.race is not None
        with self._work.showing("race.checking"):
            await self._note(
                worktree, lambda old: RaceResult(old.milliseconds + milliseconds, tokens, ending)
            )
            if worktree.race.check and not ending and session is self._current.session:
                await self._check(worktree, worktree.race.check)

    async def _check(self, worktree: Worktree, command: str) -> None:
        """It runs what the agent has written, so it gets no more access than the agent has."""
        argv = self._shell.argv_for(command)
        if (permission := self._current.document.session.permission) != FULL_ACCESS:
            mode = permission if permission in MODES else READ_ONLY
            argv = await self._connection.backend.bridge.confine(argv, worktree.directory, mode)
        environment = without_secret_variables(self._services.environment)
        ended = await self._shell.run_to_end(command, argv, environment)
        if ended.state is not Progress.STOPPED:
            line = one_line(clean(ended.output).strip().rpartition("\n")[2], 200)
            await self._note(worktree, lambda old: replace(old, check_code=ended.code, check_line=line))

    async def _note(self, worktree: Worktree, change: Callable[[RaceResult], RaceResult]) -> None:
        def changed(now: Worktree) -> Worktree:
            race = now.race and replace(now.race, result=change(now.race.result or RaceResult()))
            return replace(now, race=race)

        await self._work.do(WorktreeStore.update, worktree.path, changed)
