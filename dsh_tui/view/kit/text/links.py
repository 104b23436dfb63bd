"""Paths and addresses as links that a terminal can open."""

import posixpath
import re
from urllib.parse import quote

from rich.style import Style

from dsh_tui.config.paths import home_relative
from dsh_tui.sanitize import one_line
from dsh_tui.view.kit.palette import PLAIN, Palette
from dsh_tui.view.kit.text.spans import Span

_SAFE_ADDRESS = re.compile(r"(?:https?://|mailto:)[!-~]+", re.IGNORECASE)


def linking(url: str) -> Style:
    """In the colours that the text has."""
    return Style(underline=True, link=url) if _SAFE_ADDRESS.fullmatch(url) else PLAIN


def link_style(url: str, palette: Palette) -> Style:
    """Plain, for an address that must not be clicked."""
    return palette.accent + Style(underline=True, link=url) if _SAFE_ADDRESS.fullmatch(url) else PLAIN


def path_span(path: str, workspace: str, style: Style = PLAIN) -> Span:
    """Relative to the workspace if it lies within it."""
    absolute = posixpath.normpath(posixpath.join(workspace, path))
    if not path or not absolute.startswith("/"):
        return one_line(path), style
    shown = absolute.removeprefix(workspace.rstrip("/") + "/") if workspace else absolute
    url = f"file://{quote(absolute, errors='replace')}"
    return one_line(home_relative(shown)), style + Style(link=url)
