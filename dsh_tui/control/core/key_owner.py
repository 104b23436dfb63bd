"""Who has the keys, and the scopes in which an action can apply."""

from enum import Enum, auto
from typing import TypeAlias


class KeyOwner(Enum):
    COMPOSER = auto()
    TRANSCRIPT = auto()
    """The person is walking its entries."""
    CARD_CHOICES = auto()
    CARD_FIELD = auto()
    PAGE = auto()
    PAGE_FIELD = auto()
    """A page that takes typing, into its filter or its file."""
    TERMINAL = auto()
    TERMINAL_FIELD = auto()
    """A page that takes typing and leaves the terminal in view."""


Scope: TypeAlias = frozenset[KeyOwner]

EVERYWHERE: Scope = frozenset(KeyOwner)
IN_TERMINAL: Scope = frozenset({KeyOwner.TERMINAL})
OUTSIDE_TERMINAL: Scope = EVERYWHERE - IN_TERMINAL
"""A terminal's program gets every key that no action in its scope takes."""
IN_PAGE_FIELD: Scope = frozenset({KeyOwner.PAGE_FIELD, KeyOwner.TERMINAL_FIELD})
ON_PAGE: Scope = IN_PAGE_FIELD | {KeyOwner.PAGE}
ON_CHOICES: Scope = frozenset({KeyOwner.CARD_CHOICES})
ON_CARD: Scope = ON_CHOICES | {KeyOwner.CARD_FIELD}
IN_COMPOSER: Scope = frozenset({KeyOwner.COMPOSER})
IN_TRANSCRIPT: Scope = frozenset({KeyOwner.TRANSCRIPT})
IN_CHAT: Scope = IN_COMPOSER | IN_TRANSCRIPT | ON_CHOICES
"""No page is open, and no card's field."""
AT_DRAFT: Scope = IN_CHAT | {KeyOwner.PAGE}
"""What is typed would go into the draft."""
