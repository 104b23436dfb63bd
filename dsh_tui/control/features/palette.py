"""The palette: every action, with its key."""

from dsh_tui.config.keys import key_label
from dsh_tui.control.actions import Action
from dsh_tui.control.chooser import Chooser, Option
from dsh_tui.control.controller import Controller
from dsh_tui.control.features.choosing import chooser

_TITLE = "palette.title"


def palette_action(control: Controller) -> Action:
    actions, words = control.actions, control.words

    def option(action: Action) -> Option:
        usable = bool(action.commands or action.available())
        return Option(
            words(f"action.{action.id}"),
            action.run if usable else lambda: control.window.flash(words("palette.not_now")),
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
        control.pages.push(chooser(control, _TITLE, lambda: options, filtered=True))

    return Action(
        "help.palette",
        show,
        lambda: not (isinstance(top := control.pages.top, Chooser) and top.title == _TITLE),
    )
