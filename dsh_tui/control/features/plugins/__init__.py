"""/plugins, and the chips of plugins that offer a choice."""

from typing import TYPE_CHECKING

from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.actions import Action, Actions
from dsh_tui.control.core.draft import Draft
from dsh_tui.control.core.services import Services
from dsh_tui.control.input.commands import Commands
from dsh_tui.control.pages.page import Pages

if TYPE_CHECKING:
    from dsh_tui.control.features.plugins.listing import PluginList


def register(
    *,
    services: Services,
    actions: Actions,
    connection: DshConnection,
    current: CurrentSession,
    commands: Commands,
    draft: Draft,
    pages: Pages,
    dialogs: Dialogs,
) -> None:
    def plugins() -> "PluginList":
        from dsh_tui.control.features.plugins.listing import PluginList

        return PluginList(services, connection, current, commands, draft, pages, dialogs)

    commands.wants_choice.subscribe(lambda choice: plugins().pick(choice))
    actions.add(
        Action("show.plugins", lambda: plugins().show(), commands=("plugins",)),
        Action("plugin.choose", lambda: plugins().pick_any(), lambda: current.document.session.choices),
    )
