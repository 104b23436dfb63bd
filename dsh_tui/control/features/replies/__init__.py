"""Copying and rating what the agent has said."""

from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.chat.navigator import SubagentNavigator
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.actions import Actions, Hint
from dsh_tui.control.core.draft import Draft
from dsh_tui.control.core.history import History
from dsh_tui.control.core.interfaces import OuterTerminal
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.replies.commands import CodeBlocks, ReplyCommands
from dsh_tui.control.input.entry_keys import EntryActions
from dsh_tui.control.pages.page import Pages


def register(
    *,
    services: Services,
    actions: Actions,
    connection: DshConnection,
    current: CurrentSession,
    navigator: SubagentNavigator,
    draft: Draft,
    history: History,
    pages: Pages,
    dialogs: Dialogs,
    entries: EntryActions,
    outer: OuterTerminal,
    code_blocks: CodeBlocks,
) -> None:
    replies = ReplyCommands(
        services, connection, current, navigator, draft, history, pages, dialogs, outer, code_blocks
    )
    actions.add(*replies.actions())
    entries.add("entry.copy", replies.copy, lambda _: True, Hint(230))
    entries.add("entry.copy_code", replies.copy_code, replies.has_code, Hint(240))
    entries.add("entry.rate", replies.rate, replies.can_rate, Hint(260))
