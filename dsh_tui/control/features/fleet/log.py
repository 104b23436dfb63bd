"""A job's log: its end, or the lines of all of it that have what is typed."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping

from dsh_tui.config.files import Explained
from dsh_tui.control.core.services import Services
from dsh_tui.control.pages.page import TO_THE_END, Note, Page, Scroll, Verb
from dsh_tui.document.entries import Level
from dsh_tui.fleet.calls import Helper
from dsh_tui.fleet.values import Job

MOST_LINES = 2000
_TYPING_SECONDS = 0.15
_LONGEST_QUERY = 200


class LogPage(Page):
    kind = "fleet_log"
    needs_dsh = False
    placeholder = "fleet.search_log"

    def __init__(self, services: Services, job: Job, helper: Callable[[], Awaitable[Helper]]) -> None:
        super().__init__()
        self._services = services
        self._helper = helper
        self._loading: asyncio.Task[None] | None = None
        self.job = job
        self.lines: tuple[tuple[int, str], ...] | None = None
        """Each with its number. None while they load."""
        self.searched = ""
        self.summary = ""
        self.note = Note()
        self.filter("")

    @property
    def verbs(self) -> Mapping[str, Verb]:
        return {"refresh": Verb("verb.refresh", lambda: self.filter(self.query))}

    def filter(self, query: str) -> None:
        self.query = query
        if self._loading:
            self._loading.cancel()
        self._loading = self._services.start(self._load(query[:_LONGEST_QUERY]))
        self.own(self._loading)

    async def _load(self, query: str) -> None:
        await asyncio.sleep(_TYPING_SECONDS if query else 0)
        try:
            helper = await self._helper()
            await (self._search(helper, query) if query else self._read_end(helper))
            self.note = Note()
        except Explained as error:
            self.note = Note(self._services.words.explain(error.problem), Level.ERROR)
        self.searched = query
        self.scrolled.emit(Scroll(rows=TO_THE_END))
        self._services.changed()

    async def _read_end(self, helper: Helper) -> None:
        found = await helper.read(
            path=self.job.log_path, start_line=1, end_line=None, max_bytes=1 << 20, last_lines=MOST_LINES
        )
        self.lines = tuple(enumerate(found.lines, found.first))
        self.summary = self._services.words("fleet.log_lines", count=found.total or 0)

    async def _search(self, helper: Helper, query: str) -> None:
        found = await helper.grep(
            path=self.job.log_path,
            pattern=query,
            fixed_string=True,
            ignore_case=True,
            glob="",
            context_lines=0,
            max_matches=MOST_LINES,
        )
        self.lines = tuple((number, text) for hits in found.files.values() for number, text, _ in hits)
        told = "fleet.first_matches" if found.cut_by else "tool.matches"
        self.summary = self._services.words(told, count=found.matches)
