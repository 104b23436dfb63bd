"""The background jobs: a list, and each one's output."""

from dsh_tui.control.controller import Controller
from dsh_tui.control.jobs import follow_output
from dsh_tui.foreign import one_line
from dsh_tui.runtime.values import Job
from dsh_tui.view.formats import duration
from dsh_tui.view.look import Look
from dsh_tui.view.pages.base import ListPage, TextPage
from dsh_tui.view.palette import PLAIN
from dsh_tui.view.text.listings import output, prose
from dsh_tui.view.text.rows import Row


def job_row(job: Job, look: Look) -> Row:
    palette = look.palette
    took = duration((job.finished_at or look.now() * 1000) - job.started_at, precise=False)
    state = took if job.status == "running" else f"{one_line(job.detail or job.status)} · {took}"
    mark = ("⚙ ", palette.accent) if job.is_running else ("· ", palette.muted)
    if job.has_failed:
        return Row([(one_line(job.label), PLAIN)], [("✗ ", palette.error)], [(state, palette.error)])
    return Row([(one_line(job.label), PLAIN)], [mark], [(state, palette.muted)])


class JobList(ListPage[Job]):
    def __init__(self, look: Look, control: Controller) -> None:
        super().__init__(look, look.words("jobs.title"))
        self._control = control

    def move(self, rows: int) -> None:
        # The order changes as jobs end, and the highlight must not slip onto another one.
        current, self.items = self.item, self._control.jobs.background
        self.highlighted = next(
            (at for at, job in enumerate(self.items) if current and job.id == current.id), 0
        )
        super().move(rows)

    def when_empty(self) -> str:
        return self.look.words("jobs.none")

    def row(self, item: Job) -> Row:
        return job_row(item, self.look)

    def pick(self, item: Job) -> None:
        control, look = self._control, self.look
        page = TextPage(
            look, item.label, prose(look.words("jobs.no_output"), look.palette.muted), at_end=True
        )

        def show(text: str) -> None:
            page.set_body(output(text.rstrip("\n").split("\n")))
            control.window.changed()

        if api := control.link.api:
            page.on_close = control.window.start(
                follow_output(api, control.document.session.id, item.id, show)
            ).cancel
        control.pages.push(page)

    def kill(self) -> None:
        control, job, session_id = self._control, self.item, self._control.document.session.id

        def send() -> None:
            if job and control.link.api:
                control.window.start(control.link.api.kill_job(session_id, job.id))

        if job:
            control.pages.close_all()
            control.ask.confirm(
                "confirm.kill", "confirm.kill_yes", send, job.label, lambda: control.pages.open(self)
            )
