"""A shell that outlives the window, in a private tmux. Control mode hands us the pane's own bytes, so
scrollback, marks and keys work as in any other tab."""

import asyncio
import codecs
import re
import uuid
from typing import Any

from dsh_tui.terminal.channel import Channel
from dsh_tui.terminal.lines import KEPT_LINES
from dsh_tui.terminal.program import Listener

_OPTIONS = {
    "remain-on-exit": "on",
    "remain-on-exit-format": "",
    "history-limit": str(KEPT_LINES),
    "status": "off",
}
_KEYS_AT_ONCE = 256
_BEHIND_MS = 100
_BEHIND_BYTES = 2048
"""A piece of output this old or this long has more queued behind it. Its age alone can be a few
milliseconds while tmux holds half a megabyte."""
_LONGEST_LAG_SECONDS = 20
"""Further behind, we take the screen as it is by then. tmux would otherwise drop us in the end."""
_END_SECONDS = 2.0
_STATUS_SECONDS = 5.0
_STATE = "#{pane_dead}:#{pane_dead_status}:#{pane_dead_signal}:#{pane_current_command}"
_MODES = {
    "keypad_cursor_flag": 1,
    "cursor_flag": 25,
    "mouse_standard_flag": 1000,
    "mouse_button_flag": 1002,
    "mouse_all_flag": 1003,
    "mouse_sgr_flag": 1006,
}
_FACTS = " ".join(f"#{{{name}}}" for name in ("alternate_on", "cursor_x", "cursor_y", *_MODES))
_SHELLS = re.compile(rb"-?(ba|z|fi|da|k|tc|c)?sh|")


