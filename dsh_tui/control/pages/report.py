"""A page of facts, as plain data."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

from dsh_tui.control.core.services import Services
from dsh_tui.control.pages.page import Note, Page
from dsh_tui.document.entries import Level
from dsh_tui.runtime.errors import DshError, Unavailable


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


class ReportPage(Page):
    kind = "report"

    def __init__(
        self, services: Services, title: str, build: Callable[[], Awaitable[Sequence[Section]]]
    ) -> None:
        """`title` is a message key."""
        super().__init__()
        self._services = services
        self.title = title
        self.sections: Sequence[Section] | None = None
        self.trouble: Note | None = None
        self.own(services.start(self._load(build)))

    async def _load(self, build: Callable[[], Awaitable[Sequence[Section]]]) -> None:
        try:
            self.sections = await build()
        except Unavailable as error:
            self.trouble = Note(str(error))
        except DshError as error:
            self.trouble = Note(self._services.words("error.dsh", cause=error), Level.ERROR)
        self._services.changed()
