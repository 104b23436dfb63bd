"""Taking back turns and what they did to files, and saying which files each turn changed."""

from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.chat.navigator import SubagentNavigator
from dsh_tui.control.connection.checkpoints import Checkpoints
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.actions import Actions
from dsh_tui.control.core.draft import Draft
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.undo.card import UndoCard
from dsh_tui.control.features.undo.commands import UndoCommands
from dsh_tui.control.features.undo.following import RecordFollower
from dsh_tui.control.features.undo.going_back import GoingBack
from dsh_tui.control.pages.page import Pages


def register(
    *,
    services: Services,
    actions: Actions,
    connection: DshConnection,
    checkpoints: Checkpoints,
    current: CurrentSession,
    navigator: SubagentNavigator,
    draft: Draft,
    pages: Pages,
    dialogs: Dialogs,
) -> None:
    follower = RecordFollower(services, checkpoints, current)
    going_back = GoingBack(services, checkpoints, current, draft, dialogs)
    card = UndoCard(services.words, current, pages, dialogs)
    commands = UndoCommands(
        services,
        actions,
        connection,
        checkpoints,
        current,
        navigator,
        draft,
        pages,
        dialogs,
        card,
        going_back,
    )
    actions.add(*commands.actions())
    follower.found_cut_off.subscribe(going_back.offer_recovery)
    going_back.restored.subscribe(follower.read_again)
