"""The session's background jobs."""

from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.actions import Action, Actions, Declined, Hint
from dsh_tui.control.core.key_owner import IN_CHAT
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.jobs.pages import JobList
from dsh_tui.control.pages.page import Pages
from dsh_tui.document.entries import Level
from dsh_tui.runtime.errors import DshError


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

    def running_commands() -> list[str]:
        tools = current.document.running_tools()
        return [tool.job_id for tool in tools if tool.job_id and tool.name in ("bash", "pwsh")]

    async def move(job_ids: list[str]) -> None:
        try:
            for job_id in job_ids:
                await connection.require().move_to_background(job_id)
        except DshError as error:
            services.notify(services.words("jobs.not_moved", cause=error), Level.WARNING)

    def move_to_background() -> None:
        if not (job_ids := running_commands()):
            raise Declined(services.words("jobs.nothing_to_move"))
        services.start(move(job_ids))

    actions.add(
        Action(
            "job.to_background", move_to_background, running_commands, ("bg",), scope=IN_CHAT, hint=Hint(315)
        ),
        Action("show.jobs", show, commands=("jobs",)),
        pages.action("job.kill", JobList, JobList.kill, JobList.can_kill, Hint(40)),
    )
