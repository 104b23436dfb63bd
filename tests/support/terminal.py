"""A program in a real pseudo-terminal, and what its screen shows."""

import codecs
import contextlib
import os
import re
import select
import sys
import time
from pathlib import Path

import psutil
import pyte
from ptyprocess import PtyProcess

COMMAND = str(Path(sys.executable).with_name("dsh-tui"))
PATIENCE = float(os.environ.get("PYTEST_PATIENCE", 60))
"""Seconds to wait for a condition. Less makes a failing test quicker to work on."""
ALTERNATE_ON, ALTERNATE_OFF = "\x1b[?1049h", "\x1b[?1049l"
# pyte misreads the keyboard protocols and mode queries, and has no alternate screen.
_BEYOND_PYTE = re.compile(r"\x1b\[[<>][\d;]*[mu]|\x1b\[\?\d+\$p")
_UNFINISHED = re.compile(r"\x1b(\[[\d;?<>$]*)?$")


class Terminal:
    def __init__(self, argv, environment, cwd, size=(80, 24)):
        environment = {"TERM": "xterm-256color", "COLORTERM": "truecolor", **environment}
        self.child = PtyProcess.spawn(list(map(str, argv)), cwd=cwd, env=environment, dimensions=size[::-1])
        self.process = psutil.Process(self.child.pid)
        self.screen = pyte.Screen(*size)
        self.output = ""
        self._stream = pyte.Stream(self.screen)
        self._decode = codecs.getincrementaldecoder("utf-8")().decode
        self._held = ""
        self._ended = False

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.child.close(force=True)

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display)

    @property
    def printed(self):
        """The text written to the normal screen after the full-screen view closed."""
        after = self.output.rpartition(ALTERNATE_OFF)[2]
        return re.sub(r"\x1b\[[\d;?]*[hl]", "", after).replace("\r\n", "\n")

    def send(self, data):
        os.write(self.child.fd, data if isinstance(data, bytes) else data.encode())

    def read(self, timeout=0.05):
        if self._ended or not select.select([self.child.fd], [], [], timeout)[0]:
            return
        data = b""
        with contextlib.suppress(OSError):
            data = os.read(self.child.fd, 1 << 16)
        self._ended, text = not data, self._decode(data)
        self.output += text
        text, self._held = self._held + text, ""
        if unfinished := _UNFINISHED.search(text):
            text, self._held = text[: unfinished.start()], unfinished[0]
        text = _BEYOND_PYTE.sub("", text).replace(ALTERNATE_ON, "\x1bc").replace(ALTERNATE_OFF, "\x1bc")
        self._stream.feed(text)

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert not self._ended, f"It ended:\n{self.text}"
            assert time.monotonic() < deadline, self.text
            self.read()

    def sees(self, *texts):
        self.until(lambda: all(text in " ".join(self.text.split()) for text in texts))

    def say(self, text):
        self.send(f"{text}\r")

    def choose(self, digit):
        self.sees("choose")
        self.send(digit)

    def exit_code(self):
        self.until(lambda: self._ended)
        return self.child.wait()

    def quit(self):
        self.send("\x04\x04")
        assert self.exit_code() == 0, self.printed


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
