"""A copy of what is being written or waits to be read, for a window that is killed before it can save it."""

import asyncio
import contextlib
import fcntl
import json
import os
import re
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from dsh_tui.config.files import FORMAT_VERSION
from dsh_tui.control.core.interfaces import Alarm
from dsh_tui.control.core.services import Services
from dsh_tui.control.session.outbox import Unread
from dsh_tui.projection.wire import Node

SAVE_SECONDS = 1.0
QUEUE_KEPT_SECONDS = 30 * 24 * 3600
"""For a session that is never opened again. The history has its messages too."""
_STRING = re.compile(r'"((?:[^"\\]|\\u[0-9a-f]{4}|\\["\\/bfnrt])*)"?')


@dataclass(slots=True)
class Words:
    texts: list[str] = field(default_factory=list)
    queued: list[Unread] = field(default_factory=list)
    damaged: list[Path] = field(default_factory=list)
    """The files that could be read only in part."""


class Rescue:
    def __init__(self, services: Services, folder: Path, words: Callable[[], Words]) -> None:
        self._services = services
        self._folder = folder
        self._words = words
        self._path = folder / f"{uuid.uuid4().hex}.json"
        self._alarm = Alarm(services.clock, self.save_now)
        self._saved = Words()
        self._descriptor: int | None = None
        """Its lock tells other windows that this one lives."""
        self._turn = asyncio.Lock()

    def touch(self) -> None:
        if not self._alarm.is_set and self._services.exit is None:
            self._alarm.set(SAVE_SECONDS)

    def save_now(self) -> None:
        self._services.start(self._save())

    async def recover(self) -> Words:
        """The drafts that dead windows have left. Their queues stay on disk."""
        async with self._turn:
            return await asyncio.to_thread(self._take_orphans, _take_texts)

    async def take_queued(self, session_id: str) -> list[Unread]:
        """What dead windows had queued in that session."""
        async with self._turn:
            return (await asyncio.to_thread(self._take_orphans, partial(_take_queued, session_id))).queued

    def close(self) -> None:
        self._alarm.cancel()
        if self._descriptor is not None:
            with contextlib.suppress(OSError):
                self._path.unlink()

    async def _save(self) -> None:
        async with self._turn:
            if (words := self._words()) != self._saved and self._services.exit is None:
                self._saved = words
                # The history is in the same place, and says so if that cannot be written.
                with contextlib.suppress(OSError):
                    await asyncio.to_thread(self._write, words)

    def _write(self, words: Words) -> None:
        mask = self._services.secrets.mask
        record = _record(
            Words(list(map(mask, words.texts)), [replace(one, text=mask(one.text)) for one in words.queued])
        )
        # Another window must never find the file unlocked or half written.
        self._folder.mkdir(parents=True, exist_ok=True)
        fresh = self._path.with_suffix(".tmp")
        descriptor = os.open(fresh, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            with open(descriptor, "w", encoding="ascii", closefd=False) as file:
                file.write(record)
            fresh.replace(self._path)
        except OSError:
            os.close(descriptor)
            raise
        if self._descriptor is not None:
            os.close(self._descriptor)
        self._descriptor = descriptor

    def _take_orphans(self, take: Callable[[Path, str, Words], None]) -> Words:
        found = Words()
        for path in self._folder.glob("*.json"):
            with contextlib.suppress(OSError), path.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                # A window that lives may have put a new file there meanwhile.
                if os.path.samestat(os.fstat(file.fileno()), path.stat()):
                    take(path, file.read().decode(errors="replace"), found)
        return found


def _record(words: Words) -> str:
    queued = [[one.session_id, one.request_id, one.text] for one in words.queued]
    return json.dumps({"version": FORMAT_VERSION, "texts": words.texts, "queued": queued})


def _read(content: str) -> Words | None:
    """None for another version. Raises ValueError."""
    # The first release wrote in place, so the end of a longer record may follow.
    record = Node(json.JSONDecoder().raw_decode(content)[0])
    if record["version"].number != FORMAT_VERSION:
        return None
    rows = [[one.text for one in row] for row in record["queued"]]
    return Words([one.text for one in record["texts"]], [Unread(*row) for row in rows if len(row) == 3])


def _leave(path: Path, rest: Words) -> None:
    if rest.texts or rest.queued:
        path.write_text(_record(rest), encoding="ascii")
    else:
        path.unlink()


def _take_texts(path: Path, content: str, found: Words) -> None:
    try:
        left = _read(content)
    except ValueError:
        texts = content.partition('"texts": [')[2].partition('], "queued": ')[0]
        found.texts += [Node.parse(f'"{text}"').text for text in _STRING.findall(texts)]
        # In a folder that cannot be written, it keeps its name.
        with contextlib.suppress(OSError):
            path = path.rename(path.with_suffix(".damaged"))
        found.damaged.append(path)
        return
    if left is None:
        return
    found.texts += left.texts
    if time.time() - path.stat().st_mtime > QUEUE_KEPT_SECONDS:
        path.unlink()
    elif left.texts or not left.queued:
        _leave(path, Words([], left.queued))


def _take_queued(session_id: str, path: Path, content: str, found: Words) -> None:
    # `_take_texts` reports a damaged file.
    with contextlib.suppress(ValueError):
        left = _read(content)
        if left and (taken := [one for one in left.queued if one.session_id == session_id]):
            found.queued += taken
            _leave(path, Words(left.texts, [one for one in left.queued if one not in taken]))
