"""The names of a large repository's files. DSH's own list takes seconds to walk that many."""

import asyncio
import contextlib
import heapq
import itertools
import os
import re
import subprocess
from collections.abc import AsyncIterator, Iterator

from dsh_tui.control.core.services import Services
from dsh_tui.git.run import GitError, git_command, git_environment

LARGE = 5000
"""Files. DSH lists a smaller project quickly, and with the files that git ignores."""
_FRESH_SECONDS = 10.0
_MOST_FOUND = 20
_MOST_RANKED = 2000


class Names:
    """Paths as one text, with a NUL around each, which the search of strings runs through at once."""

    def __init__(self, listing: str) -> None:
        self._text = f"\0{listing}"
        # That capital has two small letters, which would shift every place behind it.
        self._folded = self._text.replace("İ", "I").lower()

    def like(self, query: str) -> list[str]:
        """Names that begin with it, or have it, or else paths that have its letters in order."""
        query = query.lower()
        literal = re.escape(query)
        for pattern in (f"{literal}(?<=[\0/]{literal})", literal, _in_order(query)):
            if found := set(itertools.islice(self._paths(pattern), _MOST_RANKED)):
                return heapq.nsmallest(_MOST_FOUND, found, key=_shortest_name_first)
        return []

    def _paths(self, pattern: str) -> Iterator[str]:
        """Each up to the end of the name that the match ends in."""
        search = re.compile(pattern).search
        at = 0
        while match := search(self._folded, at):
            start = self._text.rfind("\0", 0, match.start() + 1) + 1
            at = self._text.find("\0", match.end())
            slash = self._text.find("/", match.end(), at)
            yield self._text[start : at if slash < 0 else slash + 1]


def _shortest_name_first(path: str) -> tuple[int, int, str]:
    return len(path.rstrip("/").rpartition("/")[2]), len(path), path


def _in_order(query: str) -> str:
    """Anchored and possessive, so that it reads each path once."""
    return "\0" + "".join(f"[^\0{re.escape(char)}]*+{re.escape(char)}" for char in query)


def _listed(directory: str, *more: str) -> Names | None:
    command = [*git_command(directory), "ls-files", "-z", "--cached", *more]
    null = subprocess.DEVNULL
    with subprocess.Popen(
        command,
        cwd=directory,
        env=git_environment(os.environ),
        stdin=null,
        stdout=subprocess.PIPE,
        stderr=null,
    ) as git:
        listing = git.communicate()[0]
    return Names(listing.decode(errors="replace")) if listing.count(0) >= LARGE else None


class FileIndex:
    """It answers from the last listing, and lists again behind that. Untracked files come a moment later."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._directory = ""
        self._tracked: asyncio.Task[None] | None = None
        self._listed = 0.0
        self._names: Names | None = None
        self._listing: asyncio.Task[None] | None = None

    def prepare(self, directory: str) -> None:
        if directory != self._directory:
            self._directory = directory
            self._names = self._listing = None
            self._tracked = self._services.start(self._list(directory))

    async def like(self, directory: str, query: str) -> AsyncIterator[list[str]]:
        """Nothing for a small project, or outside git."""
        now = self._services.clock.now()
        self.prepare(directory)
        if self._tracked:
            await asyncio.wait([self._tracked])
        if self._names is None:
            return
        yield await asyncio.to_thread(self._names.like, query)
        if self._listing is None or (self._listing.done() and now - self._listed > _FRESH_SECONDS):
            self._listed = now
            self._listing = self._services.start(self._list(directory, "--others", "--exclude-standard"))
        if not self._listing.done():
            await asyncio.wait([self._listing])
            if self._names:
                yield await asyncio.to_thread(self._names.like, query)

    async def _list(self, directory: str, *more: str) -> None:
        with contextlib.suppress(GitError, OSError):
            names = await asyncio.to_thread(_listed, directory, *more)
            if directory == self._directory:
                self._names = names
