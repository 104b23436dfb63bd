"""Noticing that comments have reached the agent, and offering what it has made of them."""

import contextlib
from collections.abc import Callable

from msgspec.structs import replace

from dsh_tui.config.files import Explained
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.review.notes import Notebook, Notebooks
from dsh_tui.control.features.review.source import Source
from dsh_tui.control.pages.page import Pages
from dsh_tui.document.entries import UserEntry
from dsh_tui.review.comments import Standing
from dsh_tui.review.requests import Scope, ScopeKind


class FollowUp:
    def __init__(
        self,
        services: Services,
        current: CurrentSession,
        pages: Pages,
        dialogs: Dialogs,
        source: Source,
        notebooks: Notebooks,
        show: Callable[[Scope], object],
    ) -> None:
        self._services = services
        self._current = current
        self._pages = pages
        self._dialogs = dialogs
        self._source = source
        self._notebooks = notebooks
        self._show = show

    def hear(self, message: UserEntry) -> None:
        """Those that an earlier message took make way: their words are in the log."""

        async def hear() -> None:
            await notebook.sync()
            taken = [
                one
                for one in notebook.comments(Standing.OPEN)
                if one.drafted_as and one.drafted_as in message.text
            ]
            if taken:
                earlier = [one.id for one in notebook.comments(Standing.SENT)]
                notebook.put(*(replace(one, standing=Standing.SENT) for one in taken), dropping=earlier)
                await self._offer_answer(notebook)

        notebook = self._notebooks.of(self._current.machine, self._source.directory)
        self._services.start(hear())

    async def _offer_answer(self, notebook: Notebook) -> None:
        session = self._current.session
        await self._services.until(lambda: not session.is_working or session is not self._current.session)
        scope = Scope(ScopeKind.NEW, after=notebook.notes.looked or 0)
        with contextlib.suppress(Explained):
            files = (await self._source.list_changes(self._source.directory, scope)).files
            if files and session is self._current.session and not session.is_working and not self._pages.last:
                text = self._services.words("review.answered_text", count=len(files))
                self._dialogs.confirm(
                    "review.answered", "review.show_new", lambda: self._show(scope), text, late=True
                )
