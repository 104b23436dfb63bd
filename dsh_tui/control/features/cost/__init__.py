"""What the agent costs: each session's estimate, /usage, and a session's budget."""

import asyncio
import contextlib
from typing import TYPE_CHECKING

from dsh_tui.config.files import Explained
from dsh_tui.config.settings import Amount
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.connection.costs import Costs
from dsh_tui.control.core.actions import Action, Actions, Declined
from dsh_tui.control.core.services import Services
from dsh_tui.control.pages.page import Pages
from dsh_tui.control.session.log import Access, SessionLog
from dsh_tui.document.cost import Cost
from dsh_tui.document.document import Session
from dsh_tui.projection.fold import Costed
from dsh_tui.runtime.errors import DshError

if TYPE_CHECKING:
    from dsh_tui.cost.requests import Payer


def _payer(session: Session) -> "Payer":
    from dsh_tui.cost.requests import Payer

    return Payer(session.id, session.parent, session.created)


class _Follower:
    """It keeps the shown session's document up with the ledger."""

    def __init__(self, services: Services, costs: Costs, current: CurrentSession) -> None:
        self._services = services
        self._costs = costs
        self._current = current
        self._as_of: object = None
        self._task: asyncio.Task[None] | None = None
        current.changed.subscribe(self._follow)

    def _follow(self) -> None:
        log = self._current.log if self._current.session.is_caught_up else None
        if (as_of := (log, log and log.document.window.first_seq)) != self._as_of:
            self._as_of = as_of
            if self._task:
                self._task.cancel()
            if log and log.access is not Access.SUBAGENT:
                self._task = self._services.start(self._read(log))

    async def _read(self, log: SessionLog) -> None:
        from dsh_tui.cost.requests import Spending, Spent

        known = -1
        applied: dict[int, Cost] = {}
        # /usage says what is wrong.
        with contextlib.suppress(Explained, DshError):
            while True:
                spending: Spending = await self._costs.ask(Spent(_payer(log.document.session), known))
                known = spending.calls
                changed = {turn: cost for turn, cost in spending.by_turn.items() if applied.get(turn) != cost}
                applied = spending.by_turn
                log.apply(Costed(spending.total, changed))


def register(
    *, services: Services, actions: Actions, costs: Costs, current: CurrentSession, pages: Pages
) -> None:
    def show() -> None:
        from dsh_tui.control.features.cost.page import UsagePage

        pages.open(UsagePage(services, costs, _payer(current.document.session)))

    def set_budget(typed: str) -> None:
        from dsh_tui.cost.requests import SetBudget

        async def set_it(*_: object) -> None:
            try:
                await costs.ask(SetBudget(_payer(current.document.session), amount or 0))
            except Explained as error:
                raise Declined(services.words.explain(error.problem)) from error
            services.notify(services.words("budget.set" if amount else "budget.none", amount=f"{amount:g}"))

        if (amount := Amount().read(typed)) is None:
            raise Declined(services.words("budget.usage"))
        current.change(f"/budget {typed}", set_it)

    _Follower(services, costs, current)
    actions.add(
        Action("show.usage", show, commands=("usage", "cost"), waits_for_session=True),
        Action(
            "session.budget",
            lambda: services.notify(services.words("budget.usage")),
            commands=("budget",),
            run_with=set_budget,
        ),
    )
