"""Writing in the person's own editor, and searching the history."""

from dsh_tui.control.cards.queue import CardQueue
from dsh_tui.control.core.actions import Actions
from dsh_tui.control.core.draft import Draft
from dsh_tui.control.core.history import History
from dsh_tui.control.core.interfaces import OuterTerminal
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.writing.commands import WritingAids
from dsh_tui.control.pages.page import Pages


def register(
    *,
    services: Services,
    actions: Actions,
    draft: Draft,
    history: History,
    pages: Pages,
    cards: CardQueue,
    outer: OuterTerminal,
) -> None:
    actions.add(*WritingAids(services, draft, history, pages, cards, outer).actions())
