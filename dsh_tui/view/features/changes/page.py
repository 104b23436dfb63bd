"""The working tree's changes, file by file."""

import asyncio
from collections.abc import Sequence

from dsh_tui.control.core.services import Services
from dsh_tui.control.features.changes.page import ChangesPage
from dsh_tui.projection.diff import Change, Diff
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.kit.palette import BOLD
from dsh_tui.view.kit.text.body import Body, Stack, fixed
from dsh_tui.view.kit.text.links import path_span
from dsh_tui.view.kit.text.listings import prose
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.spans import Spans
from dsh_tui.view.pages.text import ScrollingView
from dsh_tui.view.transcript.diff import change_counts, diff_body, diff_counts

_INSET = 3


class ChangesView(ScrollingView[ChangesPage]):
    def __init__(self, page: ChangesPage, context: RenderContext, services: Services) -> None:
        super().__init__(page, context)
        self._services = services
        self._is_laying_out = False
        self._files: Body | None = None
        self._counts: Spans = ()

    def title(self) -> str:
        return self.context.words("changes.title")

    def corner(self) -> Spans:
        return self._counts

    def content(self) -> object:
        return self._files, self.page.trouble

    def body(self, width: int) -> Body | None:
        return self.trouble(self.page.trouble) if self.page.trouble else self._files

    def report(self) -> None:
        if self.page.diffs is not None and not self._is_laying_out:
            self._is_laying_out = True
            self.page.own(self._services.start(self._lay_out(self.page.diffs)))

    async def _lay_out(self, diffs: Sequence[Diff]) -> None:
        """In a thread, as a large change would hold up the keys."""
        palette = self.context.palette
        words = self.context.words
        files = await asyncio.to_thread(list, map(self._file, diffs))
        self._files = Stack(*files) if diffs else prose(words("changes.none"), palette.muted)
        added = sum(diff.count(Change.ADDED) for diff in diffs)
        removed = sum(diff.count(Change.REMOVED) for diff in diffs)
        self._counts = [
            (words("tool.files", count=len(diffs)) + " ", palette.muted),
            *change_counts(added, removed, palette),
        ]
        self._services.changed()

    def _file(self, diff: Diff) -> Body:
        context = self.context
        palette = self.context.palette
        name = Row(
            [path_span(diff.path, self.page.folder, BOLD)],
            aside=diff_counts(diff, palette),
            fill=palette.on_surface,
        )
        if diff.lines:
            return Stack(fixed(name), diff_body(diff, context, inset=_INSET), fixed(Row()))
        return Stack(fixed(name), prose(context.words("changes.no_lines"), palette.muted), fixed(Row()))
