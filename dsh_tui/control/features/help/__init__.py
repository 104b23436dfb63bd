"""Finding out what can be done: the keys, tips and the palette."""

from functools import partial

from dsh_tui.control.cards.queue import CardQueue
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.core.actions import Action, Actions, Hint
from dsh_tui.control.core.key_owner import KeyOwner
from dsh_tui.control.core.preferences import Preferences
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.help.keys import key_help, tips
from dsh_tui.control.features.help.palette import palette_action
from dsh_tui.control.input.focus import KeyFocus
from dsh_tui.control.pages.page import Pages
from dsh_tui.control.pages.report import ReportPage


def register(
    *,
    services: Services,
    actions: Actions,
    preferences: Preferences,
    current: CurrentSession,
    pages: Pages,
    cards: CardQueue,
    focus: KeyFocus,
) -> None:
    words = services.words

    def show_keys() -> None:
        pages.open(ReportPage(services, "report.hotkeys", partial(key_help, actions, words, preferences)))

    def show_tips() -> None:
        pages.open(ReportPage(services, "report.tips", partial(tips, actions, words)))

    def hint() -> str:
        is_at_rest = focus.owner is KeyOwner.COMPOSER and not (cards.card or current.is_busy)
        return words("hint.help.keys") if is_at_rest else ""

    actions.add(
        palette_action(services, actions, pages),
        Action("help.keys", show_keys, commands=("hotkeys", "?", "help"), hint=Hint(330, hint)),
        Action("help.tips", show_tips, commands=("tips",)),
    )
