"""Showing and hiding the sidebar."""

from dsh_tui.control.core.actions import Action, Actions
from dsh_tui.control.core.preferences import Preferences
from dsh_tui.control.core.services import Services


def register(*, services: Services, actions: Actions, preferences: Preferences) -> None:
    def toggle() -> None:
        is_wanted = not preferences.settings.sidebar
        preferences.set(sidebar=is_wanted)
        services.flash(services.words("sidebar.shown" if is_wanted else "sidebar.hidden"))

    actions.add(Action("sidebar.toggle", toggle, commands=("sidebar",)))
