"""The menu above the composer, which completes a command or a file's name."""

import asyncio
import contextlib
from dataclasses import dataclass
from functools import partial

from dsh_tui.config.paths import paths_like
from dsh_tui.control.commands import Command, Commands, parse_command
from dsh_tui.control.link import Link
from dsh_tui.control.matching import closeness
from dsh_tui.control.mentions import MENTION, can_be_mentioned, files_like
from dsh_tui.control.ports import Field
from dsh_tui.control.sessions import Sessions
from dsh_tui.control.shell import parse_shell
from dsh_tui.control.window import Window
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.errors import DshError
from dsh_tui.runtime.values import read

_LONGEST_MENTION = 1000


@dataclass(frozen=True, slots=True)
class File:
    path: str
    """A directory's ends in a slash."""

    @property
    def mention(self) -> str:
        """A directory's stays open, so that completion goes on inside it."""
        quote = '"' if any(char.isspace() for char in self.path) else ""
        return f"@{quote}{self.path}" + ("" if self.path.endswith("/") else f"{quote} ")


class Menu:
    def __init__(
        self, window: Window, draft: Field, commands: Commands, link: Link, sessions: Sessions
    ) -> None:
        self._window, self._draft, self._commands = window, draft, commands
        self._link, self._sessions = link, sessions
        self._seen: object = None
        self._mention = ""
        self._listing: asyncio.Task[None] | None = None
        self.items: list[Command] | list[File] = []
        self.highlighted = 0
        self.usage: Command | None = None
        """Of the command whose arguments are being typed."""

    @property
    def takes_enter(self) -> bool:
        if not self.items:
            return False
        if isinstance(item := self.items[self.highlighted], File):
            return item.mention.strip() != self._mention
        # Until DSH has listed its own, what was typed may be one of those, in full.
        session = self._sessions.current
        listed = session is not None and not self._sessions.is_opening and session.knows_commands
        return (
            listed
            or self.highlighted > 0
            or item.name.startswith(self._draft.command_prefix[1:].partition(" ")[0])
        )

    def update(self) -> None:
        """Call when the draft or DSH's commands may have changed."""
        line, session = self._draft.command_prefix, self._sessions.current
        mention = MENTION.search(self._draft.before_caret[-_LONGEST_MENTION:])
        seen = (
            line if line.startswith(("/", "!")) else "",
            mention and mention[0],
            session and session.commands,
            session and session.skills,
        )
        if seen == self._seen:
            return
        shown, self._seen, self._mention = self.items, seen, mention[0] if mention else ""
        self.close()
        if (shell := parse_shell(line)) is not None:
            self.usage = Command("", self._window.words("shell.sends" if shell.shared else "shell.shows"))
        elif mention:
            query = mention[1] or mention[2] or ""
            # The old rows stay until the new ones come, as far as they still fit.
            self.items = [
                one
                for one in shown
                if isinstance(one, File) and one.path != query and closeness(query, one.path) is not None
            ]
            self._listing = self._window.start(self._list_files(query))
        elif typed := ("", "") if line == "/" else parse_command(line):
            found = self._commands.matching(typed[0])
            if found and " " in line and typed[0] in (found[0].name, *found[0].aliases):
                self.usage = found[0]
            else:
                self.items = found

    def move(self, steps: int) -> None:
        self.highlighted = (self.highlighted + steps) % len(self.items)

    def close(self) -> None:
        """Until the draft changes again."""
        self.items, self.highlighted, self.usage = [], 0, None
        if self._listing is not None:
            self._listing.cancel()

    def complete(self) -> bool:
        """Put the highlighted row into the draft. True if that is now a command to run."""
        if isinstance(item := self.items[self.highlighted], File):
            self._draft.replace_before_caret(len(self._mention), item.mention)
            return False
        self._draft.set_value(f"/{item.name} {(parse_command(self._draft.value) or ('', ''))[1]}")
        return True

    async def _outside(self, query: str) -> list[str]:
        if not self._sessions.machine:
            return await asyncio.to_thread(paths_like, self._sessions.directory, query)
        with contextlib.suppress(DshError):
            directory = self._sessions.document.session.cwd
            return read(
                await self._link.host.bridge.call("paths", directory=directory, query=query), list[str]
            )
        return []

    async def _list_files(self, query: str) -> None:
        paths: list[str] = []
        if query.startswith(("/", "~/", "../")):
            # DSH lists only what is inside the session's directory.
            paths = await self._outside(query)
        elif (api := self._link.api) and (session := self._sessions.current):
            with contextlib.suppress(DshError):
                paths = await files_like(query, partial(_list_with_dsh, api, session.id))
        self.items = [File(path) for path in paths if can_be_mentioned(path)]
        self.highlighted = 0
        self._window.changed()


async def _list_with_dsh(api: Api, session_id: str, query: str) -> list[str]:
    found = await api.files(session_id, query)
    return [f"{one.path}/" if one.kind == "directory" else one.path for one in found]
