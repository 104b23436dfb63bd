"""/merge: the review, the choice of a way, and what follows a success or a conflict."""

import asyncio
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from dsh_tui.config.files import Explained
from dsh_tui.config.worktrees import Worktree
from dsh_tui.control.cards.card import Choice, TextReply
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs, bullets
from dsh_tui.control.core.actions import Actions, Declined
from dsh_tui.control.core.draft import Draft
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.worktrees.removing import Removing
from dsh_tui.control.features.worktrees.work import Work
from dsh_tui.control.machines.hidden_command import run_hidden
from dsh_tui.control.machines.tabs import TerminalTabs
from dsh_tui.control.pages.page import Pages
from dsh_tui.document.entries import Level, Progress
from dsh_tui.projection.fold import Shell
from dsh_tui.review.for_models import looks_secret
from dsh_tui.sanitize import one_line
from dsh_tui.terminal.terminal import Recipe
from dsh_tui.worktrees.merging import Merge, Way, command_for, conflict_message, conflicts_in, land, propose
from dsh_tui.worktrees.store import explained

_MOST_LISTED = 8


class Merging:
    def __init__(
        self,
        services: Services,
        tabs: TerminalTabs,
        actions: Actions,
        current: CurrentSession,
        pages: Pages,
        dialogs: Dialogs,
        draft: Draft,
        work: Work,
        removing: Removing,
        remember: Callable[[str], None],
    ) -> None:
        self._services = services
        self._words = services.words
        self._tabs = tabs
        self._actions = actions
        self._current = current
        self._pages = pages
        self._dialogs = dialogs
        self._draft = draft
        self._work = work
        self._removing = removing
        self._remember = remember
        self._unused: dict[str, str] = {}
        """By worktree, a message that has not been merged."""

    def review(self) -> None:
        self._worktree()
        if "show.diff" in self._actions:
            self.show_changes()
        else:
            self.ask()

    def show_changes(self) -> None:
        worktree = self._worktree()
        if "show.diff" in self._actions and (show := self._actions["show.diff"].run_with):
            show("branch" if worktree.base else worktree.start)

    def ask(self) -> None:
        async def ask() -> None:
            page = self._pages.last
            self._check_is_idle()
            merge = await self._work.do(propose, self._worktree())
            if page is not self._pages.last:
                return
            self._pages.close_all()
            offer = partial(self._offer_ways, merge)
            if merge.distrusted:
                text = f"{self._words('merge.distrusted_text')}\n{bullets(merge.distrusted)}"
                self._dialogs.confirm("merge.distrusted", "commit.go_on", offer, text, risky=True)
            else:
                offer()

        self._services.start(ask())

    def _worktree(self) -> Worktree:
        if (worktree := self._work.worktree) is None:
            raise Declined(self._words("merge.not_in_worktree"))
        return worktree

    def _check_is_idle(self) -> None:
        if self._work.working_in(self._worktree()) or self._current.outbox.is_delivering:
            raise Explained("merge.busy")

    def _offer_ways(self, merge: Merge) -> None:
        words = self._words
        parts = []
        if merge.commits:
            parts += [words("merge.commits", count=len(merge.commits)), bullets(merge.commits, _MOST_LISTED)]
        if files := merge.uncommitted:
            parts += [words("merge.uncommitted", count=len(files)), bullets(files, _MOST_LISTED)]
        if merge.outside:
            parts += [words("merge.outside"), bullets(merge.outside, _MOST_LISTED)]
        if secret := [path for path in merge.uncommitted if looks_secret(path)]:
            parts += [words("merge.secret"), bullets(secret, _MOST_LISTED)]
        choices = [
            Choice(
                words(f"merge_way.{way}"),
                self._dialogs.closing("merge", partial(self._ask_message, merge, way)),
                words(f"merge_way_about.{way}"),
            )
            for way in Way
        ]
        title = words("merge.title", name=one_line(merge.branch), base=one_line(merge.worktree.base))
        self._dialogs.offer_titled("merge", title, choices, "\n".join(parts))

    def _ask_message(self, merge: Merge, way: Way) -> None:
        if way is not Way.SQUASH and not merge.uncommitted:
            self._begin(merge, way, "")
            return
        worktree = merge.worktree
        document = self._current.document
        task = document.session.title
        # A race's session is named after its branch.
        if not task or task.startswith(worktree.branch):
            task = next((one_line(message.text, 72) for message in document.messages()), "")
        written = self._unused.get(worktree.path) or task or merge.branch
        reply = TextReply(self._words("commit.prompt"), partial(self._begin, merge, way))
        title = self._words("merge.squash_message" if way is Way.SQUASH else "merge.message")
        keep = partial(self._unused.__setitem__, worktree.path)
        self._dialogs.for_text(title, reply, written=written, on_leave=keep)

    def _begin(self, merge: Merge, way: Way, message: str) -> None:
        """As a step of the outbox, so that no message starts the agent meanwhile."""

        async def step(*_: object) -> None:
            try:
                if any(session.is_working for session in self._work.working_in(merge.worktree)):
                    raise Explained("merge.busy")
                with self._work.showing("merge.running", base=merge.worktree.base):
                    merging = self._services.start(self._merge(merge, way, message))
                    try:
                        await asyncio.wait([merging])
                    finally:
                        # Esc must not let the agent in between two of git's steps.
                        await asyncio.wait([merging])
            except Explained as error:
                raise Declined(self._words.explain(error.problem)) from error

        if message:
            self._unused[merge.worktree.path] = message
            self._remember(message)
        self._current.outbox.perform("/merge", step, typed=False)

    async def _merge(self, merge: Merge, way: Way, message: str) -> None:
        worktree = merge.worktree
        session = self._current.session
        with (
            explained(),
            tempfile.TemporaryDirectory(dir=Path(worktree.path).parent, prefix=".merge-") as name,
        ):
            folder = Path(name)
            command = await self._work.do(command_for, merge, way, message, folder)
            recipe = Recipe(Path(worktree.path), command)
            title = "git rebase" if way is Way.REBASE else "git merge"
            ended = await run_hidden(self._services, self._tabs, recipe, title, self._is_typing)
            if conflicts := conflicts_in(folder):
                self._offer_to_agent(merge, way, conflicts)
                return
            if ended.state is Progress.FAILED:
                session.show(Shell(ended))
                raise Explained("merge.failed", base=worktree.base)
            news = await self._work.do(land, merge, folder)
        self._unused.pop(worktree.path, None)
        self._services.notify(self._words("merge.done", name=merge.branch, base=worktree.base))
        for key in news:
            self._services.notify(self._words(key))
        self._services.start(self._offer_removal(worktree))

    async def _offer_removal(self, worktree: Worktree) -> None:
        await self._removing.ask([worktree], self._words("removal.after_merge"), late=True)

    def _offer_to_agent(self, merge: Merge, way: Way, conflicts: list[str]) -> None:
        def hand_over() -> None:
            if session is self._current.session:
                session.outbox.send(conflict_message(merge, way, conflicts))

        session = self._current.session
        text = self._words("merge.conflict_text", base=merge.worktree.base)
        self._services.notify(f"{text}\n{bullets(conflicts, _MOST_LISTED)}", Level.WARNING)
        self._dialogs.confirm("merge.conflict", "merge.to_agent", hand_over, late=True)

    def _is_typing(self) -> bool:
        return not self._draft.field.is_empty or self._pages.last is not None
