"""What a report says, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum, auto


class Health(StrEnum):
    OK = auto()
    WARNING = auto()
    FAILED = auto()


MARKS = {Health.OK: "✓", Health.WARNING: "⚠", Health.FAILED: "✗"}


@dataclass(frozen=True, slots=True)
class Line:
    label: str
    text: str = ""
    health: Health | None = None


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    lines: Sequence[Line] = ()
    note: str = ""
    """A paragraph under the lines."""
