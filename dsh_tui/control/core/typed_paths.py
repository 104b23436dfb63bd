"""Paths as people type, paste and drop them."""

import contextlib
import itertools
import os
import shlex
import unicodedata
from pathlib import Path
from urllib.parse import unquote


def typed_path(text: str, directory: Path) -> Path:
    """Relative, with `~`, in quotes or as a `file://` address."""
    text = text.strip()
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        text = text[1:-1]
    if text.lower().startswith("file://"):
        text = "/" + unquote(text[len("file://") :].partition("/")[2])
    # Unlike Path's, this leaves an unknown user's `~name` as it is.
    return Path(os.path.normpath(directory / os.path.expanduser(text.replace("\0", ""))))  # noqa: PTH111


def dropped_files(text: str, directory: Path) -> list[Path]:
    """The files that a text names, if that is all it does. Terminals escape a dropped one for a shell."""
    try:
        escaped = shlex.split(text)
    except ValueError:
        escaped = []
    for names in (text.strip().splitlines(), escaped):
        named = (_as_on_disk(typed_path(name, directory)) for name in names)
        paths = list(itertools.takewhile(os.path.isfile, named))
        if paths and len(paths) == len(names):
            return paths
    return []


def _as_on_disk(path: Path) -> Path:
    """macOS puts a narrow space before the PM in a screenshot's name, which comes as a plain one when the
    name is typed or passes through a shell. Accents have two spellings too."""
    if os.path.lexists(path):
        return path
    wanted = unicodedata.normalize("NFKC", path.name)
    with contextlib.suppress(OSError):
        alike = [one for one in path.parent.iterdir() if unicodedata.normalize("NFKC", one.name) == wanted]
        if len(alike) == 1:
            return alike[0]
    return path
