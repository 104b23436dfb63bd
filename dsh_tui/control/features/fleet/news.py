"""Telling the person, and the session that asked to be told, that a job on a host has ended."""

from typing import TYPE_CHECKING

from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.services import Services
from dsh_tui.control.session.session_set import SessionSet
from dsh_tui.document.entries import Level
from dsh_tui.runtime.errors import DshError
from dsh_tui.sanitize import one_line

if TYPE_CHECKING:
    from dsh_tui.fleet.values import Job


class FleetNews:
    def __init__(
        self, services: Services, connection: DshConnection, sessions: SessionSet, *, tells_sessions: bool
    ) -> None:
        """An attached window leaves it to its host to tell the sessions."""
        self._services = services
        self._connection = connection
        self._sessions = sessions
        self._tells_sessions = tells_sessions
        self._announced: set[str] = set()
        self.has_unseen_failure = False

    def announce(self, host: str, job: "Job") -> None:
        words = self._services.words
        is_bad = job.has_gone_wrong
        code = "?" if job.exit_code is None else job.exit_code
        text = words(f"job_ended.{job.state}", name=one_line(job.session, 64), host=host, code=code)
        if job.reason:
            text += f" ({one_line(job.reason, 60)})"
        if job.id in self._announced:
            # Two names for one machine.
            return
        self._announced.add(job.id)
        self.has_unseen_failure |= is_bad
        self._services.notify(text, Level.WARNING if is_bad else Level.INFO)
        self._services.alert(text)

    def may_tell(self, session_id: str, *, launched_here: bool) -> bool:
        """A session from another day is not woken behind the person's back. It hears when it is opened."""
        for session in self._sessions:
            if session.id == session_id and session.log is not None:
                return self._tells_sessions and not session.is_read_only
        return launched_here

    async def tell(self, session_id: str, host: str, job: "Job") -> bool:
        from dsh_tui.control.features.fleet.tools.jobs import NEWS_KIND, news_of

        if self._connection.api is None:
            return False
        await self._sessions.hold(session_id)
        try:
            text = self._services.secrets.mask(news_of(host, job))
            await self._connection.backend.bridge.tell(session_id, NEWS_KIND, text)
        except DshError:
            # Such as when another window has it open, which then tells it.
            self._sessions.forget(session_id)
            return False
        self._sessions.let_go(session_id)
        return True
