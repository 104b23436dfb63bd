"""Themes: a colour for each semantic role, dark and light."""

import re
from dataclasses import dataclass, fields
from pathlib import Path

from dsh_tui.config.files import Problem, Table, lower_keys, section, unknown
from dsh_tui.config.settings import bad_value

TERMINAL = "default"
"""The terminal's own text or background colour."""
_HUES = ("black", "red", "green", "yellow", "blue", "magenta", "cyan", "white")
_NAMED = {TERMINAL, *_HUES, *(f"bright_{hue}" for hue in _HUES)}
_HEX = re.compile(r"#?([0-9a-f]{6}|[0-9a-f]{3})")


@dataclass(frozen=True, slots=True)
class Theme:
    dark: bool = True
    background: str = TERMINAL
    surface: str = TERMINAL
    text: str = TERMINAL
    muted: str = TERMINAL
    border: str = TERMINAL
    accent: str = TERMINAL
    success: str = TERMINAL
    warning: str = TERMINAL
    error: str = TERMINAL
    user: str = TERMINAL
    selection: str = TERMINAL
    added: str = TERMINAL
    added_word: str = TERMINAL
    removed: str = TERMINAL
    removed_word: str = TERMINAL
    keyword: str = TERMINAL
    string: str = TERMINAL
    number: str = TERMINAL
    function: str = TERMINAL
    type: str = TERMINAL
    comment: str = TERMINAL


ROLES = [one.name for one in fields(Theme) if one.name != "dark"]


def build_theme(layers: list[tuple[Path, Table]], *, dark: bool) -> tuple[Theme, list[Problem]]:
    """A role at the top of a file is for both looks. A wrong line leaves its role as it was."""
    problems: list[Problem] = []
    colours = {}
    for path, table in layers:
        looks = {look: lower_keys(section(path, table, look, problems)) for look in ("dark", "light")}
        for roles in (table, *looks.values()):
            for role, raw in roles.items():
                if role not in ROLES:
                    problems.append(unknown(path, role, [*looks, "extends", *ROLES]))
                elif (colour := _colour(raw)) is None:
                    problems.append(bad_value(path, role, raw, '"#rrggbb", "red", "bright_red", "default"'))
                elif roles is not looks["light" if dark else "dark"]:
                    colours[role] = colour
    return Theme(dark, **colours), problems


def _colour(raw: object) -> str | None:
    word = re.sub("[ -]", "_", raw.strip().lower()) if isinstance(raw, str) else ""
    if found := _HEX.fullmatch(word):
        return "#" + "".join(digit * (6 // len(found[1])) for digit in found[1])
    return word if word in _NAMED else None
