"""Keeping a chat's cards in line with what its session waits on."""

from collections.abc import Callable

from dsh_tui.control.cards.approval import ApprovalCard, Remember
from dsh_tui.control.cards.question import MoreForPlans, QuestionCard
from dsh_tui.control.cards.queue import CardQueue
from dsh_tui.control.core.history import History
from dsh_tui.control.core.services import Services
from dsh_tui.control.session.live import LiveSession
from dsh_tui.runtime.values import QuestionRequest, Request


class DecisionCards:
    def __init__(
        self,
        services: Services,
        cards: CardQueue,
        history: History,
        timeout: Callable[[], int],
        remember: Remember,
        *,
        has_local_files: bool,
    ) -> None:
        self._services = services
        self._cards = cards
        self._history = history
        self._timeout = timeout
        self._remember = remember
        self._has_local_files = has_local_files
        self.more_for_plans: list[MoreForPlans] = []
        self._shown: dict[str, ApprovalCard | QuestionCard] = {}

    def show(self, session: LiveSession) -> None:
        """Another session's decisions wait on, for when that is open again."""
        waiting = session.decisions.waiting if session.is_caught_up else {}
        for request_id in self._shown.keys() - waiting.keys():
            del self._shown[request_id]
            self._cards.remove(request_id)
        for request_id, decision in waiting.items():
            if request_id not in self._shown:
                self._shown[request_id] = self._card_for(session, decision.request)
                self._cards.add(self._shown[request_id].card)
            self._shown[request_id].update()

    def _card_for(self, session: LiveSession, request: Request) -> ApprovalCard | QuestionCard:
        if isinstance(request, QuestionRequest):
            return QuestionCard(
                self._services.words,
                session.decisions,
                request,
                self._cards,
                self._history,
                self.more_for_plans,
            )
        return ApprovalCard(
            self._services,
            session,
            request,
            self._history,
            self._remember,
            timeout=self._timeout(),
            has_local_files=self._has_local_files,
        )
