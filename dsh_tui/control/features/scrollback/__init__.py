"""Writing a whole session to the terminal's normal screen."""

import asyncio
import tempfile
from collections.abc import Callable

from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.actions import Action, Actions, Declined
from dsh_tui.control.core.interfaces import OuterTerminal
from dsh_tui.control.core.services import Services
from dsh_tui.document.document import ViewDocument

_SHOW = 'cat "$1"; read -r _'


def register(
    *,
    services: Services,
    actions: Actions,
    connection: DshConnection,
    current: CurrentSession,
    outer: OuterTerminal,
    draw: Callable[[ViewDocument], list[str]],
) -> None:
    async def show() -> None:
        if current.log:
            await current.log.load_all(await connection.connected())
        lines = [f"{line}\n" for line in draw(current.document)]
        try:
            with tempfile.NamedTemporaryFile("w", encoding="utf-8", errors="replace") as file:
                await asyncio.to_thread(file.writelines, lines)
                file.flush()
                await outer.lend(["/bin/sh", "-c", _SHOW, "sh", file.name])
        except OSError as error:
            raise Declined(services.words("regular.not_written", cause=error.strerror)) from error

    actions.add(Action("transcript.print", lambda: services.start(show()), commands=("scrollback",)))
