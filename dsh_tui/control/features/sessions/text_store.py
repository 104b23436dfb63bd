"""The sessions' text, kept on disk to be searched. It is a cache: without it, all is read from DSH again."""

import contextlib
import re
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

_SCHEMA = """
CREATE TABLE IF NOT EXISTS texts (session TEXT PRIMARY KEY, stamp TEXT, text TEXT);
PRAGMA secure_delete = ON;
PRAGMA synchronous = OFF;
"""
_MOST_WORDS = 8
_BEFORE_HIT = 40
_SNIPPET = 240


class TextStore:
    """Its methods block, and raise sqlite3.Error or OSError."""

    def __init__(self, file: Path) -> None:
        self._file = file

    @contextlib.contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._file.touch(0o600)
        try:
            with contextlib.closing(sqlite3.connect(self._file)) as database, database:
                database.executescript(_SCHEMA)
                yield database
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                self._file.unlink(missing_ok=True)
            raise

    def outdated(self, stamps: Mapping[str, str]) -> list[str]:
        """Those of all the sessions that there are. The text of any other is deleted."""
        with self._open() as database:
            known = dict(database.execute("SELECT session, stamp FROM texts"))
            database.executemany(
                "DELETE FROM texts WHERE session = ?", [(one,) for one in known.keys() - stamps]
            )
        return [session for session, stamp in stamps.items() if not stamp or known.get(session) != stamp]

    def put(self, rows: Sequence[tuple[str, str, str]]) -> None:
        """Each a session, its stamp and its text."""
        with self._open() as database:
            rows = [(session, stamp, text.replace("\0", " ")) for session, stamp, text in rows]
            database.executemany("REPLACE INTO texts VALUES (?, ?, ?)", rows)

    def search(self, query: str) -> dict[str, str]:
        """A snippet for each session that has all the words, also as parts of others."""
        words = query.split()[:_MOST_WORDS]
        tests, patterns = zip(*map(_test_for, words), strict=True)
        first = re.compile(re.escape(words[0]), re.IGNORECASE)
        found = {}
        with self._open() as database:
            for session, text in database.execute(
                f"SELECT session, text FROM texts WHERE {' AND '.join(tests)}", patterns
            ):
                start = max(0, match.start() - _BEFORE_HIT) if (match := first.search(text)) else 0
                found[session] = text[start : start + _SNIPPET]
        return found


def _test_for(word: str) -> tuple[str, str]:
    """LIKE is the faster, but it ignores case only in ASCII."""
    if all(char.isascii() or char.lower() == char.upper() for char in word):
        return "text LIKE ? ESCAPE '!'", "%" + re.sub("([%_!])", r"!\1", word) + "%"
    either = (f"[{char.lower()}{char.upper()}]" if char.isalpha() or char in "*?[" else char for char in word)
    return "text GLOB ?", f"*{''.join(either)}*"
