"""Writing a whole session to the normal screen."""

import asyncio
import tempfile
from collections.abc import Callable, Sequence

from dsh_tui.control.actions import Action, Declined
from dsh_tui.control.controller import Controller
from dsh_tui.view.look import Look
from dsh_tui.view.reader import Reader
from dsh_tui.view.text.rows import Row

_SHOW = 'cat "$1"; read -r _'


def print_action(
    control: Controller,
    look: Look,
    reader: Callable[[], Reader],
    lines_of: Callable[[Sequence[Row], int], list[str]],
    width: Callable[[], int],
) -> Action:
    async def show() -> None:
        from dsh_tui.view.scrollback import Scrollback

        if session := control.sessions.current:
            await session.load_all(await control.link.connected())
        finished, live = Scrollback(look, reader().feed.is_expanded).advance(control.document, width() - 1)
        rows = [*finished, *live, Row(), Row([(look.words("regular.go_back"), look.palette.accent)])]
        try:
            with tempfile.NamedTemporaryFile("w", encoding="utf-8", errors="replace") as file:
                await asyncio.to_thread(file.writelines, [f"{line}\n" for line in lines_of(rows, width())])
                file.flush()
                await control.desk.lend(["sh", "-c", _SHOW, "sh", file.name])
        except OSError as error:
            raise Declined(look.words("regular.not_written", cause=error.strerror)) from error

    return Action("transcript.print", lambda: control.window.start(show()), commands=("scrollback",))
