"""Opening, picking, arranging and closing terminal tabs."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from dsh_tui.config.catalog import Catalog
from dsh_tui.config.keys import key_label
from dsh_tui.control.actions import Action, Declined
from dsh_tui.control.chooser import Option
from dsh_tui.control.controller import Controller
from dsh_tui.control.deck import Writing
from dsh_tui.control.features.choosing import chooser
from dsh_tui.control.matching import after
from dsh_tui.control.tab_labels import place_of, state_of
from dsh_tui.control.tabs import LAYOUTS
from dsh_tui.document.entries import Level
from dsh_tui.foreign import clean, fenced, one_line
from dsh_tui.terminal.terminal import Owner, Recipe, Terminal
from dsh_tui.terminal.terminals import NotOpened

_PERSIST = "--persist"
_LONGEST_LABEL = 60
_IN_THE_MENU = (
    *("rename", "hide", "distrust", "search", "copy", "to_chat", "explain", "reopen", "split", "stats"),
    *("close", "close_others", "close_left", "close_right", "close_exited"),
)


def send_to_chat(control: Controller, text: str) -> None:
    draft = control.fields.draft
    control.tabs.leave()
    draft.paste("\n" * bool(draft.before_caret) + fenced(control.window.secrets.mask(text)))
    draft.type("\n")


def kept_name(arguments: str, words: Catalog) -> tuple[str, str]:
    """From a leading `--persist NAME`, with the rest."""
    parts = arguments.replace(f"{_PERSIST}=", f"{_PERSIST} ", 1).split(None, 2)
    if parts == [_PERSIST]:
        raise Declined(words("terminal.bad_name"))
    return (parts[1], "".join(parts[2:])) if parts[:1] == [_PERSIST] else ("", arguments)


class TabCommands:
    def __init__(self, control: Controller) -> None:
        self._control, self._words = control, control.words
        self._tabs, self._terminals = control.tabs, control.tabs.terminals

    def actions(self) -> list[Action]:
        tabs, every = self._tabs, self._terminals.all

        def closing(name: str, which: Callable[[Terminal], list[Terminal]]) -> Action:
            return tabs.action(name, lambda one: self._close(which(one)), which)

        def pick(number: int) -> Action:
            return Action(
                f"tab.pick_{number}",
                partial(self._pick, number - 1),
                lambda: every,
            )

        def send_next() -> None:
            tabs.sends_next_key = True

        return [
            Action(
                "tab.new", lambda: self._open(""), commands=("term",), run_with=self._open, takes_lines=True
            ),
            Action("tab.toggle", self._toggle),
            Action("tab.list", self._list, lambda: every, ("tabs",)),
            Action("tab.next", partial(self._step, 1), lambda: every),
            Action("tab.previous", partial(self._step, -1), lambda: every),
            tabs.action("menu", self._menu),
            tabs.action("split", lambda _: self._split()),
            tabs.action("rename", self._rename),
            tabs.action("hide", self._hide, lambda one: one.recipe.owner is Owner.USER),
            tabs.action("distrust", lambda one: one.trusted_by.clear(), lambda one: one.trusted_by),
            tabs.action("reopen", self._reopen, lambda one: one.has_ended),
            closing("close", lambda one: [one] * (tabs.is_focused or tabs.shown is one)),
            closing("close_others", lambda one: [other for other in every if other is not one]),
            closing("close_left", lambda one: every[: every.index(one)]),
            closing("close_right", lambda one: every[every.index(one) + 1 :]),
            closing("close_exited", lambda _: [one for one in every if one.has_ended]),
            Action("tab.send_key", send_next, lambda: tabs.has_keys),
            *map(pick, range(1, 10)),
        ]

    def _open(self, arguments: str) -> None:
        name, arguments = kept_name(arguments, self._words)
        if arguments.startswith("-"):
            raise Declined(f"/term {self._words('usage.tab.new')}")
        control = self._control
        if (attachment := control.setup.launch.attachment) and attachment.over_ssh:
            self.start(
                Recipe(
                    Path(control.document.session.cwd or "~"), arguments, persist=name, host=attachment.name
                )
            )
        elif os.path.isdir(directory := control.sessions.directory):
            self.start(Recipe(directory, arguments, persist=name))
        else:
            control.window.notify(control.sessions.explain_missing(directory), Level.ERROR)

    def start(self, recipe: Recipe, instead_of: Terminal | None = None) -> None:
        window = self._control.window

        def opened(terminal: Terminal) -> None:
            if instead_of in self._terminals.all and instead_of is not None:
                self._terminals.take_over(instead_of, terminal)
            self._tabs.focus(terminal)
            if recipe.persist and not terminal.recipe.persist:
                window.notify(self._words("terminal.not_kept"), Level.WARNING)
                window.flash(self._words("terminal.not_kept"))

        def refused(error: NotOpened) -> None:
            window.notify(text := self._words.explain(error.problem), Level.ERROR)
            if self._tabs.is_focused:
                window.flash(text)

        async def open_kept(ahead: list[str]) -> None:
            try:
                opened(terminal := await self._terminals.open(recipe))
                terminal.type("".join(ahead))
            except NotOpened as error:
                refused(error)
                self._control.give_back(clean("".join(ahead)))
            finally:
                self._tabs.typed_ahead = None

        if recipe.persist and not recipe.host:
            self._tabs.typed_ahead = []
            window.start(open_kept(self._tabs.typed_ahead))
            return
        try:
            # At once, so that the very next key goes to it.
            opened(self._terminals.start(recipe))
        except NotOpened as error:
            refused(error)

    def _reopen(self, terminal: Terminal) -> None:
        if terminal.recipe.host:
            self._tabs.reconnect(terminal)
            return
        directory = Path(terminal.directory)
        self.start(
            replace(
                terminal.recipe,
                directory=directory if os.path.isdir(directory) else self._control.sessions.directory,
            ),
            terminal,
        )

    def _toggle(self) -> None:
        if self._tabs.has_keys:
            self._tabs.leave()
        elif self._tabs.current is not None:
            self._tabs.focus(self._tabs.current)
        else:
            self._open("")

    def _pick(self, index: int) -> None:
        """The chat is the first."""
        if index == 0:
            self._tabs.leave()
        elif index <= len(self._terminals.all):
            self._tabs.focus(self._terminals.all[index - 1])

    def _step(self, steps: int) -> None:
        tabs, every = self._tabs, self._terminals.all
        at = every.index(tabs.current) + 1 if tabs.is_focused and tabs.current else 0
        self._pick((at + steps) % (len(every) + 1))

    def _split(self) -> None:
        self._tabs.layout = after(self._tabs.layout, LAYOUTS)

    def _list(self) -> None:
        def options() -> list[Option]:
            tabs, words = self._tabs, self._words
            listed = [
                Option(
                    f"{number} {one_line(one.title, _LONGEST_LABEL)}",
                    partial(tabs.focus, one),
                    f"{one.id} · {place_of(one)}",
                    " · ".join(state_of(one, words)),
                    current=tabs.is_focused and one is tabs.current,
                )
                for number, one in enumerate(self._terminals, 2)
            ]
            return [
                Option(f"1 {words('tabs.chat')}", tabs.leave, current=not tabs.is_focused),
                *listed,
                Option(words("action.tab.new"), lambda: self._open(""), muted=True),
            ]

        self._control.pages.open(chooser(self._control, "tabs.title", options, filtered=True))

    def _menu(self, terminal: Terminal) -> None:
        def run(action: Action) -> None:
            # The agent may have closed it meanwhile, and another tab is then the current one.
            if self._tabs.current is terminal and action.available():
                action.run()

        actions = self._control.actions
        options = [
            Option(
                self._words(f"action.{action.id}"),
                partial(run, action),
                hidden=action.id,
                aside="".join(map(key_label, actions.keys_of(action.id)[:1])),
            )
            for name in _IN_THE_MENU
            if (action := actions[f"tab.{name}"]).available()
        ]
        self._control.pages.open(chooser(self._control, "tabs.menu", lambda: options, filtered=True))

    def _rename(self, terminal: Terminal) -> None:
        writing = Writing(
            "", lambda label: self._terminals.rename(terminal, one_line(label, _LONGEST_LABEL)), optional=True
        )
        self._control.ask.for_text(self._words("action.tab.rename"), writing, written=terminal.label)

    def _hide(self, terminal: Terminal) -> None:
        self._terminals.hide(terminal, not terminal.is_hidden)
        self._control.window.flash(self._words("tabs.now_hidden" if terminal.is_hidden else "tabs.now_seen"))

    def _close(self, which: list[Terminal]) -> None:
        def close() -> None:
            tabs, every = self._tabs, self._terminals.all
            left = [one for one in every if one not in which]
            if tabs.is_focused and tabs.current is not None and tabs.current in which and left:
                tabs.focus(left[min(every.index(tabs.current), len(left) - 1)])
            for terminal in which:
                self._terminals.close(terminal)

        if (live := sum(not one.has_ended for one in which)) > 1:
            self._control.ask.confirm(
                "confirm.close_tabs",
                "confirm.close_tabs_yes",
                close,
                self._words("tabs.would_end", count=live),
            )
        else:
            close()
