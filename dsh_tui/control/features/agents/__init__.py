"""The list of every session that is live: in a tab, left at work, or on the background host."""

from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.connection.attachment import AskBackground, UseBackground
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.actions import Action, Actions
from dsh_tui.control.core.history import History
from dsh_tui.control.core.services import Services
from dsh_tui.control.pages.page import Pages
from dsh_tui.control.session.session_set import SessionSet
from dsh_tui.control.window.leaving import Leaving
from dsh_tui.control.window.strip import TabStrip


def register(
    *,
    services: Services,
    actions: Actions,
    connection: DshConnection,
    sessions: SessionSet,
    history: History,
    strip: TabStrip,
    leaving: Leaving,
    pages: Pages,
    dialogs: Dialogs,
    ask_background: AskBackground,
    use_background: UseBackground,
) -> None:
    def show() -> None:
        from dsh_tui.control.features.agents.page import AgentsPage
        from dsh_tui.control.features.agents.roster import Roster

        roster = Roster(services, connection, sessions, strip, leaving, ask_background, use_background)
        pages.open(AgentsPage(services, roster, pages, dialogs, history.add))

    actions.add(Action("show.agents", show, commands=("agents",)))
