"""The raw event log, and what DSH added to the context by itself."""

from collections.abc import Callable
from functools import partial

from dsh_tui.control.chat.navigator import SubagentNavigator
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.actions import Action, Actions, Hint
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.log.pages import ContextList, Trajectory
from dsh_tui.control.features.log.raw_log import RawLog
from dsh_tui.control.pages.page import Page, Pages


def register(
    *,
    services: Services,
    actions: Actions,
    connection: DshConnection,
    navigator: SubagentNavigator,
    pages: Pages,
) -> None:
    def with_log(page_for: Callable[[RawLog], Page]) -> None:
        if navigator.log and connection.api:
            pages.open(page_for(RawLog(services, connection.api, navigator.log)))
        else:
            services.flash(services.words("error.not_connected"))

    def show_context() -> None:
        with_log(lambda log: ContextList(services.words, pages, log, navigator.document.session))

    actions.add(
        Action(
            "show.trajectory", partial(with_log, partial(Trajectory, pages)), commands=("trajectory", "trace")
        ),
        Action("show.context", show_context, commands=("context",)),
        pages.action("trajectory.previous_error", Trajectory, lambda page: page.jump_to_error(-1)),
        pages.action("trajectory.next_error", Trajectory, lambda page: page.jump_to_error(1), hint=Hint(60)),
        pages.action("trajectory.previous_turn", Trajectory, lambda page: page.jump_to_turn(-1)),
        pages.action("trajectory.next_turn", Trajectory, lambda page: page.jump_to_turn(1), hint=Hint(70)),
    )
