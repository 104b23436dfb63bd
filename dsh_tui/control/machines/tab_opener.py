"""Opening a terminal tab for the person, here or on a host."""

import os
from pathlib import Path

from dsh_tui.config.catalog import Catalog
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.core.actions import Declined
from dsh_tui.control.core.draft import Draft
from dsh_tui.control.core.services import Services
from dsh_tui.control.machines.tabs import TerminalTabs
from dsh_tui.document.entries import Level
from dsh_tui.sanitize import clean
from dsh_tui.terminal.terminal import Recipe, Terminal
from dsh_tui.terminal.terminals import NotOpened

_PERSIST = "--persist"


def kept_name(arguments: str, words: Catalog) -> tuple[str, str]:
    """From a leading `--persist NAME`, with the rest."""
    parts = arguments.replace(f"{_PERSIST}=", f"{_PERSIST} ", 1).split(None, 2)
    if parts == [_PERSIST]:
        raise Declined(words("terminal.bad_name"))
    return (parts[1], "".join(parts[2:])) if parts[:1] == [_PERSIST] else ("", arguments)


class TabOpener:
    def __init__(self, services: Services, tabs: TerminalTabs, current: CurrentSession, draft: Draft) -> None:
        self._services = services
        self._words = services.words
        self._tabs = tabs
        self._terminals = tabs.terminals
        self._current = current
        self._draft = draft

    def toggle(self) -> None:
        """Between the chat and the current terminal, which is opened if there is none."""
        if self._tabs.has_keys:
            self._tabs.leave()
        elif self._tabs.current is not None:
            self._tabs.focus(self._tabs.current)
        else:
            self.open_at_session()

    def open_at_session(self, command: str = "", kept_as: str = "") -> None:
        """In the session's directory, on whichever machine that is."""
        current = self._current
        attachment = current.launch.attachment
        if attachment and attachment.over_ssh:
            directory = Path(current.document.session.cwd or "~")
            self.start(Recipe(directory, command, persist=kept_as, host=attachment.name))
        elif os.path.isdir(current.directory):
            self.start(Recipe(current.directory, command, persist=kept_as))
        else:
            self._services.notify(current.explain_missing(current.directory), Level.ERROR)

    def start(self, recipe: Recipe, instead_of: Terminal | None = None) -> None:
        services = self._services

        def opened(terminal: Terminal) -> None:
            if instead_of in self._terminals.all and instead_of is not None:
                self._terminals.take_over(instead_of, terminal)
            self._tabs.focus(terminal)
            if recipe.persist and not terminal.recipe.persist:
                services.notify(self._words("terminal.not_kept"), Level.WARNING)
                services.flash(self._words("terminal.not_kept"))

        def refused(error: NotOpened) -> None:
            services.notify(text := self._words.explain(error.problem), Level.ERROR)
            if self._tabs.is_focused:
                services.flash(text)

        async def open_kept(ahead: list[str]) -> None:
            try:
                opened(terminal := await self._terminals.open(recipe))
                terminal.type("".join(ahead))
            except NotOpened as error:
                refused(error)
                self._draft.restore(clean("".join(ahead)))
            finally:
                self._tabs.typed_ahead = None

        if recipe.persist and not recipe.host:
            self._tabs.typed_ahead = []
            services.start(open_kept(self._tabs.typed_ahead))
            return
        try:
            # At once, so that the very next key goes to it.
            opened(self._terminals.start(recipe))
        except NotOpened as error:
            refused(error)
