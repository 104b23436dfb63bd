"""What the person has typed before: saved across runs and windows, and walked with Up and Down."""

import asyncio
import contextlib
import itertools
import json
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from pathlib import Path

from dsh_tui.sanitize import clean

FORMAT_VERSION = 1
KEPT = 1000
LOCK_TIMEOUT = 5.0


class HistoryFile:
    """One JSON object per line. Every method blocks, and raises OSError."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def read(self) -> list[str]:
        if not self.path.exists():
            return []
        # Each line is appended whole, so reading needs no lock, and works in a read-only folder.
        lines = self.path.read_bytes().splitlines()
        if len(lines) > 2 * KEPT:
            lines = lines[-KEPT:]
            # `append` reports a folder that cannot be written.
            with contextlib.suppress(OSError):
                self._shorten()
        return [text for line in lines if (text := _text_of(line))]

    def append(self, text: str) -> None:
        with self._lock():
            _append(self.path, json.dumps({"version": FORMAT_VERSION, "text": text}).encode())

    def _shorten(self) -> None:
        with self._lock():
            shorter = self.path.with_suffix(".tmp")
            shorter.unlink(missing_ok=True)
            _append(shorter, b"\n".join(self.path.read_bytes().splitlines()[-KEPT:]))
            shorter.replace(self.path)

    def _lock(self) -> AbstractContextManager[object]:
        from filelock import FileLock

        self.path.parent.mkdir(parents=True, exist_ok=True)
        return FileLock(self.path.with_suffix(".lock"), timeout=LOCK_TIMEOUT)


def _append(path: Path, data: bytes) -> None:
    with os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600), "r+b") as file:
        # A line that a full disk cut short must not take the next one with it.
        size = file.seek(0, os.SEEK_END)
        torn = size > 0 and os.pread(file.fileno(), 1, size - 1) != b"\n"
        file.write((b"\n" if torn else b"") + data + b"\n")


def _text_of(line: bytes) -> str:
    try:
        match json.loads(line):
            case {"text": str(text)}:
                return text
    except ValueError:
        pass
    return ""


class History:
    def __init__(self, file: HistoryFile, on_error: Callable[[OSError], None]) -> None:
        self._file = file
        self._on_error = on_error
        # One thread, so that the file sees things in the order they happened.
        self._disk = ThreadPoolExecutor(1, "history")
        self._texts: list[str] = []
        self._back = 0
        self._draft = ""
        self._is_last_a_scrap = False
        self.failed = False

    async def load(self) -> None:
        try:
            stored = await asyncio.wrap_future(self._disk.submit(self._file.read))
        except OSError as error:
            self._on_error(error)
        else:
            self._texts = [text for text, _ in itertools.groupby([*stored, *self._texts])]

    def add(self, text: str, *, is_scrap: bool = False) -> None:
        """A scrap can be recalled in this window, and is not saved."""
        is_new = self._texts[-1:] != [text]
        if text.strip() and is_new:
            self._texts.append(text)
            if self._back:
                self._back += 1
        is_unsaved = is_new or self._is_last_a_scrap
        self._is_last_a_scrap = is_scrap and is_unsaved
        if text.strip() and is_unsaved and not is_scrap:
            asyncio.wrap_future(self._disk.submit(self._file.append, text)).add_done_callback(self._saved)

    def newest_first(self) -> list[str]:
        return list(dict.fromkeys(reversed(self._texts)))

    @property
    def has_older(self) -> bool:
        return self._back < len(self._texts)

    @property
    def is_browsing(self) -> bool:
        return self._back > 0

    def step(self, steps: int, shown: str) -> str:
        """Move back (1) or forth (-1). The draft waits at the near end, and an edited text joins it."""
        if not self.is_browsing:
            self._draft = shown
        elif shown.strip() and clean(shown) != clean(self._texts[-self._back]):
            self.add(self._draft)
            self._draft = shown
        self._back += steps
        return self._texts[-self._back] if self._back else self._draft

    def stop_browsing(self) -> None:
        """A draft that was left for an older text is kept as history too."""
        if self.is_browsing:
            self._back = 0
            self.add(self._draft)

    async def close(self) -> None:
        """Wait until everything is on disk."""
        await asyncio.to_thread(self._disk.shutdown)

    def _saved(self, saving: asyncio.Future[None]) -> None:
        if isinstance(error := saving.exception(), OSError) and not self.failed:
            self.failed = True
            self._on_error(error)
