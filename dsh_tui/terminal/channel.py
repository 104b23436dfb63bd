"""A child process behind one descriptor: read without starving the interface, and to the last byte."""

import asyncio
import contextlib
import os
import threading
import time
from collections.abc import Callable

_SLICE = 2048
_SMALL_SLICE = 128
_SLOW_SECONDS = 0.02
"""A few sequences cost far more than text, and after a slice this slow the next are small."""
_REOPEN_SECONDS = 0.2
_BUSY_SECONDS = 0.003
"""After this long at reading, it rests as long, and a program that prints faster is held up."""
_MOST_AFTER_EXIT = 1024 * 1024
"""What it left in the background may print for ever."""
_MOST_UNWRITTEN = 16 * 1024 * 1024


def reaped(wait: Callable[[], int]) -> asyncio.Future[int | None]:
    """`wait` blocks until the child ends, and returns its code."""
    code = asyncio.Future[int | None]()

    def reap() -> None:
        found = wait()
        with contextlib.suppress(RuntimeError):
            code.get_loop().call_soon_threadsafe(code.set_result, found)

    threading.Thread(target=reap, daemon=True).start()
    return code


class Channel:
    def __init__(
        self,
        descriptor: int,
        code: asyncio.Future[int | None],
        on_data: Callable[[bytes], None],
        on_end: Callable[[int | None], None],
    ) -> None:
        """It takes the descriptor over."""
        os.set_blocking(descriptor, False)
        os.set_inheritable(descriptor, False)
        self.descriptor: int | None = descriptor
        self._loop = asyncio.get_running_loop()
        self._on_data = on_data
        self._on_end = on_end
        self._unwritten = bytearray()
        self._busy = 0.0
        self._slice = _SLICE
        self._left = _MOST_AFTER_EXIT
        self._resting: asyncio.TimerHandle | None = None
        self.code = code
        self._loop.add_reader(descriptor, self._read)
        code.add_done_callback(self._exited)

    def write(self, data: bytes) -> None:
        if self.descriptor is not None and len(self._unwritten) < _MOST_UNWRITTEN:
            self._unwritten += data
            self._write()

    def close(self) -> None:
        if self.descriptor is not None:
            self._loop.remove_reader(self.descriptor)
            self._loop.remove_writer(self.descriptor)
            os.close(self.descriptor)
            self.descriptor = None

    def _exited(self, _: object) -> None:
        if self._resting is not None:
            self._resting.cancel()
        self._resume()

    def _resume(self) -> None:
        self._resting = None
        if self.descriptor is not None:
            self._loop.add_reader(self.descriptor, self._read)
            self._read()

    def _read(self) -> None:
        if (descriptor := self.descriptor) is None:
            return
        try:
            data = os.read(descriptor, self._slice)
        except BlockingIOError:
            if not self.code.done():
                return
            data = b""
        except OSError:
            data = b""
        started = time.perf_counter()
        if data:
            self._on_data(data)
            self._left -= len(data) * self.code.done()
        self._busy += (took := time.perf_counter() - started)
        if took * _SLICE / self._slice > _SLOW_SECONDS:
            self._slice = _SMALL_SLICE
        else:
            self._slice = _SLICE
        if self.descriptor is None:
            return
        if self.code.done() and (not data or self._left < 0):
            self.close()
            self._on_end(self.code.result())
        elif not data:
            # Nobody has the terminal open now, but the program may open it again, as for a password.
            self._loop.remove_reader(descriptor)
            self._resting = self._loop.call_later(_REOPEN_SECONDS, self._resume)
        elif self._busy > _BUSY_SECONDS or self.code.done():
            self._loop.remove_reader(descriptor)
            self._resting = self._loop.call_later(self._busy, self._resume)
            self._busy = 0.0

    def _write(self) -> None:
        if self.descriptor is None:
            return
        try:
            del self._unwritten[: os.write(self.descriptor, self._unwritten[:65536])]
        except BlockingIOError:
            pass
        except OSError:
            self._unwritten.clear()
        if self._unwritten:
            self._loop.add_writer(self.descriptor, self._write)
        else:
            self._loop.remove_writer(self.descriptor)
