"""Reviewing changes: reading them, commenting for the agent, staging, reverting and committing."""

import functools
import re
from typing import TYPE_CHECKING

from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.chat.navigator import SubagentNavigator
from dsh_tui.control.chat.side_questions import SideQuestions
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.actions import Action, Actions, Hint
from dsh_tui.control.core.draft import Draft
from dsh_tui.control.core.history import History
from dsh_tui.control.core.interfaces import OuterTerminal
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.review.keys import page_actions
from dsh_tui.control.input.entry_keys import EntryActions
from dsh_tui.control.machines.tab_opener import TabOpener
from dsh_tui.control.machines.tabs import TerminalTabs
from dsh_tui.control.pages.page import Pages
from dsh_tui.control.session.session_set import SessionSet
from dsh_tui.document.entries import AssistantEntry, Entry, NoticeEntry, UserEntry

if TYPE_CHECKING:
    from dsh_tui.control.features.review.parts import Review

_HEADING = re.compile(r" \((?:new side|old side|the whole file)")
"""A message without this has no comments in it."""


def register(
    *,
    services: Services,
    actions: Actions,
    connection: DshConnection,
    sessions: SessionSet,
    history: History,
    tabs: TerminalTabs,
    current: CurrentSession,
    navigator: SubagentNavigator,
    pages: Pages,
    dialogs: Dialogs,
    entries: EntryActions,
    draft: Draft,
    side_questions: SideQuestions,
    opener: TabOpener,
    outer: OuterTerminal,
) -> dict[str, object]:
    @functools.cache
    def review() -> "Review":
        from dsh_tui.control.features.review.parts import Review

        shared = (services, actions, connection, sessions, history, tabs)
        return Review(*shared, current, pages, dialogs, draft, side_questions, opener, outer)

    def turn_of(entry: Entry) -> int:
        """Zero unless it sums up a turn that has changed files."""
        tally = entry.tally if isinstance(entry, AssistantEntry | NoticeEntry) else None
        return tally.turn if tally and tally.files and not navigator.trail else 0

    def show_turn(entry: Entry) -> None:
        if turn := turn_of(entry):
            review().show_turn(turn)

    def hear(message: UserEntry) -> None:
        if _HEADING.search(message.text):
            review().follow_up.hear(message)

    def activity() -> list[str]:
        if not review.cache_info().currsize:
            return []
        lines = [services.words(key) for key in [review().committing.activity] if key]
        if (calls := review().findings.calls) is not None:
            lines.append(services.words("findings.working", count=calls))
        return lines

    actions.add(
        Action(
            "show.diff",
            lambda: review().show(),
            commands=("diff",),
            run_with=lambda scope: review().show(scope),
        ),
        Action(
            "review.ask",
            lambda: review().ask_agent(),
            commands=("review",),
            run_with=lambda scope: review().ask_agent(scope),
            waits_for_session=True,
        ),
        Action(
            "review.commit",
            lambda: review().committing.begin(),
            commands=("commit",),
            run_with=lambda message: review().committing.begin(message),
            takes_lines=True,
        ),
        *page_actions(pages, services.words, lambda: review().reader),
    )
    entries.add("entry.diff", show_turn, turn_of, Hint(105))
    entries.changes_clicked.subscribe(show_turn)
    current.message_logged.subscribe(hear)
    return {"activity": activity}
