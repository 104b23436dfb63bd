"""What a review does to the files and the index: staging, reverting, and opening the editor."""

import contextlib
import shlex
import stat
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from dsh_tui.checkpoints.asking import RESTORED_KIND, news_of_restore
from dsh_tui.checkpoints.requests import Restored
from dsh_tui.config.files import Explained
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.external_editor import edit_file
from dsh_tui.control.core.interfaces import OuterTerminal
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.review.file import Head, Info, Line, Remark
from dsh_tui.control.features.review.page import ReviewPage
from dsh_tui.control.machines.tab_opener import TabOpener
from dsh_tui.review.requests import (
    SUBMODULE,
    Entry,
    Hunk,
    Revert,
    ScopeKind,
    Stage,
    Staged,
    Status,
    Unrevert,
)
from dsh_tui.runtime.errors import DshError

_FROM_THE_LAST_COMMIT = (ScopeKind.UNCOMMITTED, ScopeKind.STAGED)


class Editing:
    """It does one thing at a time, and only to what has been drawn since the last."""

    def __init__(
        self,
        services: Services,
        connection: DshConnection,
        current: CurrentSession,
        outer: OuterTerminal,
        opener: TabOpener,
        undos: list[Callable[[], object]],
    ) -> None:
        self._services = services
        self._words = services.words
        self._connection = connection
        self._current = current
        self._outer = outer
        self._opener = opener
        self._undos = undos
        self._is_busy = False

    def stage(self, page: ReviewPage) -> None:
        async def stage(entry: Entry, hunk: Hunk | None, is_wanted: bool) -> str:
            await page.source.ask(Stage(page.directory, entry, is_wanted, hunk))
            return "review.staged" if is_wanted else "review.unstaged"

        kind = page.scope.kind
        if kind not in (*_FROM_THE_LAST_COMMIT, ScopeKind.UNSTAGED):
            self._services.flash(self._words("review.stage_elsewhere"))
        elif (file := page.changes.file) and (target := self._target(page)):
            if target[1] and page.ignores_space:
                self._services.flash(self._words("review.show_space"))
                return
            is_staged = file.entry.staged is Staged.ALL
            if target[1] and (run := page.changes.hunk):
                is_staged = file.is_staged(run)
            self._do(page, partial(stage, *target, not is_staged))

    def revert(self, page: ReviewPage) -> None:
        session_id = self._current.session.id

        async def revert(entry: Entry, hunk: Hunk | None) -> str:
            unstages = page.scope.kind in _FROM_THE_LAST_COMMIT
            request = Revert(page.directory, entry, session_id, hunk, page.ignores_space, unstages)
            restored: Restored = await page.source.ask(request)
            if restored.done:
                self._undos.append(partial(self._do, page, partial(bring_back, restored.id)))
                await self._tell_agent(session_id, news_of_restore(restored.done))
            return "hold.blocked" if restored.left else "review.reverted"

        async def bring_back(restore: int) -> str:
            restored: Restored = await page.source.ask(Unrevert(page.directory, restore, session_id))
            await self._tell_agent(session_id, news_of_restore(restored.done, is_redo=True))
            return "review.changed_since" if restored.left else "review.brought_back"

        if target := self._target(page):
            entry = target[0]
            if entry.status in (Status.FOLDER, Status.CONFLICT) or SUBMODULE in (
                entry.old_mode,
                entry.new_mode,
            ):
                self._services.flash(self._words("review.cannot_revert"))
            elif target[1] and page.ignores_space and entry.staged is not Staged.NO:
                self._services.flash(self._words("review.show_space"))
            else:
                self._do(page, partial(revert, *target))

    def undo(self) -> None:
        if not self._undos:
            self._services.flash(self._words("review.nothing_to_undo"))
        elif not self._is_busy:
            self._undos.pop()()

    def open_editor(self, page: ReviewPage) -> None:
        async def edit() -> None:
            await edit_file(self._services, self._outer, path, line)
            page.refresh()

        if (file := page.changes.file) is None:
            return
        path = Path(page.directory, file.entry.path)
        line = 1
        if diff := file.diff:
            item = page.changes.item
            hunk = page.changes.hunk or next(iter(diff.hunks), None)
            line = diff.new_numbers[hunk.start if hunk else 0]
            if isinstance(item, Line):
                line = diff.new_numbers[item.at]
            elif isinstance(item, Remark) and item.spot.indexes:
                line = diff.new_numbers[item.spot.indexes[0]]
        if self._current.machine:
            script = 'exec ${VISUAL:-${EDITOR:-vi}} "$@"'
            self._opener.open_at_session(shlex.join(["sh", "-c", script, "sh", f"+{line}", str(path)]))
        else:
            self._services.start(edit())

    def _target(self, page: ReviewPage) -> tuple[Entry, Hunk | None] | None:
        """The file on its name, and else the hunk. If there is neither, say so."""
        changes = page.changes
        if (file := changes.file) is None or self._is_busy or (file.is_stale and file.needs_reading):
            return None
        if len(changes.selection) > 1:
            self._services.flash(self._words("review.whole_hunks"))
            return None
        entry = file.entry
        is_on_file = isinstance(changes.item, Head | Info)
        if entry.status is Status.UNCHANGED or not (is_on_file or changes.hunk):
            self._services.flash(self._words("review.no_hunk_here"))
            return None
        is_plain = stat.S_ISREG(entry.old_mode) and stat.S_ISREG(entry.new_mode)
        has_hunks = is_plain and entry.status is not Status.CONFLICT
        if has_hunks and file.diff and changes.hunk and not is_on_file:
            return entry, file.diff.numbers_of(changes.hunk)
        return entry, None

    def _do(self, page: ReviewPage, work: Callable[[], Awaitable[str]]) -> None:
        """`work` gives the key of a message."""

        async def do() -> None:
            try:
                said = self._words(await work())
            except Explained as error:
                said = self._words.explain(error.problem)
            try:
                await page.refreshed()
            finally:
                self._is_busy = False
            self._services.flash(said)

        self._is_busy = True
        self._services.start(do())

    async def _tell_agent(self, session_id: str, news: str) -> None:
        with contextlib.suppress(DshError):
            if news and session_id and not self._current.is_read_only:
                await self._connection.require().inform(session_id, RESTORED_KIND, news)
