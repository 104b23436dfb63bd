"""What a window asks about rules, of its own policy or of the background host's."""

from typing import Any, ClassVar, TypeAlias

import msgspec

from dsh_tui.rules.judging import Rule, Source
from dsh_tui.rules.store import Unaccepted


class Allowance(msgspec.Struct, frozen=True):
    """A lasting yes from an approval card that is no rule: for a host, a terminal or a directory."""

    key: str
    text: str
    note: str


class Listing(msgspec.Struct, frozen=True):
    rules: tuple[Rule, ...] = ()
    unaccepted: tuple[Unaccepted, ...] = ()
    allowances: tuple[Allowance, ...] = ()
    mistakes: tuple[str, ...] = ()
    has_builtin: bool = True


class _Request(msgspec.Struct, frozen=True, tag=True):
    gives: ClassVar[Any] = None
    directory: str
    """That in which the session began."""
    session: str


class ListRules(_Request, frozen=True):
    gives = Listing


class Change(_Request, frozen=True):
    remove: Rule | None
    add: Rule | None


class Remember(_Request, frozen=True):
    """Allow the prefixes in `text`, which `&&` joins."""

    text: str
    source: Source


class Revoke(_Request, frozen=True):
    key: str


class Accept(_Request, frozen=True):
    digest: str


class SetBuiltin(_Request, frozen=True):
    is_on: bool


Request: TypeAlias = ListRules | Change | Remember | Revoke | Accept | SetBuiltin
