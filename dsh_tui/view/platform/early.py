"""A composer that takes keys while the interface is still being imported. It must import next to nothing."""

import contextlib
import os
import re
import select
import signal
import termios
import threading
import unicodedata
from typing import Any, Self

from dsh_tui.config.catalog import Catalog
from dsh_tui.sanitize import clean

# Both ways of asking for Shift+Enter, which would otherwise arrive as Enter and send the draft.
_ENTER = "\x1b[?1049h\x1b[2J\x1b[?2004h\x1b[?7l\x1b[>4;2m\x1b[>1u"
_KITTY_KEYS_OFF = "\x1b[<u"
_CTRL_C = (b"\x1b[99;5u", b"\x1b[27;5;99~")
LEAVE_ALTERNATE = "\x1b[2J\x1b[?1049l"
"""It is cleared first. After a resize, tmux 3.3 would wrap its rows into the normal screen's history."""
_LEAVE = f"\x1b[>4;0m\x1b[?7h\x1b[?2004l{LEAVE_ALTERNATE}"
_DIM = "\x1b[2m{}\x1b[0m"
_ECHOED_BYTES = 4096


class EarlyComposer:
    """It only echoes. What was typed goes to the window afterwards, read by read, and acts there."""

    def __init__(self, words: Catalog) -> None:
        self._words = words
        self._reads: list[bytes] = []
        self._is_handed_over = False
        self.modes: list[Any] = []
        """Those that the terminal had."""

    def __enter__(self) -> Self:
        self.modes = termios.tcgetattr(0)
        quiet = termios.tcgetattr(0)
        quiet[0] &= ~(termios.ICRNL | termios.IXON)
        quiet[3] &= ~(termios.ECHO | termios.ICANON | termios.IEXTEN)
        quiet[6][termios.VMIN] = 1
        # Ctrl+C still ends the program. Ctrl+Z would leave the shell on this screen.
        quiet[6][termios.VSUSP] = quiet[6][termios.VQUIT] = os.fpathconf(0, "PC_VDISABLE")
        termios.tcsetattr(0, termios.TCSANOW, quiet)
        self._wake, self._waker = os.pipe()
        self._thread = threading.Thread(target=self._listen, daemon=True)
        try:
            self._draw(_ENTER)
            self._thread.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        if not self._is_handed_over:
            self.hand_over()
            with contextlib.suppress(OSError, termios.error):
                os.write(1, _LEAVE.encode())
                termios.tcsetattr(0, termios.TCSANOW, self.modes)

    def hand_over(self) -> list[bytes]:
        """The terminal stays as it is, for the caller to restore."""
        self._is_handed_over = True
        os.close(self._waker)
        if self._thread.is_alive():
            self._thread.join()
        os.close(self._wake)
        with contextlib.suppress(OSError):
            os.write(1, _KITTY_KEYS_OFF.encode())
        return self._reads

    def _listen(self) -> None:
        with contextlib.suppress(OSError):
            while self._wake not in select.select([0, self._wake], [], [])[0] and (
                data := os.read(0, 1 << 16)
            ):
                if data in _CTRL_C:
                    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
                self._reads.append(data)
                self._draw()

    def _draw(self, first: str = "") -> None:
        columns, rows = size if all(size := os.get_terminal_size(0)) else (80, 24)
        rule = _DIM.format("─" * columns)
        typed = self._typed(columns - 3)
        hint = "" if typed else _DIM.format(self._words("composer.placeholder"))
        lines = [_DIM.format(self._words("status.starting")), rule, f"❯ {hint}", rule]
        drawn = "".join(f"\x1b[{max(1, rows - 4 + at)}H\x1b[2K{line}" for at, line in enumerate(lines))
        os.write(1, f"{first}{drawn}\x1b[{max(1, rows - 2)};3H{typed}".encode(errors="replace"))

    def _typed(self, room: int) -> str:
        """The end of the current line."""
        text = b"".join(self._reads[-_ECHOED_BYTES:])[-_ECHOED_BYTES:].decode(errors="ignore")
        shown = ""
        for at, piece in enumerate(re.split("[\r\n\x15]", text)[-1].split("\x7f")):
            shown = (shown[:-1] if at else shown) + clean(piece).replace("\t", " ")
        has_wide = any(unicodedata.east_asian_width(char) in "WF" for char in shown)
        return shown[-max(1, room // 2 if has_wide else room) :]
