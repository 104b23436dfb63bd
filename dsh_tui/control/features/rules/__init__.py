"""/rules: what is allowed, asked about and denied, and the notice of a project's rules that wait."""

from dsh_tui.config.paths import home_relative
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.core.actions import Action, Actions
from dsh_tui.control.core.interfaces import OuterTerminal
from dsh_tui.control.core.services import Services
from dsh_tui.control.machines.agent_tools import AgentTools
from dsh_tui.control.pages.page import Pages
from dsh_tui.control.session.log import Access, SessionLog


def register(
    *,
    services: Services,
    actions: Actions,
    tools: AgentTools,
    current: CurrentSession,
    pages: Pages,
    dialogs: Dialogs,
    outer: OuterTerminal,
) -> None:
    def show() -> None:
        from dsh_tui.control.features.rules.page import RulesPage

        pages.open(RulesPage(services, tools, current, dialogs, outer))

    async def look(log: SessionLog) -> None:
        listing = await tools.name_mistakes(log.document.session)
        for waiting in listing.unaccepted if listing else ():
            if waiting.digest not in told:
                told.add(waiting.digest)
                file = home_relative(waiting.rules[0].file)
                services.notify(services.words("rule.waits", file=file, count=len(waiting.rules)))

    told: set[str] = set()
    current.opened.subscribe(lambda log: log.access is Access.WRITABLE and services.start(look(log)))
    actions.add(Action("show.rules", show, commands=("rules",), waits_for_session=True))
