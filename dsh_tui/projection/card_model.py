"""What a tool call's card says, as plain data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TypeAlias

from dsh_tui.document.entries import ToolEntry
from dsh_tui.projection.diff import Diff


@dataclass(frozen=True, slots=True)
class Phrase:
    """Words of ours, as a message's key and its values."""

    key: str
    values: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Text:
    text: str
    muted: bool = False


@dataclass(frozen=True, slots=True)
class Note:
    """Something that we have to say about a result."""

    phrase: Phrase


@dataclass(frozen=True, slots=True)
class Output:
    """What a program printed, with its colours."""

    text: str
    stderr: bool = False


@dataclass(frozen=True, slots=True)
class Source:
    text: str
    language: str
    """A language's name, or a file's path."""
    first_number: int = 0
    is_command: bool = False


@dataclass(frozen=True, slots=True)
class Answer:
    text: str
    """Markdown."""


@dataclass(frozen=True, slots=True)
class FileMatches:
    path: str
    pattern: str
    lines: tuple[tuple[int, str], ...]


@dataclass(frozen=True, slots=True)
class Paths:
    paths: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Links:
    links: tuple[tuple[str, str], ...]
    """Titles and addresses."""


@dataclass(frozen=True, slots=True)
class Meters:
    rows: tuple[tuple[str, float | None, str], ...]
    """A name, a share if it is known, and details."""


@dataclass(frozen=True, slots=True)
class ChangedFile:
    title: str
    added: int
    removed: int
    diff: Diff
    """It may be cut short."""


@dataclass(frozen=True, slots=True)
class Offer:
    """Something to do from the card."""

    label: str
    """A message key."""
    copies: Phrase | None = None
    job_id: str = ""
    """To show in the fleet's panel."""


DIFF_ROWS = 12
NEW_FILE_ROWS = 10
OUTPUT_ROWS = 3

Section: TypeAlias = (
    Text | Note | Output | Source | Answer | FileMatches | Paths | Links | Diff | Meters | ChangedFile
)


class Subject(Enum):
    TEXT = auto()
    PATH = auto()
    COMMAND = auto()
    URL = auto()


@dataclass(frozen=True, slots=True)
class ToolCard:
    subject: str = ""
    kind: Subject = Subject.TEXT
    fact: Phrase | None = None
    """Follows the subject."""
    description: str = ""
    """The model's own words for a command. They stand first, in place of the verb."""
    caption: str = ""
    """Takes the subject's place while the card is expanded, as `given` then shows it whole."""
    given: tuple[Section, ...] = ()
    """What the call was given. Shown only when expanded."""
    glance: tuple[Section, ...] = ()
    """Shown even while the card is closed."""
    result: tuple[Section, ...] = ()
    peek_rows: int = 0
    """How much of the result a closed card shows at the normal level of detail."""
    trouble: Phrase | None = None
    """A card with trouble opens by itself."""
    changes: tuple[int, int] | None = None
    """Lines added and removed."""
    tail: bool = False
    """The end of the result says more than its start."""
    name: str = ""
    """In place of the verb that the catalogs have for the tool."""
    host: str = ""
    """For a call that acts on another machine."""
    offer: Offer | None = None

    def text(self) -> str:
        """All of the expanded card's foreign text, to search or copy."""
        parts = [
            self.description,
            self.caption.strip() if self.caption else self.subject,
            *map(_text_of, (*self.given, *self.glance, *self.result)),
        ]
        return "\n".join(filter(None, parts))


def output_of(tool: ToolEntry) -> tuple[Section, ...]:
    return (Output(text),) if (text := tool.output.rstrip("\n")) else ()


def _text_of(section: Section) -> str:
    match section:
        case FileMatches(path, _, lines):
            return "\n".join([path, *(line for _, line in lines)])
        case Note():
            return ""
        case Paths(paths):
            return "\n".join(paths)
        case Links(links):
            return "\n".join(f"{title} {url}" for title, url in links)
        case Meters(rows):
            return "\n".join(f"{name} {details}" for name, _, details in rows)
        case ChangedFile(title, _, _, diff):
            return f"{title}\n{_text_of(diff)}"
        case Diff(_, lines):
            return "\n".join(f"{line.change} {line.text}" for line in lines)
    return section.text
