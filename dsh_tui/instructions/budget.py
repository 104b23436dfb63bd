"""How DSH fits files into its budget. It counts the whole message, so this counts its frame too."""

import bisect
from collections.abc import Sequence
from typing import NamedTuple

_CLOSING = b"</system-reminder>"
_FRAME = len("<system-reminder>\n\n") + len(_CLOSING)
_INTRODUCTION = 235
_SHORT_INTRODUCTION = 83
"""The sizes of DSH's two opening paragraphs. It takes the second when there is no room for the first."""
_GAP = 2


class Text(NamedTuple):
    label: str
    """Its path as DSH writes it."""
    content: bytes


class Fit(NamedTuple):
    used: int
    dropped: int
    """How many, from the start."""
    cut_to: int | None = None
    """The bytes that are left of the last."""


def _size(data: bytes) -> int:
    """A closing tag inside gets a backslash."""
    return len(data) + data.count(_CLOSING)


def _words(text: str) -> int:
    return _size(text.encode(errors="replace"))


def section_size(text: Text) -> int:
    return _GAP + _words(f"Instructions from: {text.label}") + _GAP + _size(text.content)


def _notice(budget: int, dropped: Sequence[Text], *more: str) -> int:
    parts = [*([f"omitted {', '.join(one.label for one in dropped)}"] if dropped else []), *more]
    return _words(f"Workspace instruction budget {budget} bytes: {'; '.join(parts)}") + _GAP if parts else 0


def fit(texts: Sequence[Text], budget: int) -> Fit:
    if not texts or budget <= 0:
        return Fit(0, len(texts))
    sizes = list(map(section_size, texts))
    for dropped in range(len(texts)):
        used = _FRAME + _notice(budget, texts[:dropped]) + _INTRODUCTION + sum(sizes[dropped:])
        if used <= budget:
            return Fit(used, dropped)
    *others, last = texts

    def start_of(count: int) -> bytes:
        return last.content[:count].decode(errors="ignore").encode()

    def bare(count: int) -> int:
        kept = start_of(count)
        told = f"truncated {last.label} from {len(last.content)} to {len(kept)} bytes"
        return _notice(budget, others, told) + section_size(Text(last.label, kept))

    for introduction in (_INTRODUCTION, _SHORT_INTRODUCTION):
        counts = range(min(len(last.content), budget) + 1)
        if fitting := bisect.bisect_right(counts, budget - _FRAME - introduction, key=bare):
            return Fit(_FRAME + introduction + bare(fitting - 1), len(others), len(start_of(fitting - 1)))
    # Nothing but word of what is missing.
    return Fit(min(budget, bare(0) - _GAP), len(others), 0)
