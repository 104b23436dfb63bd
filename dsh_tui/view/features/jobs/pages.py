"""The background jobs: a row above the composer, a list, and each one's output."""

from dsh_tui.control.features.jobs.pages import JobList, JobOutputPage
from dsh_tui.runtime.values import Job
from dsh_tui.sanitize import one_line
from dsh_tui.view.extensions import Badge
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.kit.formats import duration
from dsh_tui.view.kit.lists import heading
from dsh_tui.view.kit.palette import PLAIN
from dsh_tui.view.kit.text.body import Body
from dsh_tui.view.kit.text.listings import output, prose
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.spans import brief
from dsh_tui.view.pages.listing import ListView
from dsh_tui.view.pages.text import ScrollingView


def job_row(job: Job, context: RenderContext) -> Row:
    palette = context.palette
    took = duration((job.finished_at or context.now() * 1000) - job.started_at, precise=False)
    state = took if job.status == "running" else f"{one_line(job.detail or job.status)} · {took}"
    mark = ("⚙ ", palette.accent) if job.is_running else ("· ", palette.muted)
    if job.has_failed:
        return Row([(one_line(job.label), PLAIN)], [("✗ ", palette.error)], [(state, palette.error)])
    return Row([(one_line(job.label), PLAIN)], [mark], [(state, palette.muted)])


def job_badges(jobs: list[Job], context: RenderContext) -> list[Badge]:
    running = [job for job in jobs if job.is_running]
    if not running:
        return []
    what = context.words("jobs.several", count=len(running)) if running[1:] else brief(running[0].label, 24)
    return [Badge(f"⚙ {what} · /jobs", context.palette.accent, "show.jobs")]


class JobListView(ListView[JobList, Job]):
    def head(self, width: int) -> list[Row]:
        return heading(self.context, self.context.words("jobs.title"))

    def when_empty(self) -> str:
        return self.context.words("jobs.none")

    def row(self, item: Job) -> Row:
        return job_row(item, self.context)


class JobOutputView(ScrollingView[JobOutputPage]):
    starts_at_end = True

    def title(self) -> str:
        return self.page.title

    def content(self) -> object:
        return self.page.text

    def body(self, width: int) -> Body:
        if self.page.text is None:
            return prose(self.context.words("jobs.no_output"), self.context.palette.muted)
        return output(self.page.text.rstrip("\n").split("\n"))
