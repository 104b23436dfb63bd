"""How far a running compaction is. DSH logs nothing between its start and its end."""

import asyncio
import contextlib

from dsh_tui.control.core.services import Services
from dsh_tui.document.document import ViewDocument
from dsh_tui.document.entries import CompactionEntry
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.errors import DshError

_ASK_SECONDS = 0.5


class CompactionProgress:
    def __init__(self, services: Services, session_id: str) -> None:
        self._services = services
        self._session_id = session_id
        self._asking: asyncio.Task[None] | None = None
        self.written = 0
        """The characters of the summary so far."""

    def follow(self, api: Api, document: ViewDocument) -> None:
        """Call when the document has changed."""
        if not any(isinstance(entry, CompactionEntry) for entry in document.in_progress()):
            self.stop()
        elif self._asking is None:
            self._asking = self._services.start(self._ask(api))

    def stop(self) -> None:
        if self._asking is not None:
            self._asking.cancel()
        self._asking = None
        self.written = 0

    async def _ask(self, api: Api) -> None:
        # A lost connection is reported elsewhere.
        with contextlib.suppress(DshError):
            while True:
                await asyncio.sleep(_ASK_SECONDS)
                self.written = await api.summary_length(self._session_id)
