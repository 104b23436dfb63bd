"""What all the chats of a window share."""

from collections.abc import Sequence
from dataclasses import dataclass

from dsh_tui.control.connection.checkpoints import Checkpoints
from dsh_tui.control.connection.costs import Costs
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.connection.models import ModelList
from dsh_tui.control.core.history import History
from dsh_tui.control.core.preferences import Preferences
from dsh_tui.control.core.services import Services
from dsh_tui.control.input.attachments import Attachments
from dsh_tui.control.machines.agent_tools import AgentTools
from dsh_tui.control.machines.remotes import Remotes
from dsh_tui.control.machines.tabs import TerminalTabs
from dsh_tui.control.session.session_set import SessionSet
from dsh_tui.document.document import Session
from dsh_tui.runtime.values import Image


@dataclass(frozen=True, slots=True)
class Shared:
    """Only the code that puts a window together is given all of this."""

    services: Services
    preferences: Preferences
    history: History
    connection: DshConnection
    sessions: SessionSet
    models: ModelList
    remotes: Remotes
    tabs: TerminalTabs
    tools: AgentTools
    pictures: Attachments
    checkpoints: Checkpoints
    costs: Costs


class WindowHooks:
    """What a window's sessions need from it."""

    def __init__(self, connection: DshConnection, tools: AgentTools, pictures: Attachments) -> None:
        self._tools = tools
        self._pictures = pictures
        self.intent_of = tools.intent_of
        self.release = connection.release

    async def before_prompt(self, session: Session, text: str) -> Sequence[Image]:
        await self._tools.before_prompt(session.id)
        await self._tools.name_mistakes(session)
        return await self._pictures.of(text, session.image_limits)
