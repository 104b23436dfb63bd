"""Giving the workspace's directory another name."""

import asyncio
import os
from pathlib import Path

from dsh_tui.config.files import Explained
from dsh_tui.config.paths import home_relative
from dsh_tui.config.worktrees import worktree_at
from dsh_tui.control.cards.card import TextReply
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.core.services import Services
from dsh_tui.control.session.session_set import SessionSet
from dsh_tui.control.session.targets import New


def rename_directory(old: Path, new: Path) -> None:
    """Blocks. A session is bound to its path for good, so a link stays there. Raises Explained."""
    if os.path.lexists(new):
        raise Explained("workspace.taken", path=home_relative(new))
    try:
        old.rename(new)
        try:
            old.symlink_to(new.name)
        except OSError:
            new.rename(old)
            raise
    except OSError as error:
        raise Explained("workspace.not_renamed", cause=error.strerror) from error


class WorkspaceRenaming:
    def __init__(
        self, services: Services, current: CurrentSession, sessions: SessionSet, dialogs: Dialogs
    ) -> None:
        self._services = services
        self._words = services.words
        self._current = current
        self._sessions = sessions
        self._dialogs = dialogs

    def ask(self, name: str) -> None:
        if not self._current.has_the_files():
            return
        old = self._current.workspace.resolve()
        if Path.home().resolve().is_relative_to(old) or worktree_at(old):
            self._services.notify(self._words("workspace.fixed", path=home_relative(old)))
        elif name in ("", ".", "..", old.name) or "/" in name or not name.isprintable():
            text = self._words("workspace.name_text")
            self._dialogs.for_text(
                self._words("workspace.rename"), TextReply("", self.ask), text, name or old.name
            )
        else:
            new = old.with_name(name)
            text = self._words("workspace.rename_text", old=home_relative(old), new=home_relative(new))
            self._dialogs.confirm(
                "workspace.rename",
                "confirm.rename_yes",
                lambda: self._services.start(self._rename(old, new)),
                text,
            )

    async def _rename(self, old: Path, new: Path) -> None:
        if any(
            session.has_or_expects_work and Path(session.root).resolve().is_relative_to(old)
            for session in self._sessions
        ):
            raise Explained("workspace.busy")
        await asyncio.to_thread(rename_directory, old, new)
        if not self._current.document.turn.number:
            self._current.switch(New(workspace=new))
        self._services.notify(self._words("workspace.renamed", path=home_relative(new)))
