"""Themes: a colour for each semantic role, dark and light."""

from dataclasses import dataclass

from dsh_tui.config.files import read_toml
from dsh_tui.config.paths import bundled


@dataclass(frozen=True, slots=True)
class Theme:
    name: str
    dark: bool
    background: str
    surface: str
    text: str
    muted: str
    border: str
    accent: str
    success: str
    warning: str
    error: str
    user: str
    selection: str
    added: str
    added_word: str
    removed: str
    removed_word: str
    keyword: str
    string: str
    number: str
    function: str
    type: str
    comment: str


def load_theme(name: str, appearance: str) -> Theme:
    return Theme(name, appearance == "dark", **read_toml(bundled("themes") / f"{name}.toml")[appearance])
