"""Making a worktree, and going there with a new session or with this one."""

import asyncio
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from dsh_tui.config.files import Explained
from dsh_tui.config.paths import home_relative
from dsh_tui.config.worktrees import PORT_VARIABLE, Worktree
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs, bullets
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.actions import Declined
from dsh_tui.control.core.draft import Draft
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.worktrees.work import Work
from dsh_tui.control.session.targets import Existing, New, latest
from dsh_tui.control.window.strip import TabStrip
from dsh_tui.document.entries import Level
from dsh_tui.projection.edits import changed_files
from dsh_tui.runtime.api import Api
from dsh_tui.worktrees.making import Made, Plan, make, plan

_MOST_LISTED = 8


class Opening:
    def __init__(
        self,
        services: Services,
        connection: DshConnection,
        strip: TabStrip,
        current: CurrentSession,
        dialogs: Dialogs,
        draft: Draft,
        work: Work,
        opening_of: Callable[[CurrentSession], "Opening"],
    ) -> None:
        self._services = services
        self._words = services.words
        self._connection = connection
        self._strip = strip
        self._current = current
        self._dialogs = dialogs
        self._draft = draft
        self._work = work
        self._opening_of = opening_of

    def in_new_tab(self, name: str = "") -> None:
        """The tab opens at once, so that what is typed next cannot reach this session."""
        if self._current.has_the_files():
            chat = self._strip.open(New(workspace=self._current.workspace))
            self._opening_of(chat.current).enter(name.strip(), self._draft)

    def enter(self, name: str, origin: Draft) -> None:
        """In a new tab. If that fails, the tab closes, and what was typed in it goes to the `origin`."""

        async def enter(api: Api, _: str) -> None:
            try:
                planned = await self._work.do(plan, str(self._current.workspace), name)
                if planned.existing:
                    earlier = await latest(api, Path(planned.existing.directory))
                    if earlier and not self._strip.showing(earlier):
                        self._current.switch_in_step(Existing(earlier))
                    else:
                        self._current.switch_in_step(New(workspace=Path(planned.existing.directory)))
                    return
                made = await self._make(name, await self.changes_to_copy(planned))
            except (Explained, Declined) as error:
                self._services.start(self._give_up(error, origin))
                raise Declined from error
            except asyncio.CancelledError:
                self._services.start(self._give_up(Declined(), origin))
                raise
            self._current.switch_in_step(New(workspace=Path(made.worktree.directory)))
            self._services.start(self._announce(made))

        self._current.outbox.perform("/worktree", enter, typed=False)

    async def changes_to_copy(self, planned: Plan) -> Sequence[str]:
        """Raises Declined if the person cancels."""
        if not planned.changes:
            return ()
        text = f"{self._words('worktree.changes_text')}\n{bullets(planned.changes, _MOST_LISTED)}"
        answer = await self._dialogs.choose("worktree.changes", ("worktree.leave", "worktree.copy"), text)
        if not answer:
            raise Declined
        return planned.changes if answer == "worktree.copy" else ()

    async def tab_of(self, worktree: Worktree, *, goes_there: bool = True) -> CurrentSession:
        """One that is open there, or else a new one with its last session."""
        directory = Path(worktree.directory)
        chat = next((one for one in self._strip.chats if one.current.workspace == directory), None)
        if chat is None:
            if not os.path.isdir(directory):
                raise Explained("exit.no_directory", path=home_relative(directory))
            earlier = await latest(self._connection.require(), directory)
            chat = self._strip.open(
                Existing(earlier) if earlier else New(workspace=directory), goes_there=False
            )
        if goes_there:
            self._strip.go_to(chat)
        await self._services.until(lambda: not chat.current.is_opening)
        return chat.current

    def warn_of(self, other: str) -> None:
        """That another session writes here too."""

        async def warn() -> None:
            try:
                if self._current.machine:
                    raise Explained("attach.files_elsewhere")
                await self._work.do(plan, str(self._current.workspace))
            except Explained:
                self._services.notify(text, Level.WARNING)
                return
            if session is self._current.session:
                self._dialogs.confirm(
                    "worktree.two_writers",
                    "worktree.move",
                    lambda: self._services.start(self._move()),
                    f"{text} {self._words('worktree.move_text')}",
                    late=True,
                    risky=True,
                )
                self._services.changed()
                await self._services.until(lambda: session is not self._current.session)
                self._dialogs.remove("worktree.two_writers")

        session = self._current.session
        text = (
            self._words("worktree.other_tab", title=other) if other else self._words("worktree.other_window")
        )
        self._services.start(warn())

    async def _move(self) -> None:
        async def move(_: Api, session_id: str) -> None:
            await self._services.until(lambda: not self._current.session.is_working)
            directory = self._current.workspace
            own = {(directory / file.path).resolve() for file in changed_files(self._current.document)}
            try:
                planned = await self._work.do(plan, str(directory))
                made = await self._make("", [one for one in planned.changes if planned.top / one in own])
            except Explained as error:
                raise Declined(self._words.explain(error.problem)) from error
            self._current.switch_in_step(Existing(session_id, workspace=Path(made.worktree.directory)))
            self._services.start(
                self._announce(made, self._words("worktree.moved", path=home_relative(directory)))
            )

        await self._current.outbox.interrupt()
        self._current.outbox.perform("/worktree", move, typed=False)

    async def _make(self, name: str, changes: Sequence[str]) -> Made:
        with self._work.showing("worktree.making"):
            return await self._work.do(make, str(self._current.workspace), name, changes)

    async def _announce(self, made: Made, more: str = "") -> None:
        worktree = made.worktree
        await self._services.until(lambda: not self._current.is_opening)
        self._services.notify(
            self._words(
                "worktree.made" if worktree.owns_branch else "worktree.made_on_existing",
                name=worktree.branch,
                base=worktree.base or worktree.start[:10],
                port=f"{PORT_VARIABLE}={worktree.port}",
            )
        )
        if more:
            self._services.notify(more)
        self.tell_of_gaps(made)

    def tell_of_gaps(self, made: Made) -> None:
        if made.left_out:
            text = f"{self._words('worktree.left_out')}\n{bullets(made.left_out, _MOST_LISTED)}"
            self._services.notify(text, Level.WARNING)

    async def _give_up(self, error: Explained | Declined, origin: Draft) -> None:
        await self._services.until(lambda: not self._current.outbox.is_delivering)
        chat = self._strip.showing(self._current.session.id)
        if chat and len(self._strip.chats) > 1:
            if any(other.draft is origin for other in self._strip.chats):
                origin.restore(self._draft.field.value)
                self._draft.field.set_value("")
            self._strip.close(chat)
        if isinstance(error, Explained):
            raise error
