"""Everything that reaches into Textual's private parts."""

import codecs
import contextlib
import io
import os
import re
import select
import threading
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from rich.color import ColorSystem
from textual import events, screen
from textual._xterm_parser import XTermParser
from textual.app import App
from textual.drivers.linux_driver import LinuxDriver
from textual.geometry import Offset, Size
from textual.message import Message
from textual.strip import Strip

from dsh_tui.view.platform.backlog import ANSWER, Backlog
from dsh_tui.view.platform.early import LEAVE_ALTERNATE, EarlyComposer
from dsh_tui.view.platform.layouts import (
    CAPS_LOCK,
    KEYPAD_CHARACTERS,
    KEYPAD_SEQUENCES,
    NUM_LOCK,
    SHIFT,
    character_of,
    shortcut_key,
    typed_text,
)
from dsh_tui.view.platform.painter import Line, Painter
from dsh_tui.view.platform.tokens import BURST_SECONDS, ESC, Escape, Pasted, Token, Tokenizer

_REPORT = re.compile(r"\x1b\[(?:<[-\d;]+[mM]|[IO]|\?\d+;\d\$y|48(?:;[\d:]+){4}t)")
_OTHER_KEY = re.compile(r"\x1b\[27;(\d{1,3});(\d{1,7})~")
_KITTY_KEY = re.compile(
    r"\x1b\[(?P<code>\d{1,7})(?::(?P<shifted>\d*))?(?::(?P<usual>\d*))?"
    r"(?:;(?P<modifiers>\d{0,3})[\d:]*)?(?:;(?P<text>[\d:]+))?u"
)
_MODIFIER_KEYS = re.compile(
    r"(?:^|\+)(?:(?:left|right|iso_level\d)_(?:shift|control|alt|super|hyper|meta)|\w+_lock)$"
)
_BACKGROUND = re.compile(r"\x1b\]11;rgba?:([0-9a-f]{1,4})/([0-9a-f]{1,4})/([0-9a-f]{1,4})", re.IGNORECASE)
_SCHEME_CHANGED = re.compile(r"\x1b\[\?997;\dn")
_RENAMED = {"ctrl+underscore": "ctrl+slash"}
_ALTERNATE_ON = "\x1b[?1049h"
_ALTERNATE_OFF = "\x1b[?1049l"
_SYNC_ON = "\x1b[?2026h"
_SYNC_OFF = "\x1b[?2026l"
_MOST_QUEUED = 4
_KITTY_KEYS_ON = "\x1b[>29u"
_KITTY_KEYS_OFF = "\x1b[<u"
_TEXTUALS_KITTY_KEYS = "\x1b[>25u"
"""It leaves out flag 4, which tells a key's place on the keyboard."""


# Textual holds a repaint for its next frame, which doubles a key's echo while a reply streams. The
# app paces its own updates, and the timer is paused when there is nothing to paint.
screen.UPDATE_PERIOD = 1 / 500  # type: ignore[misc]


class Hangup(Message):
    """The terminal is gone."""


@dataclass
class LoneEscape(Message):
    """An ESC byte with nothing behind it: so far, or for certain."""

    is_certain: bool


@dataclass
class Background(Message):
    """The terminal has told its background colour, or with None that this has changed."""

    dark: bool | None


class KeyDecoder:
    """Textual's parser loses Alt on legacy keys, knows no modifyOtherKeys and gives up on long
    sequences. Here it only names keys and reads reports, one whole sequence at a time."""

    def __init__(self) -> None:
        self._parser = XTermParser()

    def decode(self, token: Token) -> Iterator[Message]:
        if isinstance(token, Pasted):
            yield events.Paste(token.text)
        elif isinstance(token, Escape):
            yield LoneEscape(token is Escape.CERTAIN)
        elif colour := _BACKGROUND.match(token):
            red, green, blue = (int(part, 16) / (16 ** len(part) - 1) for part in colour.groups())
            yield Background(0.299 * red + 0.587 * green + 0.114 * blue < 0.5)
        elif _SCHEME_CHANGED.fullmatch(token):
            yield Background(None)
        elif _REPORT.fullmatch(token):
            if len(token) <= 32:
                yield from self._parser.feed(token)
        else:
            for key in self._keys(token):
                if not _MODIFIER_KEYS.search(key.key):
                    yield events.Key(_RENAMED.get(key.key, key.key), key.character)

    def _keys(self, token: str) -> list[events.Key]:
        if token[0] == ESC and (len(token) == 2 or token[1:2] == ESC):
            rest = shortcut_key(token[1]) if len(token) == 2 else token[1:]
            return [_with_alt(key) for key in self._keys(rest)]
        if token == "\x08":
            return [events.Key("ctrl+h", None)]
        if found := _OTHER_KEY.fullmatch(token):
            token = f"{ESC}[{found[2]};{found[1]}u"
        if found := _KITTY_KEY.fullmatch(token):
            return self._kitty_keys(found)
        return self._named(token)

    def _kitty_keys(self, found: re.Match[str]) -> list[events.Key]:
        code = int(found["code"])
        with_locks = max(0, int(found["modifiers"] or 1) - 1)
        modifiers = with_locks & ~(CAPS_LOCK | NUM_LOCK)
        if sequence := KEYPAD_SEQUENCES.get(code):
            number, final = sequence
            if modifiers:
                return self._named(f"{ESC}[{number};{modifiers + 1}{final}")
            return self._named(f"{ESC}[{number.removeprefix('1')}{final}")
        char = character_of(str(KEYPAD_CHARACTERS.get(code, code)))
        text = "".join(map(character_of, (found["text"] or "").split(":")))
        is_text = char.isprintable() or unicodedata.category(char) == "Zs"
        if char and not text and modifiers in (0, SHIFT) and is_text:
            text = typed_text(char, character_of(found["shifted"]), with_locks)
        if text or not char:
            return [key for one in text if one >= " " for key in self._keys(one)]
        code = ord(shortcut_key(char, character_of(found["usual"])))
        return self._named(f"{ESC}[{code};{modifiers + 1}u" if modifiers else f"{ESC}[{code}u")

    def _named(self, token: str) -> list[events.Key]:
        try:
            keys = list(self._parser._sequence_to_key_events(token[:32]))
        except (ValueError, OverflowError):
            return []
        return [key for key in keys if key.key != "<ignore>"]


