"""The background host's terminals, as windows ask for them. Each takes output only as fast as it draws."""

import asyncio
import uuid
from pathlib import Path
from typing import ClassVar, TypeAlias

import msgspec
from msgspec import Struct

from dsh_tui.terminal.terminal import Owner, Recipe, Terminal
from dsh_tui.terminal.terminals import Terminals

_KEPT_BYTES = 256 << 10
_PIECE_BYTES = 16 << 10
_PATIENCE_SECONDS = 60


class Hosted(Struct, frozen=True):
    key: str
    """Unlike its id, no later host uses it again."""
    id: str
    name: str
    session: str
    directory: str
    command: str
    host: str

    @property
    def recipe(self) -> Recipe:
        return Recipe(Path(self.directory), self.command, Owner.AGENT, host=self.host, session=self.session)


class Output(Struct, frozen=True):
    data: bytes = b""
    following: int = 0
    has_ended: bool = False
    code: int | None = None


class ListAll(Struct, frozen=True, tag=True):
    """It is answered once they are other than these."""

    gives: ClassVar[object] = list[Hosted]
    known: list[str]


class Read(Struct, frozen=True, tag=True):
    """It is answered once there is news."""

    gives: ClassVar[object] = Output
    key: str
    offset: int


class Type(Struct, frozen=True, tag=True):
    gives: ClassVar[object] = None
    key: str
    data: bytes


class Resize(Struct, frozen=True, tag=True):
    gives: ClassVar[object] = None
    key: str
    columns: int
    rows: int


class End(Struct, frozen=True, tag=True):
    gives: ClassVar[object] = None
    key: str


Request: TypeAlias = ListAll | Read | Type | Resize | End


class _Recording:
    def __init__(self, terminal: Terminal) -> None:
        self.terminal = terminal
        self._kept = bytearray()
        self._dropped = 0
        terminal.printed.subscribe(self._add)

    def _add(self, data: bytes) -> None:
        self._kept += data
        if (excess := len(self._kept) - _KEPT_BYTES) > 0:
            del self._kept[:excess]
            self._dropped += excess

    async def read(self, offset: int) -> Output:
        """What is no longer kept is skipped."""
        terminal = self.terminal
        if offset >= self._dropped + len(self._kept) and not terminal.has_ended:
            await terminal.changes(_PATIENCE_SECONDS)
        start = max(0, offset - self._dropped)
        data = bytes(self._kept[start : start + _PIECE_BYTES])
        return Output(data, self._dropped + start + len(data), terminal.has_ended and not data, terminal.code)


class HostedTerminals:
    def __init__(self, terminals: Terminals) -> None:
        self.terminals = terminals
        self._recordings: dict[str, _Recording] = {}
        self._news = asyncio.Event()
        terminals.changed.subscribe(self._changed)

    async def answer_json(self, request: object) -> object:
        return msgspec.to_builtins(await self._answer(msgspec.convert(request, Request)))

    async def _answer(self, request: Request) -> object:
        if isinstance(request, ListAll):
            while list(self._recordings) == request.known:
                self._news.clear()
                await self._news.wait()
            return [_described(key, one.terminal) for key, one in self._recordings.items()]
        if (recording := self._recordings.get(request.key)) is None:
            return Output(has_ended=True) if isinstance(request, Read) else None
        match request:
            case Read(_, offset):
                return await recording.read(offset)
            case Type(_, data):
                recording.terminal.type(data.decode(errors="replace"))
            case Resize(_, columns, rows):
                recording.terminal.resize(columns, rows)
            case End():
                self.terminals.close(recording.terminal)
        return None

    def _changed(self, terminal: Terminal) -> None:
        key = next((key for key, one in self._recordings.items() if one.terminal is terminal), None)
        if key is None and terminal in self.terminals.all:
            self._recordings[uuid.uuid4().hex] = _Recording(terminal)
            self._news.set()
        elif key and terminal not in self.terminals.all:
            del self._recordings[key]
            self._news.set()


def _described(key: str, terminal: Terminal) -> Hosted:
    recipe = terminal.recipe
    name = recipe.persist or terminal.name
    return Hosted(key, terminal.id, name, recipe.session, terminal.directory, recipe.command, recipe.host)
