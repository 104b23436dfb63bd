"""A card, as plain data."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto

from dsh_tui.projection.preview import Preview


@dataclass(frozen=True, slots=True)
class TextReply:
    """A choice that goes on with some text."""

    prompt: str
    submit: Callable[[str], None]
    optional: bool = False
    secret: bool = False
    verbatim: bool = False
    """Spaces at its ends count."""
    takes_draft: bool = False
    """Someone who sees a question often starts to answer it in the composer."""
    suggested: str = ""
    """It is in the field to begin with."""


@dataclass(frozen=True, slots=True)
class Choice:
    label: str
    then: Callable[[], None] | TextReply | None
    """None for a choice that is ticked instead, on a card that takes several."""
    detail: str = ""
    enabled: bool = True
    allows: bool = False
    """It lets a call run."""


class Tone(Enum):
    WARNING = auto()
    QUESTION = auto()


@dataclass(slots=True, eq=False)
class Card:
    key: str
    title: str
    choices: list[Choice]
    tone: Tone = Tone.QUESTION
    text: str = ""
    """Plain text under the title."""
    body: Preview | str | None = None
    """What is being decided: a tool call, or Markdown."""
    corner: str = ""
    reject: Callable[[], None] | None = None
    reject_hint: str = ""
    back: Callable[[], None] | None = None
    submit_ticked: Callable[[], None] | None = None
    timeout: int = 0
    expire: Callable[[], None] | None = None
    highlighted: int | None = None
    ticked: set[int] = field(default_factory=set)
    writing: TextReply | None = None
    on_typing: TextReply | None = None
    """It opens at the first character, for a secret that must not land in the composer."""
    written: str = ""
    """An earlier answer, to edit."""
    keeps_text: Callable[[str], None] | None = None
    """Where unfinished text goes when the card does, if not to the composer."""
    modal: bool = False
    """It has the keys until it is answered, even over a page."""
    is_from_agent: bool = False