class TmuxProgram:
    def __init__(
        self,
        descriptor: int,
        code: asyncio.Future[int | None],
        size: tuple[int, int],
        listener: Listener,
        *,
        attaches: bool,
    ) -> None:
        """It speaks to a control client, here or on a host."""
        self._listener = listener
        self._held = self._unsent = b""
        self._in_session = asyncio.Future[None]()
        self._reply: list[bytes] | None = None
        self._reply_id = b""
        self._last_reply: list[bytes] = []
        self._awaited = "?" if attaches else ""
        """While attaching, what marks the reply that describes the screen. Output until then is in it."""
        self._has_ended = self.has_job_in_front = self.hides_typing = False
        self._death: tuple[int | None] | None = None
        self._size = size
        self._pane = ""
        self._is_behind = False
        self._channel = Channel(descriptor, code, self._read, lambda _: self._ended(None))
        self.resize(*size)

    async def connected(self) -> None:
        either: list[asyncio.Future[Any]] = [self._in_session, self._channel.code]
        await asyncio.wait(either, timeout=_STATUS_SECONDS, return_when=asyncio.FIRST_COMPLETED)

    def write(self, data: bytes) -> None:
        if data == b"\x03" and self._is_behind:
            # As in any terminal, Ctrl+C drops the output that is still on its way.
            self._is_behind = False
            self._command(f"refresh-client -A '{self._pane}:pause' -A '{self._pane}:continue'")
        for at in range(0, len(data), _KEYS_AT_ONCE):
            self._command(f"send-keys -H {data[at : at + _KEYS_AT_ONCE].hex(' ')}")

    def answer(self, data: bytes) -> None:
        """tmux has answered already."""

    def resize(self, columns: int, rows: int) -> None:
        self._size = (columns, rows)
        line = f"refresh-client -C {columns}x{rows}"
        if self._awaited:
            self._awaited = uuid.uuid4().hex
            line += f" ; capture-pane -p -e -J -S - ; display-message -p '{self._awaited} {_FACTS}'"
        self._command(line)

    def remember(self, name: str, value: str) -> None:
        self._command(f"set-option @{name} x{value.encode(errors='replace').hex()}")

    def forget_history(self) -> None:
        self._command("clear-history")

    async def end(self, *, detach: bool = False) -> None:
        self._has_ended = True
        self._command("detach-client" if detach else "kill-session")
        try:
            await asyncio.wait([self._channel.code], timeout=_END_SECONDS)
        finally:
            self._channel.close()

    def _command(self, line: str) -> None:
        self._unsent += f"{line}\n".encode()
        # Any earlier, it could overtake the command line, and fail or act on another session.
        if self._in_session.done():
            self._channel.write(self._unsent)
            self._unsent = b""

    def _ended(self, code: int | None) -> None:
        if not self._has_ended:
            self._has_ended = True
            self._listener.on_end(code)

    def _read(self, data: bytes) -> None:
        *lines, self._held = (self._held + data).split(b"\n")
        for line in lines:
            kind, _, rest = line.partition(b" ")
            if self._reply is not None:
                if kind not in (b"%end", b"%error") or rest != self._reply_id:
                    self._reply.append(line)
                    continue
                if self._awaited and self._reply and self._reply[0].startswith(self._awaited.encode()):
                    self._restore(self._last_reply, self._reply[0])
                self._last_reply = self._reply if self._awaited else []
                self._reply = None
            elif kind == b"%begin":
                self._reply = []
                self._reply_id = rest
            elif kind in (b"%output", b"%extended-output"):
                self._output(rest, has_lag=kind != b"%output")
            elif kind == b"%pause":
                self._paused(rest.decode())
            elif kind == b"%session-changed" and not self._in_session.done():
                self._in_session.set_result(None)
                self._command(f"refresh-client -f pause-after={_LONGEST_LAG_SECONDS}")
                self._command(f"refresh-client -B 'state:%*:{_STATE}'")
            elif kind == b"%subscription-changed":
                self._note_state(*rest.partition(b" : ")[2].split(b":", 3))

    def _output(self, line: bytes, *, has_lag: bool) -> None:
        pane, _, escaped = line.partition(b" ")
        if has_lag:
            lag, _, escaped = escaped.partition(b" : ")
            self._pane = pane.decode()
            self._is_behind = int(lag.split()[0]) > _BEHIND_MS or len(escaped) > _BEHIND_BYTES
        if not (self._awaited or self._has_ended):
            self._listener.on_data(codecs.decode(escaped, "unicode_escape").encode("latin-1"))

    def _paused(self, pane: str) -> None:
        """By tmux. A pause of our own is told inside its command's reply."""
        self._command(f"refresh-client -A '{pane}:continue'")
        self._awaited = "?"
        self.resize(*self._size)

    def _note_state(
        self, dead: bytes, status: bytes = b"", signal: bytes = b"", command: bytes = b""
    ) -> None:
        self.has_job_in_front = _SHELLS.fullmatch(command) is None
        if status.isdigit() or signal.isdigit():
            self._pane_ended(-int(signal) if signal.isdigit() else int(status))
        elif dead == b"1":
            # tmux can miss its child's exit, and catches up when another one ends.
            self._command("run-shell -b true")
            asyncio.get_running_loop().call_later(_STATUS_SECONDS, self._pane_ended, None)

    def _pane_ended(self, code: int | None) -> None:
        """tmux drops the output that it has not sent us yet, so the screen is read again first."""
        if self._death is None:
            self._death = (code,)
            self._awaited = "?"
            self.resize(*self._size)

    def _restore(self, lines: list[bytes], facts: bytes) -> None:
        self._awaited = ""
        alternate, x, y, *flags = map(int, facts.split()[1:])
        modes = "".join(f"\x1b[?{mode}h" for mode, on in zip(_MODES.values(), flags, strict=True) if on)
        self._listener.on_restart()
        self._listener.on_data((b"\x1b[?1049h" if alternate else b"") + b"\r\n".join(lines))
        self._listener.on_data(f"\x1b[m\x1b[{y + 1};{x + 1}H\x1b[?25l{modes}".encode())
        if self._death is not None:
            self._command("kill-session")
            self._ended(*self._death)


def creating(name: str, argv: list[str], size: tuple[int, int]) -> list[str]:
    """tmux's arguments for a new session."""
    options = [part for option in _OPTIONS.items() for part in ("set-option", "-gq", *option, ";")]
    # To tmux, an argument that ends in a semicolon ends the command.
    escaped = [f"{part[:-1]}\\;" if part.endswith(";") else part for part in argv]
    return [*options, "new-session", "-s", name, "-x", str(size[0]), "-y", str(size[1]), *escaped]
