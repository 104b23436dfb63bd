"""Telling the person, and the session that asked to be told, that a job on a host has ended."""

from typing import TYPE_CHECKING

from dsh_tui.control.link import Link
from dsh_tui.control.parked import Parked
from dsh_tui.control.sessions import Sessions
from dsh_tui.control.window import Window
from dsh_tui.document.entries import Level
from dsh_tui.foreign import one_line
from dsh_tui.runtime.errors import DshError

if TYPE_CHECKING:
    from dsh_tui.fleet.fleet import Fleet
    from dsh_tui.fleet.values import Job


class FleetNews:
    def __init__(self, window: Window, link: Link, sessions: Sessions, parked: Parked) -> None:
        self._window, self._link, self._sessions, self._parked = window, link, sessions, parked
        self._fleet: Fleet | None = None
        self.has_unseen_failure = False
        self.tells_sessions = True
        """An attached window leaves that to its host."""
        self._announced: set[str] = set()

    def follow(self, fleet: "Fleet") -> None:
        self._fleet = fleet
        fleet.board.on_ended, fleet.may_tell, fleet.tell = self._ended, self._may_tell, self._tell

    def session_opened(self) -> None:
        if self._fleet:
            self._fleet.tell_what_is_owed()

    def _ended(self, host: str, job: "Job") -> None:
        words, is_bad = self._window.words, job.state in ("failed", "unknown")
        text = words(f"job_ended.{job.state}", name=one_line(job.session, 64), host=host, code=job.exit_code)
        if job.id in self._announced:
            # Two names for one machine.
            return
        self._announced.add(job.id)
        self.has_unseen_failure |= is_bad
        self._window.notify(text, Level.WARNING if is_bad else Level.INFO)
        self._window.alert(text)

    def _is_open(self, session_id: str) -> bool:
        return self._sessions.document.session.id == session_id

    def _may_tell(self, session_id: str) -> bool:
        """A session from another day is not woken behind the person's back. It hears when it is opened."""
        if self._is_open(session_id):
            return self.tells_sessions and not self._sessions.is_read_only
        return self._fleet is not None and session_id in self._fleet.launched_for

    async def _tell(self, session_id: str, host: str, job: "Job") -> bool:
        from dsh_tui.tools.fleet_jobs import NEWS_KIND, news_of

        if (api := self._link.api) is None or not self._may_tell(session_id):
            return False
        await self._parked.take_back(session_id)
        try:
            await self._link.host.bridge.tell(
                session_id, NEWS_KIND, self._window.secrets.mask(news_of(host, job))
            )
            state = await api.state(session_id)
        except DshError:
            # Such as when another window has it open, which then tells it.
            return False
        if not self._is_open(session_id):
            self._parked.park(api, session_id, state.title if state else "", busy=True)
        return True
