"""Cutting a terminal's input into keys, pastes and whole escape sequences."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from typing import TypeAlias

ESC = "\x1b"
ESCAPE_SECONDS = 0.04
LATE_SECONDS = 0.25
"""How long after its ESC the rest of a sequence may arrive, as it does over a slow link."""
SEQUENCE_SECONDS = 0.5
BURST_SECONDS = 0.03
PASTE_SECONDS = 5.0
_PASTE_START = "\x1b[200~"
_PASTE_END = "\x1b[201~"
_WHOLE = re.compile(
    r"\x1b\[\[[A-E]|\x1b\[M[ -\xff]{3}|\x1b\x1b?\[(?!\[|M)[0-?]*(?:\$y|[$@-~])|\x1b\x1b?O[ -~]"
    r"|\x1b(?:\]\d|P[>!\d]|_G)[^\x07\x1b]*(?:\x07|\x1b\\)"
)
_UNFINISHED = re.compile(
    r"\x1b\x1b?(?:\[(?:[0-?]*|\?[0-?]*\$|\[|M.{0,2})|O)?|\x1b(?:[\]P_]|(?:\]\d|P[>!\d]|_G)[^\x07\x1b]*\x1b?)"
)
_NO_KEY = re.compile(r"\x1b\[(?:200~|[<?IO]|[\d;:]*[nt])")
"""The start of a paste, or of what a terminal reports: the mouse, a mode, the focus, its status or size."""
_TEXT = re.compile(r"[^\x00-\x08\x0b\x0c\x0e-\x1f\x7f]+")
_LINE_BREAK = re.compile(r"\r\n?|\n")
_LONGEST_TYPED_BURST = 32
_LONGEST_TYPED_LINE = 500


@dataclass(frozen=True, slots=True)
class Pasted:
    text: str


class Escape(Enum):
    """An ESC that came alone is told of twice, unless it turns out to have begun a sequence."""

    LIKELY = auto()
    CERTAIN = auto()


Token: TypeAlias = str | Pasted | Escape
"""A string is one character, ESC and one character, or an escape sequence."""


def _looks_pasted(burst: str) -> bool:
    """Whether text that came in one read is a paste from a terminal that does not mark pastes.

    A fast typist on a slow link also gets Enter and a few more keys into one read, but not two
    line breaks, and not a long text.
    """
    if "\r" not in burst or not _LINE_BREAK.search(burst.strip("\r\n")):
        return False
    return len(_LINE_BREAK.findall(burst)) > 1 or len(burst) > _LONGEST_TYPED_BURST


class Tokenizer:
    def __init__(self) -> None:
        self._held = ""
        self._paste: list[str] | None = None
        self._bracketed = False
        self._told_of_escape = False
        """Of the one that `_held` starts with."""
        self._has_been_late = False
        """On a link that has split a sequence once, an ESC is no longer likely to be the key."""

    @property
    def patience(self) -> float | None:
        """How long to wait for more input before calling `pause`."""
        if self._paste is not None:
            return PASTE_SECONDS if self._bracketed else BURST_SECONDS
        if not self._held:
            return None
        if not self._held.strip(ESC):
            return LATE_SECONDS - ESCAPE_SECONDS if self._told_of_escape else ESCAPE_SECONDS
        return LATE_SECONDS if len(self._held.lstrip(ESC)) == 1 else SEQUENCE_SECONDS

    def feed(self, data: str) -> list[Token]:
        text = self._held + data
        self._held = ""
        at = 0
        tokens: list[Token] = []
        if self._told_of_escape:
            # Only these start what a terminal sends by itself. Any other byte is the next key.
            may_go_on = text[1:2] in ("", "[", "]")
            if may_go_on and _UNFINISHED.fullmatch(text):
                self._held = text
                return tokens
            self._told_of_escape = False
            if may_go_on and _WHOLE.match(text):
                self._has_been_late = True
            else:
                tokens += self._certain_escape()
                at = 1
        while at < len(text):
            if self._paste is not None:
                at = self._continue_paste(self._paste, text, at, tokens)
            elif text.startswith(_PASTE_START, at):
                self._paste = []
                self._bracketed = True
                at = at + len(_PASTE_START)
            elif burst := _TEXT.match(text, at):
                if _looks_pasted(burst[0]):
                    self._paste = []
                    self._bracketed = False
                else:
                    # One long line. Key by key, it would be laid out again for each.
                    line = burst[0].rstrip("\r\n")
                    tokens += (
                        [Pasted(line), *burst[0][len(line) :]]
                        if len(line) > _LONGEST_TYPED_LINE
                        else burst[0]
                    )
                    at = burst.end()
            elif _UNFINISHED.fullmatch(text, at):
                self._held = text[at:]
                break
            else:
                whole = _WHOLE.match(text, at)
                alt = text[at] == ESC and text[at + 1] != ESC
                key_length = 2 if alt else 1
                end = whole.end() if whole else at + key_length
                # Esc pressed just before one of those is not an Alt prefix.
                if text[at] == ESC and _NO_KEY.match(text, at + 1):
                    end = at + 1
                tokens.append(text[at:end])
                at = end
        return tokens

    def pause(self) -> list[Token]:
        """Nothing has come for as long as `patience` said."""
        if self._paste is not None or self._told_of_escape or set(self._held) != {ESC}:
            return self.flush()
        earlier = self._held[:-1]
        self._held = ESC
        self._told_of_escape = True
        return [*earlier] if self._has_been_late else [*earlier, Escape.LIKELY]

    def flush(self) -> list[Token]:
        """Nothing more came, so what is held is all there is."""
        held = self._held
        self._held = ""
        if self._paste is not None:
            text = "".join(self._paste)
            self._paste = None
            return [Pasted(text)]
        if self._told_of_escape:
            self._told_of_escape = False
            # A sequence that broke off is no key, but a bracket or two may have been typed.
            return [] if held[1:].strip("[]") else [*self._certain_escape(), *held[1:]]
        if not held.strip(ESC):
            return list(held)
        return [held] if len(held) == 2 else []

    def _certain_escape(self) -> list[Token]:
        return [Escape.LIKELY, Escape.CERTAIN] if self._has_been_late else [Escape.CERTAIN]

    def _continue_paste(self, paste: list[str], text: str, at: int, tokens: list[Token]) -> int:
        if not self._bracketed:
            burst = _TEXT.match(text, at)
            end = burst.end() if burst else at
            paste.append(text[at:end])
            if end < len(text):
                tokens += self.flush()
            return end
        if (end := text.find(_PASTE_END, at)) >= 0:
            paste.append(text[at:end])
            tokens += self.flush()
            return end + len(_PASTE_END)
        # The end marker can be split between two reads.
        last = text.rfind(ESC, at)
        keep = last if last >= 0 and _PASTE_END.startswith(text[last:]) else len(text)
        paste.append(text[at:keep])
        self._held = text[keep:]
        return len(text)
