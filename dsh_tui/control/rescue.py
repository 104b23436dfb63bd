"""A copy of what is being written, for a window that is killed with no chance to save it."""

import asyncio
import contextlib
import fcntl
import json
import os
import uuid
from collections.abc import Callable
from pathlib import Path

from dsh_tui.config.files import FORMAT_VERSION
from dsh_tui.control.ports import Alarm
from dsh_tui.control.window import Window
from dsh_tui.projection.wire import Node

SAVE_SECONDS = 1.0


class Rescue:
    def __init__(self, window: Window, folder: Path, texts: Callable[[], list[str]]) -> None:
        self._window, self._folder, self._texts = window, folder, texts
        self._path = folder / f"{uuid.uuid4().hex}.json"
        self._alarm = Alarm(window.clock, self._ring)
        self._saved: list[str] = []
        self._descriptor: int | None = None
        """Its lock tells other windows that this one lives."""
        self._turn = asyncio.Lock()

    def touch(self) -> None:
        if not self._alarm.is_set and self._window.exit is None:
            self._alarm.set(SAVE_SECONDS)

    async def recover(self) -> list[str]:
        """What dead windows have left. Their files go."""
        return await asyncio.to_thread(self._take_orphans)

    def close(self) -> None:
        self._alarm.cancel()
        if self._descriptor is not None:
            with contextlib.suppress(OSError):
                self._path.unlink()

    def _ring(self) -> None:
        self._window.start(self._save())

    async def _save(self) -> None:
        async with self._turn:
            if (texts := self._texts()) != self._saved and self._window.exit is None:
                self._saved = texts
                # The history is in the same place, and says so if that cannot be written.
                with contextlib.suppress(OSError):
                    await asyncio.to_thread(self._write, texts)

    def _write(self, texts: list[str]) -> None:
        if self._descriptor is None:
            self._folder.mkdir(parents=True, exist_ok=True)
            self._descriptor = os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600)
            fcntl.flock(self._descriptor, fcntl.LOCK_EX)
        data = json.dumps(
            {"version": FORMAT_VERSION, "texts": list(map(self._window.secrets.mask, texts))}
        ).encode()
        os.ftruncate(self._descriptor, os.pwrite(self._descriptor, data, 0))

    def _take_orphans(self) -> list[str]:
        found: list[str] = []
        for path in self._folder.glob("*.json"):
            with contextlib.suppress(OSError, ValueError), path.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                # A longer text may show behind a shorter one that was cut off as it was written.
                left = Node(json.JSONDecoder().raw_decode(file.read().decode())[0])
                if left["version"].number == FORMAT_VERSION:
                    path.unlink()
                    found += [one.text for one in left["texts"]]
        return found
