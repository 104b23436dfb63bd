"""Opening, picking, arranging and closing terminal tabs."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from dsh_tui.config.keys import key_label
from dsh_tui.control.cards.card import TextReply
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.core.actions import Action, Actions, Declined
from dsh_tui.control.core.key_owner import EVERYWHERE, IN_TERMINAL
from dsh_tui.control.core.matching import after
from dsh_tui.control.core.services import Services
from dsh_tui.control.machines.tab_opener import TabOpener, kept_name
from dsh_tui.control.machines.tabs import LAYOUTS, TerminalTabs
from dsh_tui.control.pages.chooser import Chooser, Option
from dsh_tui.control.pages.page import Pages
from dsh_tui.sanitize import one_line
from dsh_tui.terminal.journal import State
from dsh_tui.terminal.terminal import Owner, Terminal

_LONGEST_LABEL = 60
_IN_THE_MENU = (
    *(
        "rename",
        "hide",
        "distrust",
        "search",
        "copy_mode",
        "copy",
        "to_chat",
        "clear",
        "explain",
        "reopen",
        "split",
        "stats",
    ),
    *("detach", "close", "close_others", "close_left", "close_right", "close_exited"),
)


class TabCommands:
    def __init__(
        self,
        services: Services,
        actions: Actions,
        current: CurrentSession,
        pages: Pages,
        dialogs: Dialogs,
        tabs: TerminalTabs,
        opener: TabOpener,
    ) -> None:
        self._services = services
        self._actions = actions
        self._current = current
        self._pages = pages
        self._dialogs = dialogs
        self._tabs = tabs
        self._opener = opener
        self._words = services.words
        self._terminals = self._tabs.terminals

    def actions(self) -> list[Action]:
        tabs = self._tabs
        every = self._terminals.all

        def closing(name: str, which: Callable[[Terminal], list[Terminal]]) -> Action:
            return tabs.action(name, lambda one: self._close(which(one)), which)

        def send_next() -> None:
            tabs.sends_next_key = True

        return [
            Action(
                "tab.new",
                lambda: self._open(""),
                commands=("term",),
                run_with=self._open,
                takes_lines=True,
                scope=EVERYWHERE,
                waits_for_session=True,
            ),
            tabs.action("menu", self._menu),
            tabs.action("split", lambda _: self._split()),
            tabs.action("rename", self._rename),
            tabs.action("hide", self._hide, lambda one: one.recipe.owner is Owner.USER),
            tabs.action("distrust", lambda one: one.trusted_by.clear(), lambda one: one.trusted_by),
            tabs.action("reopen", self._reopen, lambda one: one.has_ended and not one.is_hosted),
            tabs.action("clear", Terminal.clear_scrollback),
            tabs.action("detach", lambda one: self._remove([one], detach=True), _can_detach),
            closing("close", lambda one: [one] if tabs.is_focused or tabs.shown is one else []),
            closing("close_others", lambda one: [other for other in every if other is not one]),
            closing("close_left", lambda one: every[: every.index(one)]),
            closing("close_right", lambda one: every[every.index(one) + 1 :]),
            closing("close_exited", lambda _: [one for one in every if one.has_ended]),
            Action("tab.send_key", send_next, scope=IN_TERMINAL),
        ]

    def _open(self, arguments: str) -> None:
        name, arguments = kept_name(arguments, self._words)
        if arguments.startswith("-"):
            raise Declined(f"/term {self._words('usage.tab.new')}")
        self._opener.open_at_session(arguments, name)

    def _reopen(self, terminal: Terminal) -> None:
        if terminal.recipe.host:
            self._tabs.reconnect(terminal)
            return
        directory = Path(terminal.directory)
        self._opener.start(
            replace(
                terminal.recipe,
                directory=directory if os.path.isdir(directory) else self._current.directory,
            ),
            terminal,
        )

    def _split(self) -> None:
        self._tabs.layout = after(self._tabs.layout, LAYOUTS)

    def _menu(self, terminal: Terminal) -> None:
        def run(action: Action) -> None:
            # The agent may have closed it meanwhile, and another tab is then the current one.
            if self._tabs.current is terminal and action.available():
                action.run()

        actions = self._actions
        options = [
            Option(
                self._words(f"action.{action.id}"),
                partial(run, action),
                hidden=action.id,
                aside="".join(map(key_label, actions.keys_of(action.id)[:1])),
            )
            for name in _IN_THE_MENU
            if f"tab.{name}" in actions and (action := actions[f"tab.{name}"]).available()
        ]
        self._pages.open(Chooser(self._pages, "tabs.menu", lambda: options, filtered=True))

    def _rename(self, terminal: Terminal) -> None:
        writing = TextReply(
            "", lambda label: self._terminals.rename(terminal, one_line(label, _LONGEST_LABEL)), optional=True
        )
        self._dialogs.for_text(self._words("action.tab.rename"), writing, written=terminal.label)

    def _hide(self, terminal: Terminal) -> None:
        self._terminals.hide(terminal, not terminal.is_hidden)
        self._services.flash(self._words("tabs.now_hidden" if terminal.is_hidden else "tabs.now_seen"))

    def _close(self, which: list[Terminal]) -> None:
        """A kept one that has not shown its prompt since it came back may well be at work."""
        live = [one for one in which if not one.has_ended]
        at_work = [one for one in live if one.is_busy or (one.recipe.persist and one.state is not State.IDLE)]
        if not (at_work or live[1:]):
            self._remove(which)
            return
        key = "confirm.close_tabs" if live[1:] else "confirm.close_tab"
        choice = partial(self._dialogs.choice, key)
        choices = [
            choice(
                "confirm.close_tabs_yes" if live[1:] else "confirm.close_tab_yes",
                partial(self._remove, which),
            ),
            choice("confirm.cancel"),
        ]
        if any(map(_can_detach, live)):
            detach = choice("confirm.detach_tab", partial(self._remove, which, detach=True))
            choices = [*choices, detach] if live[1:] else [detach, *choices]
        elif not live[1:]:
            # In tmux this key lists the windows, and the number of one is likely to follow it.
            choices.reverse()
        named = [f"· {one_line(one.title, 70)}" for one in at_work]
        text = "\n".join([self._words("tabs.would_end", count=len(live)), *named])
        self._dialogs.offer(key, key, choices, text)

    def _remove(self, which: list[Terminal], *, detach: bool = False) -> None:
        tabs = self._tabs
        every = self._terminals.all
        left = [one for one in every if one not in which]
        if tabs.is_focused and tabs.current is not None and tabs.current in which and left:
            tabs.focus(left[min(every.index(tabs.current), len(left) - 1)])
        for terminal in which:
            self._terminals.close(terminal, detach=detach and _can_detach(terminal))
        if detach:
            self._services.flash(self._words("tabs.detached"))


def _can_detach(terminal: Terminal) -> bool:
    return bool(terminal.recipe.persist) and not terminal.has_ended
