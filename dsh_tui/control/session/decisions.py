"""The approvals and questions that one session waits on."""

from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from dsh_tui.control.core.services import Services
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.values import Answer, Request
from dsh_tui.signals import Signal

if TYPE_CHECKING:
    from dsh_tui.tools.toolbox import Intent


@dataclass(frozen=True, slots=True)
class Decision:
    request: Request
    api: Api
    """The connection that it came on, and that takes its answer."""
    intent: "Intent | None" = None
    """What the call would do, if it is to a tool of ours."""


class Decisions:
    """Each is answered once at most."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self.waiting: dict[str, Decision] = {}
        self.changed = Signal[[]]()
        self.edited_plans: dict[str, str] = {}
        """By the id of the request."""
        self._answers: dict[str, list[Answer]] = {}

    def add(self, decision: Decision) -> None:
        self.waiting[decision.request.id] = decision
        self._announce()

    def answers_to(self, request_id: str) -> list[Answer]:
        """Those given so far. They are kept over a reconnect, which brings the request again."""
        return self._answers.setdefault(request_id, [])

    def settle(self, request_id: str, send: Callable[[Api], Coroutine[Any, Any, None]]) -> None:
        if decision := self.waiting.pop(request_id, None):
            self._announce()
            self._services.start(send(decision.api))

    def withdraw(self, request_id: str) -> None:
        self._answers.pop(request_id, None)
        if self.waiting.pop(request_id, None):
            self._announce()

    def forget_connection(self) -> None:
        self.waiting.clear()
        self._announce()

    def _announce(self) -> None:
        self.changed.emit()
        self._services.changed()
