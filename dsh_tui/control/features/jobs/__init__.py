"""The session's background jobs."""

from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.actions import Action, Actions, Hint
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.jobs.pages import JobList
from dsh_tui.control.pages.page import Pages


def register(
    *,
    services: Services,
    actions: Actions,
    connection: DshConnection,
    current: CurrentSession,
    pages: Pages,
    dialogs: Dialogs,
) -> None:
    def show() -> None:
        pages.open(JobList(services, connection, current.session, pages, dialogs))

    actions.add(
        Action("show.jobs", show, commands=("jobs",)),
        pages.action("job.kill", JobList, JobList.kill, JobList.can_kill, Hint(40)),
    )
