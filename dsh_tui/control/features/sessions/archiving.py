"""Putting a session out of sight, and bringing it back. Nothing is deleted."""

from dsh_tui.config.files import Explained
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.actions import Declined
from dsh_tui.control.core.services import Services
from dsh_tui.control.session.session_set import SessionSet
from dsh_tui.control.session.targets import New, is_held_elsewhere
from dsh_tui.runtime.api import Api


async def archive(api: Api, session_id: str) -> None:
    """The caller holds it. Raises Explained while it is in use, as DSH blocks an archived session's turns."""
    if session_id in await api.archived():
        return
    if await is_held_elsewhere(api, session_id):
        raise Explained("archive.open_elsewhere")
    is_running = any(
        row.running and session_id in (row.id, row.subagent and row.parent) for row in await api.sessions()
    )
    if is_running or any(job.is_running for job in await api.jobs_now(session_id)):
        raise Explained("archive.busy")
    await api.archive(session_id)


class Archiving:
    def __init__(
        self, services: Services, connection: DshConnection, current: CurrentSession, sessions: SessionSet
    ) -> None:
        self._services = services
        self._connection = connection
        self._current = current
        self._sessions = sessions

    def archive_current(self) -> None:
        async def run(api: Api, session_id: str) -> None:
            try:
                await archive(api, session_id)
            except Explained as error:
                raise Declined(self._services.words.explain(error.problem)) from error
            self._current.switch_in_step(New())
            self._services.flash(self._services.words("archive.done"))

        self._current.change("/archive", run)

    async def set_archived(self, session_id: str, *, is_wanted: bool) -> None:
        api = await self._connection.connected()
        if not is_wanted:
            await api.unarchive(session_id)
        elif session_id == self._current.session.id:
            await archive(api, session_id)
            self._current.switch(New())
        elif any(one.id == session_id and one.log for one in self._sessions):
            raise Explained("archive.open_elsewhere")
        else:
            await self._sessions.hold(session_id)
            try:
                await self._connection.hold(session_id)
                await archive(api, session_id)
            finally:
                self._sessions.let_go(session_id)
        self._services.flash(self._services.words("archive.done" if is_wanted else "archive.undone"))
