"""What a window or a script asks about cost, of its own ledger or of the background host's."""

from typing import Any, ClassVar, TypeAlias

import msgspec

from dsh_tui.document.cost import Cost
from dsh_tui.document.entries import Usage

USUAL_DAYS = 30


class Payer(msgspec.Struct, frozen=True):
    """A person's session. A fork starts with what its `parent` had cost when it was `created`."""

    session: str
    parent: str = ""
    created: int = 0
    directory: str = ""
    turn: int = 0
    message: str = ""


class Spending(msgspec.Struct, frozen=True):
    total: Cost = Cost()
    by_turn: dict[int, Cost] = {}
    calls: int = 0
    budget: float = 0


class Line(msgspec.Struct, frozen=True):
    name: str
    calls: int = 0
    usage: Usage = Usage()
    cost: Cost = Cost()
    uncounted: int = 0
    """The calls that ended before the provider had given their tokens."""

    @property
    def cache_share(self) -> float | None:
        read = self.usage.total - self.usage.output
        return self.usage.cache_read / read if read else None


class Report(msgspec.Struct, frozen=True):
    total: Line
    days: list[Line]
    projects: list[Line]
    models: list[Line]
    purposes: list[Line]

    @property
    def sections(self) -> dict[str, list[Line]]:
        return {
            "days": self.days,
            "projects": self.projects,
            "models": self.models,
            "purposes": self.purposes,
        }


class _Request(msgspec.Struct, frozen=True, tag=True):
    gives: ClassVar[Any] = None


class Spent(_Request, frozen=True):
    """It is answered once the count of calls is another than `known`."""

    gives = Spending
    payer: Payer
    known: int = -1


class SetBudget(_Request, frozen=True):
    payer: Payer
    amount: float


class Summarise(_Request, frozen=True):
    gives = Report
    days: int


Request: TypeAlias = Spent | SetBudget | Summarise
