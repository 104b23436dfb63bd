"""Starting, resuming, naming and forking sessions."""

from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.chat.navigator import SubagentNavigator
from dsh_tui.control.connection.attachment import AskBackground
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.actions import Actions, Hint
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.sessions.commands import SessionCommands
from dsh_tui.control.features.sessions.recent import RecentSessions
from dsh_tui.control.features.sessions.renaming import WorkspaceRenaming
from dsh_tui.control.features.sessions.resuming import Resuming
from dsh_tui.control.input.commands import Commands
from dsh_tui.control.input.entry_keys import EntryActions
from dsh_tui.control.pages.page import Pages
from dsh_tui.control.session.session_set import SessionSet
from dsh_tui.control.window.leaving import Leaving
from dsh_tui.control.window.strip import TabStrip


def register(
    *,
    services: Services,
    actions: Actions,
    connection: DshConnection,
    current: CurrentSession,
    sessions: SessionSet,
    navigator: SubagentNavigator,
    commands: Commands,
    pages: Pages,
    dialogs: Dialogs,
    entries: EntryActions,
    leaving: Leaving,
    strip: TabStrip,
    ask_background: AskBackground,
) -> dict[str, object]:
    renaming = WorkspaceRenaming(services, current, sessions, dialogs)
    session_commands = SessionCommands(
        services, connection, current, navigator, commands, pages, dialogs, renaming
    )
    recent = RecentSessions(services, connection, current)
    resuming = Resuming(
        services, connection, current, recent.listing, sessions, pages, leaving, strip, ask_background
    )
    actions.add(*session_commands.actions(), *resuming.actions(), *recent.actions())
    entries.add("entry.fork", session_commands.fork_from, session_commands.can_fork, Hint(250))
    current.opened.subscribe(lambda _: session_commands.withdraw_questions())
    return {"recent": recent}
