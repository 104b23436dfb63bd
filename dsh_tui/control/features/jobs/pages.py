"""The background jobs: a list, and each one's output."""

from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.cursor import ListCursor
from dsh_tui.control.core.services import Services
from dsh_tui.control.pages.page import Page, Pages
from dsh_tui.control.session.jobs import follow_output
from dsh_tui.control.session.live import LiveSession
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.values import Job


class JobOutputPage(Page):
    kind = "job_output"

    def __init__(self, services: Services, api: Api | None, session_id: str, job: Job) -> None:
        super().__init__()
        self._services = services
        self.title = job.label
        self.text: str | None = None
        if api is not None:
            self.own(services.start(follow_output(api, session_id, job.id, self._show)))

    def _show(self, text: str) -> None:
        self.text = text
        self._services.changed()


class JobList(Page):
    kind = "jobs"

    def __init__(
        self,
        services: Services,
        connection: DshConnection,
        session: LiveSession,
        pages: Pages,
        dialogs: Dialogs,
    ) -> None:
        super().__init__()
        self._services = services
        self._connection = connection
        self._session = session
        self._pages = pages
        self._dialogs = dialogs
        self._cursor = ListCursor[Job](key=lambda job: job.id)

    @property
    def cursor(self) -> ListCursor[Job]:
        return self._cursor

    def can_kill(self) -> bool:
        return self.cursor.item is not None and self.cursor.item.is_running

    def update(self) -> None:
        self.cursor.follow(self._session.jobs.background)

    def choose(self) -> None:
        if job := self.cursor.item:
            self._pages.push(JobOutputPage(self._services, self._connection.api, self._session.id, job))

    def kill(self) -> None:
        if (job := self.cursor.item) is None:
            return

        def send() -> None:
            if api := self._connection.api:
                self._services.start(api.kill_job(self._session.id, job.id))

        self._pages.close_all()
        self._dialogs.confirm(
            "confirm.kill", "confirm.kill_yes", send, job.label, lambda: self._pages.open(self)
        )
