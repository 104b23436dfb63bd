"""The page of /usage."""

from dsh_tui.config.files import Explained
from dsh_tui.control.connection.costs import Costs
from dsh_tui.control.core.services import Services
from dsh_tui.control.pages.page import Note, Page
from dsh_tui.cost.requests import USUAL_DAYS, Payer, Report, Spending, Spent, Summarise
from dsh_tui.document.entries import Level
from dsh_tui.runtime.errors import DshError


class UsagePage(Page):
    kind = "usage"

    def __init__(self, services: Services, costs: Costs, payer: Payer) -> None:
        super().__init__()
        self._services = services
        self.found: tuple[Spending, Report] | None = None
        self.trouble: Note | None = None
        self.own(services.start(self._follow(costs, payer)))

    async def _follow(self, costs: Costs, payer: Payer) -> None:
        try:
            while True:
                spending = await costs.ask(Spent(payer, self.found[0].calls if self.found else -1))
                self.found = (spending, await costs.ask(Summarise(USUAL_DAYS)))
                self._services.changed()
        except Explained as error:
            self.trouble = Note(self._services.words.explain(error.problem), Level.ERROR)
        except DshError as error:
            self.trouble = Note(str(error), Level.ERROR)
        self._services.changed()
