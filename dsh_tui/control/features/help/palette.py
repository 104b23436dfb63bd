"""The palette: every action, with its key."""

from functools import partial

from dsh_tui.config.keys import key_label
from dsh_tui.control.core.actions import Action, Actions
from dsh_tui.control.core.services import Services
from dsh_tui.control.pages.chooser import Chooser, Option
from dsh_tui.control.pages.page import Pages

_TITLE = "palette.title"


def palette_action(services: Services, actions: Actions, pages: Pages) -> Action:
    words = services.words

    def option(action: Action) -> Option:
        usable = bool(action.commands or actions.is_available(action))
        return Option(
            words(f"action.{action.id}"),
            partial(services.attempt, action.run)
            if usable
            else lambda: services.flash(words("palette.not_now")),
            " · ".join([*(f"/{name}" for name in action.commands[:1]), action.id]),
            ", ".join(map(key_label, actions.keys_of(action.id)[:2])),
            muted=not usable,
            hidden=" ".join(action.commands),
        )

    def show() -> None:
        # Asked before it opens, as an open palette changes what can be done.
        listed = sorted(
            actions, key=lambda action: (not action.commands, action.id.startswith(("app.", "editor.")))
        )
        options = sorted(map(option, listed), key=lambda one: one.muted)
        pages.push(Chooser(pages, _TITLE, lambda: options, filtered=True))

    return Action(
        "help.palette",
        show,
        lambda: not (isinstance(top := pages.top, Chooser) and top.title == _TITLE),
    )
