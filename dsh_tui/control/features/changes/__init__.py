"""Looking at what has changed since the last commit."""

from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.core.actions import Action, Actions
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.changes.page import ChangesPage
from dsh_tui.control.pages.page import Pages


def register(*, services: Services, actions: Actions, current: CurrentSession, pages: Pages) -> None:
    def show() -> None:
        if current.has_the_files():
            pages.open(ChangesPage(services, str(current.directory)))

    actions.add(Action("show.diff", show, commands=("diff",)))
