"""The menu above the composer, which completes a command or a file's name."""

import asyncio
import contextlib
from dataclasses import dataclass
from functools import partial

from dsh_tui.config.paths import paths_like
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.cursor import ListCursor
from dsh_tui.control.core.interfaces import Field
from dsh_tui.control.core.matching import closeness
from dsh_tui.control.core.services import Services
from dsh_tui.control.input.commands import Command, Commands
from dsh_tui.control.input.file_index import FileIndex
from dsh_tui.control.input.mentions import can_be_mentioned, files_like, mention_in
from dsh_tui.control.input.shell import parse_shell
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
        self,
        services: Services,
        draft: Field,
        commands: Commands,
        connection: DshConnection,
        current: CurrentSession,
    ) -> None:
        self._services = services
        self._draft = draft
        self._commands = commands
        self._connection = connection
        self._current = current
        self._seen: object = None
        self._mention = ""
        self._index = FileIndex(services)
        self._listing: asyncio.Task[None] | None = None
        self.cursor = ListCursor[Command | File](wraps=True)
        self.usage: Command | None = None
        """Of the command whose arguments are being typed."""
        current.changed.subscribe(self.update)
        commands.custom.changed.subscribe(self.update)

    @property
    def takes_enter(self) -> bool:
        if (item := self.cursor.item) is None:
            return False
        if isinstance(item, File):
            return item.mention.strip() != self._mention
        # Until DSH has listed its own, what was typed may be one of those, in full.
        session = self._current.log
        listed = session is not None and not self._current.is_opening and session.knows_commands
        return (
            listed
            or self.cursor.index > 0
            or item.name.startswith(self._draft.command_prefix[1:].partition(" ")[0])
        )

    def update(self) -> None:
        """Call when the draft or DSH's commands may have changed."""
        line = self._draft.command_prefix
        session = self._current.log
        mention = mention_in(self._draft.before_caret[-_LONGEST_MENTION:])
        seen = (
            line if line.startswith(("/", "!")) else "",
            mention and mention[0],
            session and session.commands,
            session and session.skills,
            self._commands.custom.known,
        )
        if seen == self._seen:
            return
        if line == "/":
            self._commands.custom.look()
        shown = self.cursor.items
        self._seen = seen
        self._mention = mention[0] if mention else ""
        self.close()
        if (shell := parse_shell(line)) is not None:
            self.usage = Command("", self._services.words("shell.sends" if shell.shared else "shell.shows"))
        elif mention:
            query = mention[1] or mention[2] or ""
            # The old rows stay until the new ones come, as far as they still fit.
            files = [one for one in shown if isinstance(one, File) and one.path != query]
            self.cursor.show([one for one in files if closeness(query, one.path) is not None])
            self._listing = self._services.start(self._list_files(query))
        elif typed := ("", "") if line == "/" else self._commands.parse(line):
            found = self._commands.matching(typed[0])
            if found and " " in line and typed[0] in (found[0].name, *found[0].aliases):
                self.usage = found[0]
            else:
                self.cursor.show(found)

    def close(self) -> None:
        """Until the draft changes again."""
        self.cursor.show([])
        self.usage = None
        if self._listing is not None:
            self._listing.cancel()

    def complete(self) -> bool:
        """Put the highlighted row into the draft. True if that is now a command to run."""
        if isinstance(item := self.cursor.items[self.cursor.index], File):
            self._draft.replace_before_caret(len(self._mention), item.mention)
            return False
        self._draft.set_value(f"/{item.name} {(self._commands.parse(self._draft.value) or ('', ''))[1]}")
        return True

    async def _outside(self, query: str) -> list[str]:
        if not self._current.machine:
            return await asyncio.to_thread(paths_like, self._current.directory, query)
        with contextlib.suppress(DshError):
            directory = self._current.document.session.cwd
            return read(
                await self._connection.backend.bridge.call("paths", directory=directory, query=query),
                list[str],
            )
        return []

    async def _list_files(self, query: str) -> None:
        paths: list[str] = []
        if query.startswith(("/", "~/", "../")):
            # DSH lists only what is inside the session's directory.
            paths = await self._outside(query)
        elif await self._list_from_index(query):
            return
        elif (api := self._connection.api) and (session := self._current.log):
            with contextlib.suppress(DshError):
                paths = await files_like(query, partial(_list_with_dsh, api, session.id))
        self._show_files(paths)

    async def _list_from_index(self, query: str) -> bool:
        """DSH still lists one folder, and finds what git ignores."""
        paths: list[str] = []
        if not (query or self._current.machine):
            self._index.prepare(str(self._current.directory))
        if query and not (query.endswith("/") or self._current.machine):
            async for paths in self._index.like(str(self._current.directory), query):
                self._show_files(paths)
        return bool(paths)

    def _show_files(self, paths: list[str]) -> None:
        chosen = self.cursor.item if self.cursor.index else None
        self.cursor.show([File(path) for path in paths if can_be_mentioned(path)])
        if chosen:
            self.cursor.select(chosen)
        self._services.key_echoed.emit()


async def _list_with_dsh(api: Api, session_id: str, query: str) -> list[str]:
    found = await api.files(session_id, query)
    return [f"{one.path}/" if one.kind == "directory" else one.path for one in found]
