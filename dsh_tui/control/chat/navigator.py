"""Which transcript a chat shows: its session's own, or that of a subagent which the person has entered."""

import contextlib

from dsh_tui.control.chat.child_reports import ChildReports
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.services import Services
from dsh_tui.control.session.log import SessionLog
from dsh_tui.document.document import ViewDocument
from dsh_tui.document.entries import Child
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.errors import Disconnected


class SubagentNavigator:
    def __init__(self, services: Services, connection: DshConnection, current: CurrentSession) -> None:
        self._services = services
        self._connection = connection
        self._current = current
        self._children: list[tuple[Child, SessionLog]] = []
        self._root: SessionLog | None = None
        self.reports = ChildReports(services, connection)
        connection.lost.subscribe(self.reports.clear)
        current.changed.subscribe(self._follow_session)
        connection.lost.subscribe(self.leave_children)

    @property
    def log(self) -> SessionLog | None:
        return self._children[-1][1] if self._children else self._current.log

    @property
    def document(self) -> ViewDocument:
        return self._children[-1][1].document if self._children else self._current.document

    @property
    def trail(self) -> list[str]:
        """The labels of the subagents that were entered."""
        return [child.label for child, _ in self._children]

    def load_older(self) -> None:
        async def load(log: SessionLog, api: Api) -> None:
            with contextlib.suppress(Disconnected):
                await log.load_older(api)

        if self.log and self._connection.api and self.log.can_load_older:
            self._services.start(load(self.log, self._connection.api))

    def enter(self, child: Child) -> None:
        async def attach(parent: SessionLog) -> None:
            log = SessionLog(self._services, child.session_id, self._services.changed, parent.id)
            await log.attach(self._connection.require())
            if self.log is parent:
                self._children.append((child, log))
                self._services.changed()
            else:
                log.detach()

        if self.log:
            self._services.start(attach(self.log))

    def leave_child(self) -> None:
        self._children.pop()[1].detach()

    def leave_children(self) -> None:
        while self._children:
            self.leave_child()

    def _follow_session(self) -> None:
        if self._root is not self._current.log:
            self._root = self._current.log
            self.reports.clear()
            self.leave_children()
