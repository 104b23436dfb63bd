"""A program in a 120×40 pseudo-terminal, timed from outside. Only a wait for a longer text emulates it."""

import contextlib
import os
import queue
import threading
import time

import psutil
from ptyprocess import PtyProcess

from dsh_tui.terminal.emulator import Emulator

COLUMNS, ROWS = 120, 40
_PACKET = 128
# Letters that nothing else on the screen contains, so that each one's echo can be recognised.
PROBES = [chr(code) for code in (*range(0x410, 0x450), *range(0x3B1, 0x3C9), *range(0x561, 0x587))]


class Program:
    def __init__(self, argv, environment, cwd, link=0):
        """`link` is in bits a second. Like a real one, it takes all that is written and delivers it late."""
        environment = {"TERM": "xterm-256color", "COLORTERM": "truecolor", "LANG": "C.UTF-8", **environment}
        self.started = time.perf_counter()
        self.child = PtyProcess.spawn(
            list(map(str, argv)), cwd=cwd, env=environment, dimensions=(ROWS, COLUMNS)
        )
        self.process = psutil.Process(self.child.pid)
        self.output = bytearray()
        self._emulator = Emulator(COLUMNS, ROWS)
        self._emulated = 0
        self._arrived = threading.Condition()
        self._link = link
        self._in_flight = queue.SimpleQueue()
        for work in (self._drain, self._deliver):
            threading.Thread(target=work, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.child.isalive():
            self.process.terminate()
            self.child.wait()
        self.child.close()

    def _drain(self):
        with contextlib.suppress(OSError):
            while data := os.read(self.child.fd, 1 << 16):
                self._in_flight.put(data) if self._link else self._receive(data)
        self._in_flight.put(b"")

    def _deliver(self):
        with contextlib.suppress(OSError):
            while data := self._in_flight.get():
                for at in range(0, len(data), _PACKET):
                    time.sleep(len(packet := data[at : at + _PACKET]) * 8 / self._link)
                    self._receive(packet)

    def _receive(self, data):
        """It answers the question for its status, as terminals do."""
        if questions := (self.output[-3:] + data).count(b"\x1b[5n"):
            os.write(self.child.fd, b"\x1b[0n" * questions)
        with self._arrived:
            self.output += data
            self._arrived.notify_all()

    def send(self, text):
        """Returns where the output stood, to pass to `wait`."""
        mark = len(self.output)
        os.write(self.child.fd, text.encode())
        return mark

    def shows(self, text, since=0):
        """Only what has changed is written, so a longer text may be whole on the screen alone."""
        if self.output.find(text.encode(), since) >= 0:
            return True
        if len(text) == 1 or len(self.output) == since:
            return False
        fresh = bytes(self.output[self._emulated :])
        self._emulated += len(fresh)
        self._emulator.feed(fresh)
        return any(text in "".join(row.cells) for row in self._emulator.screen.rows)

    def wait(self, text, since=0, timeout=120):
        """The moment at which the text was written."""
        with self._arrived:
            if not self._arrived.wait_for(lambda: self.shows(text, since), timeout):
                raise TimeoutError(
                    f"{text!r} did not appear:\n{self.output[-2000:].decode(errors='replace')}"
                )
        return time.perf_counter()

    def settle(self, quiet=0.5):
        """Wait until nothing has been written for a while."""
        with self._arrived:
            while self._arrived.wait(quiet):
                pass

    def echo_seconds(self, key):
        sent = time.perf_counter()
        return self.wait(key, self.send(key)) - sent

    def cpu(self, *, with_children=False):
        return self._total(lambda process: sum(process.cpu_times()[:2]), with_children)

    def megabytes(self, *, with_children=False):
        return self._total(lambda process: process.memory_info().rss, with_children) / 1e6

    def _total(self, measure, with_children):
        total = measure(self.process)
        for child in self.process.children(recursive=True) if with_children else ():
            with contextlib.suppress(psutil.NoSuchProcess):
                total += measure(child)
        return total
