"""Running one of the person's commands in a terminal that shows itself only if the command takes long."""

import uuid
from collections.abc import Callable

from dsh_tui.control.core.services import Services
from dsh_tui.control.machines.tabs import TerminalTabs
from dsh_tui.document import ids
from dsh_tui.document.entries import Progress, ShellEntry
from dsh_tui.terminal.terminal import Recipe

_MOST_OUTPUT_LINES = 2000
_UNSEEN_SECONDS = 1.5
"""After that it may be asking for a passphrase."""


async def run_hidden(
    services: Services, tabs: TerminalTabs, recipe: Recipe, title: str, is_typing: Callable[[], object]
) -> ShellEntry:
    """Raises NotOpened."""

    def show() -> None:
        if not (is_typing() or tabs.is_focused):
            tabs.focus(terminal)

    terminals = tabs.terminals
    terminal = terminals.start(recipe)
    terminals.rename(terminal, title)
    terminals.hide(terminal, True)
    showing = services.clock.later(_UNSEEN_SECONDS, show)
    try:
        while not terminal.has_ended:
            await terminal.changes(3600)
    finally:
        showing.cancel()
    terminals.close(terminal)
    output = services.secrets.mask("\n".join(terminal.tail(_MOST_OUTPUT_LINES)))
    state = Progress.DONE if terminal.code == 0 else Progress.FAILED
    return ShellEntry(ids.local(str(uuid.uuid4())), title, output, state, terminal.code or 0)
