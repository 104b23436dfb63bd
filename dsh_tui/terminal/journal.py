"""What a terminal has printed, as plain text without prompts and echo, and the commands in it."""

import re
from collections import deque
from dataclasses import dataclass
from enum import StrEnum, auto
from urllib.parse import unquote

KEPT_CHARACTERS = 500_000
_KEPT_OF_A_COMMAND = 100_000
_MOST_AWAITED = 200
_KEYS = re.compile(r"\x1b\[20[01]~|\x1b(?:[\[O][0-?]*)?.?|[^\x1b]", re.DOTALL)
_LONGEST_TYPED = 20_000
_SHORT_ANSWER = 3
_NO_NEWLINE_MARKS = ("%", "#", "⏎")


def _ends_with_echo(line: str, typed: str) -> bool:
    """A "y" that was typed is not the end of "Ready"."""
    return line.endswith(typed) and (len(typed) > _SHORT_ANSWER or not line[: -len(typed)][-1:].isalnum())


class State(StrEnum):
    IDLE = auto()
    RUNNING = auto()
    UNKNOWN = auto()


@dataclass(slots=True, eq=False)
class Finished:
    command: str
    output: str
    code: int | None
    """Negative for a signal, and None if the shell did not say."""
    explanation: str = ""
    """The model's, once the person has asked for one."""


class Journal:
    """A place in it is a count of characters from the very start."""

    def __init__(self) -> None:
        self._chunks: deque[str] = deque()
        self._new: list[str] = []
        self._start = self.end = 0
        self._state = State.UNKNOWN
        self._prompt = ""
        self._prompt_is_drawn = False
        self._prompt_lines: deque[str] = deque(maxlen=_MOST_AWAITED)
        self._output_start = 0
        self._typing = ""
        self._awaited: deque[str] = deque(maxlen=_MOST_AWAITED)
        """Lines that were typed, until their echo comes."""
        self._printed_since_typing = False
        self._submitted = False
        self._lines_ahead = 0
        """Typed, and perhaps still to be read by the shell, which then echoes them again."""
        self._is_untouched = False
        """The prompt is drawn and nothing is typed, so what is printed comes from a background job."""
        self.command = ""
        """The one that runs."""
        self.last: Finished | None = None

    @property
    def state(self) -> State:
        """From the Enter that starts a command, and not only from the shell's word that it has."""
        return State.RUNNING if self._submitted else self._state

    @property
    def at_prompt(self) -> bool:
        return self._state is State.IDLE

    def typed(self, data: str, *, echoed: bool = True) -> None:
        if self._printed_since_typing:
            self._awaited.clear()
        is_in_step = self._prompt_is_drawn and not self._submitted
        if is_in_step:
            self._lines_ahead = 0
        self._lines_ahead += data.count("\r") + data.count("\n")
        self._printed_since_typing = self._is_untouched = False
        self._submitted |= self.at_prompt and data.endswith(("\r", "\n"))
        for key in _KEYS.findall(data[-_LONGEST_TYPED:]) if echoed else ():
            if key in "\r\n":
                self._awaited.extend(filter(None, [self._typing.strip()]))
                self._typing = ""
            elif key == "\x7f":
                self._typing = self._typing[:-1]
            elif key.isprintable() or key == "\t":
                self._typing = self._typing[-_LONGEST_TYPED:] + key
            elif not key.startswith("\x1b[20"):
                self._typing = ""

    def line(self, text: str) -> None:
        is_job = self._is_untouched and not self._awaited
        if self._awaited:
            text = self._without_echo(text)
        if self._state is not State.IDLE:
            self._new.append(text)
        elif is_job:
            self._new.append(text.removeprefix(self._prompt))
        else:
            self._prompt_lines.append(text[:_LONGEST_TYPED])

    def flush(self) -> None:
        if self._new:
            self._chunks.append(chunk := "\n".join(self._new) + "\n")
            self._new = []
            self.end = self.end + len(chunk)
            self._printed_since_typing = True
            while self.end - self._start - len(self._chunks[0]) >= KEPT_CHARACTERS:
                self._start += len(self._chunks.popleft())

    def since(self, place: int, current_line: str = "") -> tuple[str, int]:
        """The text from there on, with the line that is not finished yet, and where it does start."""
        start = max(place, self._start)
        return ("".join(self._chunks) + self._unfinished(current_line))[start - self._start :], start

    def mark(self, fields: list[str], current_line: str, *, at_start: bool) -> None:
        """OSC 133: A starts a prompt, B what is typed at it, C a command's output, and D ends that."""
        kind, *details = fields
        self._prompt_is_drawn = kind == "B"
        if kind == "B":
            self._prompt = current_line
            self._is_untouched = not (self._typing or self._lines_ahead)
        elif kind == "C" and self._state is not State.RUNNING:
            told = (unquote(one.partition("=")[2]) for one in details if one.startswith("cmdline_url="))
            self.begin(next(told, "") or self._typed_at_prompt())
        elif kind in ("A", "D"):
            if self._state is State.RUNNING:
                # zsh and fish mark output that lacks its last newline, and go to the next row.
                if at_start and current_line.rstrip().endswith(_NO_NEWLINE_MARKS):
                    current_line = current_line.rstrip()[:-1]
                code = details[0] if kind == "D" and details else ""
                if len(self._typing) <= _SHORT_ANSWER:
                    self._typing = ""
                self.finish(int(code) if re.fullmatch("[0-9]{1,3}", code) else None, current_line)
            self._state = State.IDLE
            self._submitted = False
            self._is_untouched = False

    def begin(self, command: str) -> None:
        self.flush()
        self.command = command.strip()
        self._output_start = self.end
        self._state = State.RUNNING
        self._submitted = False
        self._prompt_lines.clear()
        self._lines_ahead = max(0, self._lines_ahead - 1)

    def finish(self, code: int | None, current_line: str) -> None:
        self._new += filter(None, [self._unfinished(current_line).rstrip()])
        self.flush()
        if self._state is State.RUNNING:
            output = self.since(max(self._output_start, self.end - _KEPT_OF_A_COMMAND))[0]
            self.last = Finished(self.command, output.rstrip(), code)
        self._state = State.IDLE
        self._submitted = False
        self.command = ""

    def lose_track(self) -> None:
        self._state = State.UNKNOWN

    def _typed_at_prompt(self) -> str:
        """The shell draws prompt and input again after a list of completions, so the last one counts."""
        lines = list(self._prompt_lines)
        prompt = self._prompt
        first = max((at for at, line in enumerate(lines) if line.startswith(prompt)), default=len(lines) - 1)
        return "\n".join(line.removeprefix("> ") for line in lines[first:]).removeprefix(prompt)

    def _without_echo(self, text: str) -> str:
        bare = text.rstrip()
        for at, typed in enumerate(self._awaited):
            if _ends_with_echo(bare, typed):
                for _ in range(at + 1):
                    self._awaited.popleft()
                return text if self.at_prompt else bare.removesuffix(typed)
        return text

    def _unfinished(self, line: str) -> str:
        if self.at_prompt:
            return ""
        typed = self._awaited[0] if self._awaited else self._typing.strip()
        bare = line.rstrip()
        # An echo may have come only in part.
        sizes = range(min(len(typed), len(bare)), 0, -1)
        return next((bare[:-size] for size in sizes if _ends_with_echo(bare, typed[:size])), line)
