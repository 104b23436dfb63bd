"""The instruction files: which of them reach the model, and editing them."""

import os
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.actions import Action, Actions, Declined
from dsh_tui.control.core.history import History
from dsh_tui.control.core.interfaces import FileEditor, OuterTerminal
from dsh_tui.control.core.services import Services
from dsh_tui.control.core.typed_paths import typed_path
from dsh_tui.control.pages.page import Pages
from dsh_tui.control.window.unsent import UnsentWords

if TYPE_CHECKING:
    from dsh_tui.control.features.instructions.listing import InstructionList


def register(
    *,
    services: Services,
    actions: Actions,
    connection: DshConnection,
    current: CurrentSession,
    file_editor: FileEditor,
    history: History,
    pages: Pages,
    dialogs: Dialogs,
    unsent: UnsentWords,
    outer: OuterTerminal,
) -> None:
    @cache
    def listing() -> "InstructionList":
        from dsh_tui.control.features.instructions.listing import InstructionList

        return InstructionList(
            services, connection, current, file_editor, history, pages, dialogs, unsent, outer
        )

    def show(typed: str = "", *, creating: bool = False) -> None:
        if current.is_over_ssh:
            far = Path(typed) if typed.startswith("~") else current.agents_directory / typed
            listing().open(far if typed else None, creating=creating)
        elif current.has_the_files():
            elsewhere = typed_path(typed, current.directory) if typed else None
            if elsewhere and not os.path.isdir(elsewhere):
                raise Declined(services.words("exit.no_directory", path=elsewhere))
            listing().open(elsewhere and elsewhere.resolve(), creating=creating)

    actions.add(
        Action("instructions.show", show, commands=("instructions", "memory"), run_with=show),
        Action("instructions.create", partial(show, creating=True), commands=("init",)),
    )
