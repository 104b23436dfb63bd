"""What the subagents of the session in view are doing, and what they have answered."""

import asyncio
import contextlib
from collections.abc import Iterable, Mapping

from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.services import Services
from dsh_tui.control.session.log import SessionLog
from dsh_tui.document.document import ViewDocument
from dsh_tui.document.entries import AssistantEntry, Child, ChildReport, NoticeEntry, ToolEntry
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.errors import DshError


def report_of(document: ViewDocument) -> ChildReport:
    calls = []
    answer = ""
    outcome = None
    for entry in document.entries:
        if isinstance(entry, ToolEntry) and not 0 < entry.finished < document.session.created:
            calls.append(entry)
        elif isinstance(entry, AssistantEntry) and entry.timing.finished >= document.session.created:
            answer = entry.text.strip() or answer
        if isinstance(entry, AssistantEntry | NoticeEntry):
            outcome = entry.outcome or outcome
    if document.turn.running:
        return ChildReport(len(calls), calls[-1] if calls else None)
    return ChildReport(len(calls), answer=answer, outcome=outcome if document.turn.ending else None)


class ChildReports:
    """A subagent's log is read once its row is in sight, and followed for as long as it works."""

    def __init__(self, services: Services, connection: DshConnection) -> None:
        self._services = services
        self._connection = connection
        self._reading: dict[str, asyncio.Task[None]] = {}
        self.by_id: Mapping[str, ChildReport] = {}

    def want(self, parent_id: str, children: Iterable[Child], working: frozenset[str]) -> None:
        if (api := self._connection.api) is None:
            return
        # One that works again has a new report to give.
        for key in working & self._reading.keys() & self.by_id.keys():
            if self._reading[key].done():
                del self._reading[key]
        for key in {child.session_id for child in children} - self._reading.keys():
            self._reading[key] = self._services.start(
                self._read(api, parent_id, key, waits_for_turn=key in working)
            )

    def clear(self) -> None:
        while self._reading:
            self._reading.popitem()[1].cancel()
        self.by_id = {}

    async def _read(self, api: Api, parent_id: str, child_id: str, *, waits_for_turn: bool) -> None:
        news = asyncio.Event()
        log = SessionLog(self._services, child_id, news.set, parent_id)
        # Without a report, its row still says whether it works.
        with contextlib.suppress(DshError), contextlib.ExitStack() as stack:
            await log.attach(api)
            stack.callback(log.detach)
            await log.load_all(api)
            while True:
                seq = log.document.window.last_seq
                self._note(child_id, report_of(log.document))
                if log.document.turn.running:
                    waits_for_turn = False
                elif not waits_for_turn:
                    return
                # A piece of a streaming reply changes nothing in a report.
                while log.document.window.last_seq == seq:
                    news.clear()
                    await news.wait()

    def _note(self, child_id: str, report: ChildReport) -> None:
        if self.by_id.get(child_id) != report:
            self.by_id = {**self.by_id, child_id: report}
            self._services.changed()