def _with_alt(key: events.Key) -> events.Key:
    *modifiers, name = key.key.split("+")
    if len(name) == 1 and name.isupper():
        modifiers = [*modifiers, "shift"]
        name = name.lower()
    return events.Key("+".join([*sorted({"alt", *modifiers}), name]), None)


class _Terminal(io.TextIOWrapper):
    """Textual's writer thread dies on an error, and every later write then blocks for ever."""

    def write(self, text: str) -> int:
        with contextlib.suppress(OSError):
            super().write(text)
        return len(text)

    def flush(self) -> None:
        with contextlib.suppress(OSError):
            super().flush()


class _WakingEvent(threading.Event):
    """Can be selected on, so that the input thread need not poll."""

    def __init__(self) -> None:
        super().__init__()
        self.readable, self._writable = os.pipe()

    def set(self) -> None:
        super().set()
        os.write(self._writable, b".")


class Driver(LinuxDriver):
    """Textual's input thread dies on bytes that are not UTF-8, and spins when input has ended."""

    def __init__(self, app: App[Any], **options: Any) -> None:
        super().__init__(app, **options)
        self._file = _Terminal(io.FileIO(1, "w", closefd=False), encoding="utf-8", errors="replace")
        self.backlog = Backlog()
        self.exit_event = self._waking = _WakingEvent()
        self._stays_on_normal_screen = isinstance(app, SturdyApp) and app.uses_normal_screen
        self._early = app.early if isinstance(app, SturdyApp) else None
        self._typed_ahead: list[bytes] = []
        self._is_on_alternate_screen = False

    @property
    def is_behind(self) -> bool:
        is_blocked = self._writer_thread is not None and self._writer_thread._queue.qsize() > _MOST_QUEUED
        return is_blocked or self.backlog.is_behind

    def disable_input(self) -> None:
        if not self.exit_event.is_set():
            self.backlog.wait_for_answers()
        super().disable_input()

    def write(self, data: str) -> None:
        if data == _TEXTUALS_KITTY_KEYS:
            super().write(_KITTY_KEYS_ON)
        elif data in (_ALTERNATE_ON, _ALTERNATE_OFF):
            self._switch_screen(alternate=data == _ALTERNATE_ON)
        else:
            super().write(data)

    def _switch_screen(self, *, alternate: bool) -> None:
        """Textual's inline driver clears the screen on a resize, and cannot be suspended."""
        if self._stays_on_normal_screen:
            return
        if not alternate:
            # Textual also leaves it after a start that failed before it got there. That must clear nothing.
            super().write(LEAVE_ALTERNATE if self._is_on_alternate_screen else _ALTERNATE_OFF)
        elif not self._early:
            # The early composer has turned it on, and a second time would clear it.
            super().write(_ALTERNATE_ON)
        self._is_on_alternate_screen = alternate

    def _get_terminal_size(self) -> tuple[int, int]:
        """Textual would believe a stale COLUMNS or LINES over the terminal."""
        with contextlib.suppress(OSError):
            if all(size := os.get_terminal_size(self.fileno)):
                return size.columns, size.lines
        return 80, 24

    def start_application_mode(self) -> None:
        if self._early:
            self._typed_ahead = self._early.hand_over()
        super().start_application_mode()  # type: ignore[no-untyped-call]
        if self._early:
            self.attrs_before = self._early.modes
            self._early = None
        # modifyOtherKeys, without which tmux and xterm send Shift+Enter as Enter. And save the title,
        # and ask to hear of changes between light and dark.
        self.write("\x1b[>4;2m\x1b[22;0t\x1b[?2031h")

    def stop_application_mode(self) -> None:
        # Textual also leaves mouse reports in pixels on.
        self.write("\x1b[>4;0m\x1b[?2031l\x1b[?1016l\x1b]2;\x07\x1b[23;0t")
        super().stop_application_mode()

    def use_mouse(self, wanted: bool) -> None:
        """Textual decides that once, at the start."""
        if wanted != self._mouse:
            self._disable_mouse_support()
            self._mouse = wanted
            self._enable_mouse_support()

    def run_input_thread(self) -> None:
        tokenizer = Tokenizer()
        decoder = KeyDecoder()
        utf8 = codecs.getincrementaldecoder("utf-8")(errors="ignore")
        while self._typed_ahead:
            self._pass_on(tokenizer.feed(utf8.decode(self._typed_ahead.pop(0))), decoder)
            if tokenizer.patience == BURST_SECONDS:
                self._pass_on(tokenizer.pause(), decoder)
        while True:
            ready, _, _ = select.select([self.fileno, self._waking.readable], [], [], tokenizer.patience)
            if self._waking.readable in ready:
                os.read(self._waking.readable, 64)
                if self._waking.is_set():
                    return
                continue
            try:
                data = os.read(self.fileno, 65536) if ready else None
            except OSError:
                data = b""
            if data is None:
                tokens = tokenizer.pause()
            else:
                tokens = tokenizer.feed(utf8.decode(data)) if data else tokenizer.flush()
            self._pass_on(tokens, decoder)
            if data == b"":
                self.process_message(Hangup())
                return

    def _pass_on(self, tokens: Iterable[Token], decoder: KeyDecoder) -> None:
        for token in tokens:
            if token == ANSWER:
                self.backlog.hear_answer()
            else:
                for message in decoder.decode(token):
                    self.process_message(message)


