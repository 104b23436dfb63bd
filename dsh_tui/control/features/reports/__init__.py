"""Pages of facts: the session's state and the doctor's findings."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.connection.models import ModelList
from dsh_tui.control.core.actions import Action, Actions
from dsh_tui.control.core.preferences import Preferences
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.reports.state import StateReports
from dsh_tui.control.pages.page import Pages
from dsh_tui.control.pages.report import ReportPage, Section
from dsh_tui.control.session.session_set import SessionSet


def register(
    *,
    services: Services,
    actions: Actions,
    preferences: Preferences,
    connection: DshConnection,
    current: CurrentSession,
    sessions: SessionSet,
    models: ModelList,
    pages: Pages,
) -> None:
    reports = StateReports(services, preferences, connection, current, sessions, models)

    def show(title: str, build: Callable[[], Awaitable[Sequence[Section]]]) -> None:
        pages.open(ReportPage(services, title, build))

    actions.add(
        Action("show.status", partial(show, "report.status", reports.status), commands=("status",)),
        Action("show.doctor", partial(show, "report.doctor", reports.doctor), commands=("doctor",)),
    )
