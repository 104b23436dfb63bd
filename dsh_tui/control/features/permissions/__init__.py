"""What the agent may do: its permission, plan mode and DSH's agent preset."""

from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.actions import Actions
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.permissions.commands import Permissions
from dsh_tui.control.input.commands import Commands
from dsh_tui.control.pages.page import Pages


def register(
    *,
    services: Services,
    actions: Actions,
    connection: DshConnection,
    current: CurrentSession,
    commands: Commands,
    pages: Pages,
    dialogs: Dialogs,
) -> None:
    actions.add(*Permissions(services, connection, current, commands, pages, dialogs).actions())
