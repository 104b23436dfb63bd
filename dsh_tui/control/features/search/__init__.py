"""Searching the whole session."""

from dsh_tui.control.chat.navigator import SubagentNavigator
from dsh_tui.control.core.actions import Action, Actions
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.search.page import SearchPage
from dsh_tui.control.pages.page import Pages


def register(*, services: Services, actions: Actions, navigator: SubagentNavigator, pages: Pages) -> None:
    def search() -> None:
        pages.open(SearchPage(services.words, navigator))

    actions.add(
        Action("transcript.search", search, lambda: not isinstance(pages.top, SearchPage), ("search",))
    )
