"""From a program's bytes to the screen, the journal, and the answers that it asks for."""

import codecs
import re
from collections.abc import Callable
from functools import lru_cache, partial
from urllib.parse import unquote

from pyte import charsets, modes

from dsh_tui.sanitize import one_line
from dsh_tui.terminal.journal import Journal
from dsh_tui.terminal.keys import InputModes
from dsh_tui.terminal.pens import LINK, MOST_LINKS, after_sgr
from dsh_tui.terminal.screen import Screen

_TOKEN = re.compile(
    r"(?P<text>[^\x00-\x1f\x7f-\x9f]+)"
    r"|\x1b\[(?P<sgr>[0-9;:]{0,200})m"
    r"|(?P<newline>\r\n)"
    r"|\x1b\[(?P<csi>[0-?]*[ -/]*[@-~])"
    r"|\x1b(?P<string>[\]PX^_k])"
    r"|(?P<unfinished>\x1b(?:\[[0-?]*)?[ -/]*\Z)"
    r"|(?P<broken>\x1b\[[ -?]*)"
    r"|\x1b(?P<escape>[ -/]*[0-~])"
    r"|(?P<control>.)",
    re.DOTALL,
)
_CSI = re.compile(r"([<-?]?)([0-9;]{0,100})([ -/]?[@-~])")
_STRING_END = {True: re.compile(r"[\x07\x18\x1a\x1b]"), False: re.compile(r"[\x18\x1a\x1b]")}
_LONGEST_SEQUENCE = 256
_LONGEST_STRING = 32_768
_LARGEST_NUMBER = 65_535

_LINKED = ("http://", "https://", "mailto:")
_ALTERNATE = (47, 1047, 1049)
_MOUSE = (9, 1000, 1002, 1003)
_PRIVATE = (1, 6, 7, 25, 1004, 1006, 2004)
"""The others that are kept, in pyte's set of modes."""
_ANSI = (modes.IRM, modes.LNM)


@lru_cache(maxsize=4096)
def _parse(sequence: str) -> tuple[str, tuple[int, ...]]:
    """Its name, such as "?h", and at least two numbers. One that is left out is zero."""
    if (found := _CSI.fullmatch(sequence)) is None:
        return "", ()
    numbers = [min(int(part or 0), _LARGEST_NUMBER) for part in found[2].split(";")]
    return found[1] + found[3], (*numbers, 0)


