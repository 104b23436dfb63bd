"""The working tree's changes."""

import asyncio

from dsh_tui.control.controller import Controller
from dsh_tui.control.git import LARGEST_PATCH, GitError, TooLarge, changes_in
from dsh_tui.projection.diff import Change, Diff
from dsh_tui.view.diff import change_counts, diff_body, diff_counts
from dsh_tui.view.look import Look
from dsh_tui.view.pages.base import TextPage
from dsh_tui.view.palette import BOLD
from dsh_tui.view.text.body import Body, Stack, fixed
from dsh_tui.view.text.links import path_span
from dsh_tui.view.text.listings import prose
from dsh_tui.view.text.rows import Row

_INSET = 3


def open_changes(control: Controller, look: Look) -> None:
    if not control.has_the_files():
        return
    palette, words = look.palette, look.words
    page, folder = (
        TextPage(look, words("changes.title")),
        control.document.session.cwd or str(control.sessions.workspace),
    )

    def file(diff: Diff) -> Body:
        name = Row(
            [path_span(diff.path, folder, BOLD)], aside=diff_counts(diff, palette), fill=palette.on_surface
        )
        lines = (
            diff_body(diff, look, inset=_INSET)
            if diff.lines
            else prose(words("changes.no_lines"), palette.muted)
        )
        return Stack(fixed(name), lines, fixed(Row()))

    async def load() -> None:
        try:
            diffs = await changes_in(folder)
        except TooLarge:
            page.set_body(prose(words("changes.too_large", size=LARGEST_PATCH >> 20), palette.warning))
        except GitError as error:
            page.set_body(prose(words("changes.failed", cause=error), palette.error))
        else:
            files = await asyncio.to_thread(list, map(file, diffs))
            page.set_body(Stack(*files) if diffs else prose(words("changes.none"), palette.muted))
            added, removed = (
                sum(diff.count(change) for diff in diffs) for change in (Change.ADDED, Change.REMOVED)
            )
            page.corner = [
                (words("tool.files", count=len(diffs)) + " ", palette.muted),
                *change_counts(added, removed, palette),
            ]
        control.window.changed()

    page.on_close = control.window.start(load()).cancel
    control.pages.open(page)
