"""A copy of what is being written or waits to be read, for a window that is killed before it can save it."""

import asyncio
import contextlib
import fcntl
import json
import os
import re
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from dsh_tui.config.files import FORMAT_VERSION
from dsh_tui.control.ports import Alarm
from dsh_tui.control.window import Window
from dsh_tui.projection.wire import Node

SAVE_SECONDS = 1.0
_STRING = re.compile(r'"((?:[^"\\]|\\u[0-9a-f]{4}|\\["\\/bfnrt])*)"?')


@dataclass(frozen=True, slots=True)
class Unread:
    """A message in a session's queue."""

    session_id: str
    request_id: str
    text: str


@dataclass(slots=True)
class Words:
    texts: list[str] = field(default_factory=list)
    queued: list[Unread] = field(default_factory=list)
    damaged: list[Path] = field(default_factory=list)
    """The files that could be read only in part."""


class Rescue:
    def __init__(self, window: Window, folder: Path, words: Callable[[], Words]) -> None:
        self._window = window
        self._folder = folder
        self._words = words
        self._path = folder / f"{uuid.uuid4().hex}.json"
        self._alarm = Alarm(window.clock, self.save_now)
        self._saved = Words()
        self._descriptor: int | None = None
        """Its lock tells other windows that this one lives."""
        self._turn = asyncio.Lock()

    def touch(self) -> None:
        if not self._alarm.is_set and self._window.exit is None:
            self._alarm.set(SAVE_SECONDS)

    def save_now(self) -> None:
        self._window.start(self._save())

    async def recover(self) -> Words:
        """What dead windows have left. Their files go."""
        return await asyncio.to_thread(self._take_orphans)

    def close(self) -> None:
        self._alarm.cancel()
        if self._descriptor is not None:
            with contextlib.suppress(OSError):
                self._path.unlink()

    async def _save(self) -> None:
        async with self._turn:
            if (words := self._words()) != self._saved and self._window.exit is None:
                self._saved = words
                # The history is in the same place, and says so if that cannot be written.
                with contextlib.suppress(OSError):
                    await asyncio.to_thread(self._write, words)

    def _write(self, words: Words) -> None:
        mask = self._window.secrets.mask
        queued = [[one.session_id, one.request_id, mask(one.text)] for one in words.queued]
        record = {"version": FORMAT_VERSION, "texts": list(map(mask, words.texts)), "queued": queued}
        # Another window must never find the file unlocked or half written.
        self._folder.mkdir(parents=True, exist_ok=True)
        fresh = self._path.with_suffix(".tmp")
        descriptor = os.open(fresh, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            with open(descriptor, "w", encoding="ascii", closefd=False) as file:
                json.dump(record, file)
            fresh.replace(self._path)
        except OSError:
            os.close(descriptor)
            raise
        if self._descriptor is not None:
            os.close(self._descriptor)
        self._descriptor = descriptor

    def _take_orphans(self) -> Words:
        found = Words()
        for path in self._folder.glob("*.json"):
            with contextlib.suppress(OSError), path.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                # A window that lives may have put a new file there meanwhile.
                if os.path.samestat(os.fstat(file.fileno()), path.stat()):
                    _take(path, file.read().decode(errors="replace"), found)
        return found


def _take(path: Path, content: str, found: Words) -> None:
    try:
        # The first release wrote in place, so the end of a longer record may follow.
        record = Node(json.JSONDecoder().raw_decode(content)[0])
    except ValueError:
        texts = content.partition('"texts": [')[2].partition('], "queued": ')[0]
        found.texts += [Node.parse(f'"{text}"').text for text in _STRING.findall(texts)]
        found.damaged.append(path)
        found.damaged[-1] = path.rename(path.with_suffix(".damaged"))
        return
    if record["version"].number != FORMAT_VERSION:
        return
    found.texts += [one.text for one in record["texts"]]
    for row in record["queued"]:
        if len(fields := [one.text for one in row]) == 3:
            found.queued.append(Unread(*fields))
    path.unlink()
