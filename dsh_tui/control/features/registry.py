"""All the features, put together."""

from dsh_tui.control.actions import Action
from dsh_tui.control.controller import Controller
from dsh_tui.control.features.export import Export
from dsh_tui.control.features.hosts import HostCommands
from dsh_tui.control.features.models import Models
from dsh_tui.control.features.palette import palette_action
from dsh_tui.control.features.permissions import Permissions
from dsh_tui.control.features.providers import Providers
from dsh_tui.control.features.sessions import SessionCommands
from dsh_tui.control.features.settings import SettingsPanel
from dsh_tui.control.features.tabs import TabCommands
from dsh_tui.control.features.writing import WritingAids
from dsh_tui.control.reading import Reading


def feature_actions(control: Controller, reading: Reading) -> list[Action]:
    models, tabs = Models(control), TabCommands(control)
    return [
        *SessionCommands(control, reading).actions(),
        *models.actions(),
        *Permissions(control).actions(),
        *Providers(control, models).actions(),
        *SettingsPanel(control).actions(),
        *WritingAids(control, reading).actions(),
        *Export(control).actions(),
        *tabs.actions(),
        *HostCommands(control, tabs).actions(),
        palette_action(control),
    ]
