"""Matching what was typed against names."""

from collections.abc import Sequence

from dsh_tui.config.catalog import Catalog
from dsh_tui.control.core.actions import Declined
from dsh_tui.sanitize import one_line

EXACT, PREFIX, INSIDE, SCATTERED = range(4)
_MOST_NAMED = 16


def closeness(typed: str, name: str) -> int | None:
    """Lower is closer. None unless the name has all the typed characters, in order."""
    typed = typed.casefold()
    name = name.casefold()
    if typed == name:
        return EXACT
    if typed in name:
        return PREFIX if name.startswith(typed) else INSIDE
    rest = iter(name)
    return SCATTERED if all(char in rest for char in typed) else None


def after(name: str, names: Sequence[str]) -> str:
    """The next one, going round."""
    return names[(names.index(name) + 1) % len(names) if name in names else 0]


def one_of(typed: str, names: Sequence[str], words: Catalog) -> str:
    """The name that an argument means: itself, or the only one that it starts or is part of."""
    found: list[str] = []
    for wanted in (EXACT, PREFIX, INSIDE):
        if len(found := [name for name in names if closeness(typed, name) == wanted]) == 1:
            return found[0]
        if found:
            break
    raise Declined(
        words(
            "command.ambiguous" if found else "command.bad_value",
            value=one_line(typed, 60),
            known=", ".join((found or names)[:_MOST_NAMED]),
        )
    )
