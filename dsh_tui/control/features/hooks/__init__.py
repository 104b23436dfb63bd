"""The settings `hook` and `footer_command`."""

from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.core.preferences import Preferences
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.hooks.footer import FooterCommand
from dsh_tui.control.session.hooks import EventHook
from dsh_tui.control.session.session_set import SessionSet
from dsh_tui.control.session.targets import Launch


def register_in_window(
    *, services: Services, preferences: Preferences, sessions: SessionSet, launch: Launch
) -> None:
    attachment = launch.attachment
    # This machine's background host runs the hook by itself.
    if attachment is None or attachment.machine or attachment.is_foreign:
        sessions.needs_person.subscribe(EventHook(services, lambda: preferences.settings.hook).tell)


def register(*, services: Services, preferences: Preferences, current: CurrentSession) -> dict[str, object]:
    return {"footer_command": FooterCommand(services, current, lambda: preferences.settings.footer_command)}
