"""Models, their effort, and their providers."""

from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.chat.first_run import FirstRun
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.connection.models import ModelList
from dsh_tui.control.core.actions import Actions
from dsh_tui.control.core.interfaces import OuterTerminal
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.models.choosing import ModelCommands
from dsh_tui.control.features.models.providers import Providers
from dsh_tui.control.pages.page import Pages


def register(
    *,
    services: Services,
    actions: Actions,
    connection: DshConnection,
    current: CurrentSession,
    models: ModelList,
    first_run: FirstRun,
    pages: Pages,
    dialogs: Dialogs,
    outer: OuterTerminal,
) -> None:
    choosing = ModelCommands(services, actions, connection, current, models, pages)
    providers = Providers(services, connection, current, models, pages, dialogs, outer, choosing)
    actions.add(*choosing.actions(), *providers.actions())
    first_run.wants_other_provider.subscribe(providers.offer_others)
