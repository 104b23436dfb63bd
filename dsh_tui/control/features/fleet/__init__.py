"""Long jobs on the person's hosts: their panel, their news, and the agent's tools for them."""

from functools import cache
from typing import TYPE_CHECKING

from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.actions import Action, Actions, Hint
from dsh_tui.control.core.interfaces import OuterTerminal
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.fleet.news import FleetNews
from dsh_tui.control.features.fleet.service import FleetService
from dsh_tui.control.input.entry_keys import EntryActions
from dsh_tui.control.machines.agent_tools import AgentTools
from dsh_tui.control.machines.remotes import Remotes
from dsh_tui.control.machines.tab_opener import TabOpener
from dsh_tui.control.machines.tabs import TerminalTabs
from dsh_tui.control.pages.page import Pages
from dsh_tui.control.session.session_set import SessionSet
from dsh_tui.document.entries import Entry
from dsh_tui.projection.card_model import Offer
from dsh_tui.projection.cards import offer_of
from dsh_tui.sanitize import one_line

if TYPE_CHECKING:
    from dsh_tui.control.features.fleet.panel import FleetPanel


def register_in_window(
    *,
    services: Services,
    connection: DshConnection,
    sessions: SessionSet,
    remotes: Remotes,
    tools: AgentTools,
    is_attached: bool,
) -> dict[str, object]:
    news = FleetNews(services, connection, sessions, tells_sessions=not is_attached)
    service = FleetService(services, remotes, news)
    tools.add(service.tools)
    return {"fleet_service": service}


def register(
    *,
    services: Services,
    actions: Actions,
    current: CurrentSession,
    pages: Pages,
    dialogs: Dialogs,
    entries: EntryActions,
    tabs: TerminalTabs,
    opener: TabOpener,
    remotes: Remotes,
    fleet_service: FleetService,
    outer: OuterTerminal,
) -> None:
    @cache
    def panel() -> "FleetPanel":
        from dsh_tui.control.features.fleet.panel import FleetPanel

        services.start(fleet_service.load())
        return FleetPanel(services, actions, pages, dialogs, tabs, opener, remotes, fleet_service)

    def take(offer: Offer | None) -> None:
        if offer and offer.copies:
            outer.copy(one_line(services.words(offer.copies.key, **offer.copies.values)))
        elif offer:
            panel().open(offer.job_id)

    def take_offer_of(entry: Entry) -> None:
        take(offer_of(entry))

    actions.add(Action("show.fleet", lambda: panel().open(), commands=("fleet",)))
    entries.add(
        "entry.copy_rollback", take_offer_of, lambda entry: (one := offer_of(entry)) and one.copies, Hint(210)
    )
    entries.add(
        "entry.show_job", take_offer_of, lambda entry: (one := offer_of(entry)) and one.job_id, Hint(220)
    )
    entries.offer_clicked.subscribe(take)
    current.opened.subscribe(lambda _: fleet_service.tell_what_is_owed())
