"""One window's control layer, put together."""

import asyncio
from functools import partial

from dsh_tui.config.paths import home_relative
from dsh_tui.control.connection.checkpoints import Checkpoints
from dsh_tui.control.connection.costs import Costs
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.connection.models import ModelList
from dsh_tui.control.core.history import History, HistoryFile
from dsh_tui.control.core.preferences import Preferences
from dsh_tui.control.core.services import Services
from dsh_tui.control.input.attachments import Attachments
from dsh_tui.control.machines.agent_tools import AgentTools
from dsh_tui.control.machines.hosted_tabs import HostedTabs
from dsh_tui.control.machines.kept_tabs import KeptTabs
from dsh_tui.control.machines.remotes import Remotes
from dsh_tui.control.machines.tabs import TerminalTabs
from dsh_tui.control.session.live import LiveSession
from dsh_tui.control.session.session_set import SessionSet
from dsh_tui.control.session.targets import Launch
from dsh_tui.control.window.chats import Chats
from dsh_tui.control.window.leaving import HandOver, Leaving
from dsh_tui.control.window.saved_tabs import SavedTabs
from dsh_tui.control.window.shared import Shared, WindowHooks
from dsh_tui.control.window.startup import Startup
from dsh_tui.control.window.strip import TabStrip
from dsh_tui.control.window.tab_keys import TabKeys
from dsh_tui.control.window.unsent import UnsentWords
from dsh_tui.document.entries import Level
from dsh_tui.projection.fold import Notice
from dsh_tui.runtime.backend import DshBackend
from dsh_tui.terminal.tmux_server import TmuxServer


class Window:
    """It only builds its parts and connects them. No feature is given it."""

    def __init__(
        self,
        services: Services,
        preferences: Preferences,
        backend: DshBackend,
        remotes: Remotes,
        chats: Chats,
        launch: Launch,
        hand_over: HandOver | None,
    ) -> None:
        is_attached = launch.attachment is not None
        history = History(HistoryFile(services.paths.history), self._history_failed)
        connection = DshConnection(services, backend, launch.attachment)
        tools = AgentTools(services, connection, remotes, is_attached=is_attached)
        pictures = Attachments(services)
        checkpoints = Checkpoints(services, preferences, connection, launch.attachment)
        sessions = SessionSet(services, WindowHooks(connection, tools, pictures))
        models = ModelList(services, connection)
        # A run that leaves nothing behind could never find a kept terminal again.
        tmux_server = (
            None
            if launch.demo or launch.no_session
            else TmuxServer(services.paths.state, services.environment)
        )
        tabs = TerminalTabs(services, preferences, remotes, tmux_server, lambda: chats.active.focus.owner)
        kept = KeptTabs(
            services,
            tabs,
            remotes,
            "" if launch.machine else str(launch.workspace),
            is_on=tmux_server is not None,
        )
        if launch.attachment and not launch.attachment.is_foreign:
            HostedTabs(services, connection, sessions, tabs.terminals)

        self.services = services
        self.launch = launch
        self.chats = chats
        self.shared = Shared(
            services,
            preferences,
            history,
            connection,
            sessions,
            models,
            remotes,
            tabs,
            tools,
            pictures,
            checkpoints,
            Costs(services, connection, is_attached=is_attached),
        )
        self.unsent = UnsentWords(services, chats, sessions, history, is_attached=is_attached)
        self.leaving = Leaving(self.shared, chats, self.unsent, hand_over, is_attached=is_attached)
        self.strip = TabStrip(services, chats, tabs, launch)
        TabKeys(self.shared, chats, self.strip, kept)
        SavedTabs(services, chats, self.strip, launch)
        Startup(self.shared, chats, launch)

        services.noticed.subscribe(self._show)
        sessions.reconfigured.subscribe(models.follow_change)
        sessions.finished.subscribe(partial(self._tell_of, "parked.done", Level.INFO))
        sessions.lost.subscribe(partial(self._tell_of, "parked.lost", Level.WARNING))

    async def close(self) -> None:
        """End DSH and everything else that outlives the screen."""
        await self.services.stop_work()
        await asyncio.gather(self.shared.connection.backend.close(), self.shared.tabs.terminals.shut_down())
        await self.services.close()
        await self.shared.history.close()

    def _show(self, notice: Notice) -> None:
        chat = next((chat for chat in self.chats if chat is self.services.owner), self.chats.active)
        chat.current.session.show(notice)

    def _tell_of(self, message: str, level: Level, session: LiveSession) -> None:
        self.services.notify(self.services.words(message, title=session.title), level)

    def _history_failed(self, error: OSError) -> None:
        path = home_relative(self.services.paths.history)
        self.services.notify(
            self.services.words("error.history", path=path, cause=error.strerror or error), Level.WARNING
        )