class SturdyApp(App[None]):
    uses_normal_screen = False
    early: EarlyComposer | None = None
    _styled_with: object = None

    def __init__(self, *, ansi_color: bool | None) -> None:
        super().__init__(driver_class=Driver, ansi_color=ansi_color)
        # GNU Screen erases to the default background.
        self._painter = Painter(erases_in_colour="STY" not in os.environ)
        self._caret_shown: Offset | None = None

    @property
    def is_terminal_behind(self) -> bool:
        """A frame is then dropped."""
        return isinstance(self._driver, Driver) and self._driver.is_behind

    @property
    def is_link_slow(self) -> bool:
        return isinstance(self._driver, Driver) and self._driver.backlog.is_slow

    def forget_screen(self) -> None:
        """Something else may have changed it, so the next frame is written whole."""
        self._painter.forget()
        if self._screen_stack:
            self.screen.refresh()

    def paint(self, lines: Callable[[ColorSystem | None], Sequence[Line]]) -> None:
        if self._batch_count or not self._running or self._closed or self.takes_frame() or self.is_headless:
            return
        wanted = lines(self.console._color_system)
        caret = self.screen.outer_size.clamp_offset(self.caret())
        frame = self._painter.paint(wanted)
        if frame or caret != self._caret_shown:
            self._caret_shown = caret
            self.write_frame(f"{frame}\x1b[{caret.y + 1};{caret.x + 1}H")

    def takes_frame(self) -> bool:
        """True if it has drawn the frame itself."""
        return False

    def strips(self) -> list[Strip]:
        return self.screen._compositor.render_strips()

    def has_size(self, size: Size) -> bool:
        is_laid_out = self.screen._compositor.size == size
        return is_laid_out and (
            not isinstance(self._driver, Driver) or self._driver._get_terminal_size() == size
        )

    def write_frame(self, sequence: str) -> None:
        if sequence and isinstance(self._driver, Driver):
            question = self._driver.backlog.question_after(sequence)
            whole = f"{_SYNC_ON}{sequence}{_SYNC_OFF}" if self._sync_available else sequence
            self.write_to_terminal(whole + question)

    def switch_terminal_screen(self, *, alternate: bool) -> None:
        """Each of the two has a keyboard mode of its own."""
        self._painter.forget()
        self.write_to_terminal(
            _ALTERNATE_ON + _KITTY_KEYS_ON if alternate else _KITTY_KEYS_OFF + LEAVE_ALTERNATE
        )

    def refresh_css(self, animate: bool = True) -> None:
        """At the start, Textual would parse and apply all of it twice for the same theme."""
        if self._styled_with != (variables := self.get_css_variables()):
            self._styled_with = variables
            super().refresh_css(animate)

    def crashed(self, error: BaseException) -> None:
        raise NotImplementedError

    def caret(self) -> Offset:
        raise NotImplementedError

    def write_to_terminal(self, sequence: str) -> None:
        if self._driver is not None:
            self._driver.write(sequence)

    def use_mouse(self, wanted: bool) -> None:
        if isinstance(self._driver, Driver):
            self._driver.use_mouse(wanted)

    def _handle_exception(self, error: Exception) -> None:
        """Textual would print a traceback, with every local variable in it."""
        if self._exception is None:
            self._exception = error
            self._exception_event.set()
        self.crashed(error)
        self._close_messages_no_wait()

    @property
    def cursor_position(self) -> Offset:
        """Where an input method puts its window. Textual moves it with the text's cursor, but
        not when the layout moves the text."""
        return self.caret()

    @cursor_position.setter
    def cursor_position(self, _: Offset) -> None:
        """The position is derived."""
