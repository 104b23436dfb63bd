"""The settings panel, and the commands that set one setting."""

from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.core.actions import Actions
from dsh_tui.control.core.interfaces import OuterTerminal
from dsh_tui.control.core.preferences import Preferences
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.settings.panel import SettingsPanel
from dsh_tui.control.pages.page import Pages


def register(
    *,
    services: Services,
    actions: Actions,
    preferences: Preferences,
    pages: Pages,
    dialogs: Dialogs,
    outer: OuterTerminal,
) -> None:
    actions.add(*SettingsPanel(services, preferences, pages, dialogs, outer).actions())