class Emulator:
    def __init__(self, columns: int, rows: int, answer: Callable[[str], None] = lambda _: None) -> None:
        self.journal = Journal()
        screen = self.screen = Screen(columns, rows, self.journal.line)
        self._answer = answer
        self._decode = codecs.getincrementaldecoder("utf-8")(errors="replace").decode
        self._held = ""
        self._string: str | None = None
        """The kind and the start of an OSC, DCS or the like, until it ends."""
        self._mouse = self._other_keys = 0
        self.title = self.directory = ""
        self.cursor_shape = 0
        self.bells = 0
        self.links: dict[int, str] = {}
        """By the number in their pens. No number is used twice, so the text of later ones is only text."""
        self.colours = "#ffffff", "#000000"
        """Of text and background, for a program that asks."""
        self._controls: dict[str, Callable[[], object]] = {
            "\r": screen.carriage_return,
            "\b": screen.backspace,
            "\t": screen.tab,
            "\x07": self._ring,
            "\x0e": screen.shift_out,
            "\x0f": screen.shift_in,
        } | dict.fromkeys("\n\x0b\x0c", screen.linefeed)
        self._escapes: dict[str, Callable[[], object]] = {
            "7": screen.save_cursor,
            "8": screen.restore_cursor,
            "D": screen.index,
            "E": self._next_line,
            "H": screen.set_tab_stop,
            "M": screen.reverse_index,
            "c": self.reset,
            "#8": screen.alignment_display,
        } | {slot + code: partial(screen.define_charset, code, slot) for slot in "()" for code in "0B"}
        self._with_one: dict[str, Callable[[int], object]] = {
            "@": screen.insert_characters,
            "A": screen.cursor_up,
            "B": screen.cursor_down,
            "C": screen.cursor_forward,
            "D": screen.cursor_back,
            "E": screen.cursor_down1,
            "F": screen.cursor_up1,
            "G": screen.cursor_to_column,
            "I": lambda count: screen.tabs(count or 1),
            "J": screen.erase_in_display,
            "K": screen.erase_in_line,
            "L": screen.insert_lines,
            "M": screen.delete_lines,
            "P": screen.delete_characters,
            "S": screen.scroll_up,
            "T": screen.scroll_down,
            "X": screen.erase_characters,
            "Z": lambda count: screen.tabs(-(count or 1)),
            "`": screen.cursor_to_column,
            "a": screen.cursor_forward,
            "b": screen.repeat,
            "d": screen.cursor_to_line,
            "e": screen.cursor_down,
            "g": screen.clear_tab_stop,
            "s": lambda _: screen.save_cursor(),
            "u": lambda _: screen.restore_cursor(),
            "?J": screen.erase_in_display,
            "?K": screen.erase_in_line,
        }

    @property
    def input_modes(self) -> InputModes:
        is_set = self._is_set
        return InputModes(is_set(1), is_set(2004), is_set(1004), self._mouse, is_set(1006), self._other_keys)

    def reset(self) -> None:
        self.screen.reset()
        self._held = ""
        self._string = None
        self._mouse = self._other_keys = self.cursor_shape = 0

    def feed(self, data: bytes) -> None:
        text = self._held + self._decode(data)
        self._held = ""
        at = 0
        while at < len(text):
            at = (
                self._run(text, at) if self._string is None else self._continue_string(self._string, text, at)
            )
        self.journal.flush()

    def _run(self, text: str, start: int) -> int:
        screen = self.screen
        for token in _TOKEN.finditer(text, start):
            match token.lastgroup:
                case "text":
                    screen.draw(token[0])
                case "sgr":
                    screen.pen = after_sgr(screen.pen, token["sgr"])
                case "newline":
                    self._next_line()
                case "csi":
                    self._csi(*_parse(token["csi"][-_LONGEST_SEQUENCE:]))
                case "control" if act := self._controls.get(token[0]):
                    act()
                case "escape" if act := self._escapes.get(token["escape"]):
                    act()
                case "string":
                    self._string = token["string"]
                    return token.end()
                case "unfinished":
                    # One that is too long is void whatever follows, so its start stands for it.
                    self._held = token[0][:_LONGEST_SEQUENCE]
        return len(text)

    def _continue_string(self, string: str, text: str, start: int) -> int:
        is_osc = string[0] == "]"
        end = _STRING_END[is_osc].search(text, start)
        if len(string) <= _LONGEST_STRING:
            string += text[start : end.start() if end else None]
        self._string = None if end else string
        if end and is_osc and len(string) <= _LONGEST_STRING:
            self._osc(*string[1:].partition(";")[::2])
        # The backslash after an ESC is then read as an escape that does nothing.
        if end is None:
            return len(text)
        return end.start() if end[0] == "\x1b" else end.end()

    def _osc(self, number: str, text: str) -> None:
        """The clipboard (52) is not a program's to read or set."""
        match number:
            case "0" | "2":
                self.title = one_line(text, 200)
            case "7" if text.startswith("file://"):
                self.directory = "/" + unquote(text.removeprefix("file://").partition("/")[2])
            case "8":
                self._start_link(text.partition(";")[2])
            case "10" | "11" if text == "?":
                ink, paper = self.colours
                colour = ink if number == "10" else paper
                self._answer(
                    f"\x1b]{number};rgb:{'/'.join(colour[at : at + 2] * 2 for at in (1, 3, 5))}\x1b\\"
                )
            case "133" if not self.screen.is_alternate:
                self.journal.mark(
                    text.split(";"),
                    self.screen.current_line(to_cursor=text == "B"),
                    at_start=self.screen.cursor.x == 0,
                )

    def _start_link(self, address: str) -> None:
        """An empty address ends it."""
        number = next((number for number, known in self.links.items() if known == address), 0)
        if not number and address.startswith(_LINKED) and len(self.links) < MOST_LINKS:
            self.links[number := len(self.links) + 1] = address
        self.screen.pen = self.screen.pen & ~(MOST_LINKS << LINK) | number << LINK

    def _csi(self, name: str, numbers: tuple[int, ...]) -> None:
        screen = self.screen
        if name in ("H", "f"):
            screen.cursor_position(numbers[0], numbers[1])
        elif act := self._with_one.get(name):
            act(numbers[0])
        elif name in ("h", "l", "?h", "?l"):
            for number in numbers:
                self._set_mode(number, name[-1] == "h", private=name[0] == "?")
        elif name == "r":
            screen.set_margins(numbers[0], numbers[1])
        elif name == " q":
            self.cursor_shape = numbers[0] if numbers[0] <= 6 else 0
        elif name == ">m" and numbers[0] == 4:
            self._other_keys = numbers[1]
        elif name == "!p":
            screen.pen = 0
            screen.margins = None
            screen.cursor.hidden = False
            screen.g0_charset = charsets.LAT1_MAP
            screen.charset = 0
            screen.mode = screen.mode - {modes.IRM, modes.DECOM, 1 << 5} | {modes.DECAWM, modes.DECTCEM}
        elif name and (report := self._report(name, numbers[0])):
            self._answer(f"\x1b[{report}")

    def _report(self, name: str, number: int) -> str:
        screen = self.screen
        match name, number:
            case "c", 0:
                return "?62;22c"
            case ">c", 0:
                return ">1;10;0c"
            case "n", 5:
                return "0n"
            case "n" | "?n", 6:
                top = screen.margins.top if screen.margins and modes.DECOM in screen.mode else 0
                return f"{name[:-1]}{screen.cursor.y - top + 1};{min(screen.cursor.x + 1, screen.columns)}R"
            case "t", 18:
                return f"8;{screen.lines};{screen.columns}t"
            case "$p", _:
                return f"{number};{_mode_report(known=number in _ANSI, is_set=number in screen.mode)}$y"
            case "?$p", _:
                known = number in (*_ALTERNATE, *_MOUSE, *_PRIVATE)
                return f"?{number};{_mode_report(known=known, is_set=known and self._is_set(number))}$y"
        return ""

    def _is_set(self, number: int) -> bool:
        if number in _ALTERNATE:
            return self.screen.is_alternate
        return self._mouse == number if number in _MOUSE else number << 5 in self.screen.mode

    def _set_mode(self, number: int, on: bool, *, private: bool) -> None:
        screen = self.screen
        if number in (_PRIVATE if private else _ANSI):
            (screen.set_mode if on else screen.reset_mode)(number, private=private)
        elif private and number in _ALTERNATE:
            screen.use_alternate(on, with_cursor=number == 1049)
        elif private and number in _MOUSE:
            self._mouse = number if on else 0
        elif private and number == 1048:
            (screen.save_cursor if on else screen.restore_cursor)()

    def _next_line(self) -> None:
        self.screen.cursor.x = 0
        self.screen.linefeed()

    def _ring(self) -> None:
        self.bells += 1


def _mode_report(*, known: bool, is_set: bool) -> int:
    if not known:
        return 0
    return 1 if is_set else 2
