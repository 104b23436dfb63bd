"""`@name` in a draft: where one begins, and which files it may mean."""

import re
import unicodedata
from collections.abc import Awaitable, Callable
from typing import TypeAlias

from dsh_tui.control.core.matching import closeness

# After a letter of an alphabet it is part of an address, but Chinese and Japanese have no spaces.
MENTION = re.compile(
    r'(?<![^\s(\[:,;\u2014\u2026\u2018\u201c\u2e80-\ud7af\uff00-\uffef])@(?:"([^"]*)|([^\s"]*))$'
)
_AFTER_HASH = re.compile(r'(?<=[\s(\u2e80-\ud7af\uff00-\uffef])#(?!\d+$)(?:"([^"]*)|([^\s"#]*))$')
_MOST_FOLDERS = 8
_MOST_FOUND = 20

Lister: TypeAlias = Callable[[str], Awaitable[list[str]]]
"""DSH's: by name anywhere, or for a query with a slash, within that very folder. Folders end in a slash."""


def mention_in(line: str) -> re.Match[str] | None:
    """At its end. `#` does as `@` does, unless it starts a heading or an issue's number."""
    found = _AFTER_HASH.search(line)
    return MENTION.search(line) or (found if found and line[: found.start()].strip() else None)


def can_be_mentioned(path: str) -> bool:
    """The agent reads a mention back by its quotes, so a name that has one cannot be."""
    return '"' not in path and all(char.isprintable() or unicodedata.category(char) == "Zs" for char in path)


async def files_like(query: str, list_files: Lister) -> list[str]:
    """`view/tool` also finds `pkg/view/toolbar.py`."""
    found = await list_files(query)
    first, *rest = query.split("/")
    if found or not (first and rest):
        return found
    found = await list_files(first)
    for part in rest:
        folders = [path for path in found if path.endswith("/")][:_MOST_FOLDERS]
        found = [path for folder in folders for path in await list_files(folder + part)]
    # This also finds those with other folders between the parts.
    scattered = await list_files(query.replace("/", ""))
    found += [path for path in scattered if closeness(query, path) is not None]
    return list(dict.fromkeys(found))[:_MOST_FOUND]
