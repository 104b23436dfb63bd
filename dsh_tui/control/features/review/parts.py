"""One chat's review, put together. It is loaded on first use."""

from functools import partial

from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.chat.side_questions import SideQuestions
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.actions import Actions
from dsh_tui.control.core.draft import Draft
from dsh_tui.control.core.history import History
from dsh_tui.control.core.interfaces import OuterTerminal
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.review.committing import Committing
from dsh_tui.control.features.review.findings import Findings
from dsh_tui.control.features.review.follow_up import FollowUp
from dsh_tui.control.features.review.notes import Notebooks
from dsh_tui.control.features.review.reader import Reader, scope_named
from dsh_tui.control.features.review.source import Source
from dsh_tui.control.machines.tab_opener import TabOpener
from dsh_tui.control.machines.tabs import TerminalTabs
from dsh_tui.control.pages.page import Pages
from dsh_tui.control.session.session_set import SessionSet
from dsh_tui.review.requests import Scope, ScopeKind


class Review:
    def __init__(
        self,
        services: Services,
        actions: Actions,
        connection: DshConnection,
        sessions: SessionSet,
        history: History,
        tabs: TerminalTabs,
        current: CurrentSession,
        pages: Pages,
        dialogs: Dialogs,
        draft: Draft,
        side_questions: SideQuestions,
        opener: TabOpener,
        outer: OuterTerminal,
    ) -> None:
        source = Source(services, connection, current)
        notebooks = Notebooks(services)
        self.reader = Reader(
            services, actions, connection, current, pages, dialogs, draft, outer, opener, source, notebooks
        )
        self.follow_up = FollowUp(services, current, pages, dialogs, source, notebooks, self.reader.open)
        self.committing = Committing(
            services, current, pages, dialogs, draft, side_questions, tabs, source, history.add
        )
        show_findings = partial(self.reader.open, at_findings=True)
        self.findings = Findings(
            services, connection, sessions, current, dialogs, source, notebooks, show_findings
        )

    def show(self, scope: str = "") -> None:
        self.reader.open(scope_named(scope))

    def show_turn(self, turn: int) -> None:
        self.reader.open(Scope(ScopeKind.TURN, turn=turn))

    def ask_agent(self, scope: str = "") -> None:
        self.findings.begin(scope_named(scope))
