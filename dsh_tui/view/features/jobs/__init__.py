"""The agent's background jobs."""

from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.features.jobs.pages import JobList, JobOutputPage
from dsh_tui.view.extensions import Extensions
from dsh_tui.view.features.jobs.pages import JobListView, JobOutputView, job_badges
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.pages.view import PageViews


def register(
    *, current: CurrentSession, context: RenderContext, page_views: PageViews, extensions: Extensions
) -> None:
    page_views.add(JobList.kind, JobListView)
    page_views.add(JobOutputPage.kind, JobOutputView)
    extensions.badges.append(lambda: job_badges(current.session.jobs.background, context))
