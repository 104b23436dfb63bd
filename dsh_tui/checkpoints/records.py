"""What each file was when it was last seen, and who changed it: one SQLite file for each workspace."""

import contextlib
import json
import os
import sqlite3
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any, NamedTuple

from dsh_tui.checkpoints.disk import ABSENT, Version
from dsh_tui.checkpoints.limits import Gap
from dsh_tui.checkpoints.requests import Hold, PastRestore, Subject

VERSION = 1
SCHEMA = f"""
BEGIN;
CREATE TABLE facts (name TEXT PRIMARY KEY, value);
CREATE TABLE files (
    path BLOB PRIMARY KEY, mode INTEGER, blob TEXT, stamp INTEGER, watched INTEGER, pinned INTEGER,
    inode INTEGER
) WITHOUT ROWID;
CREATE INDEX watched_files ON files (watched) WHERE watched;
CREATE TABLE steps (id TEXT, session TEXT, message TEXT, turn INTEGER, kind TEXT, path BLOB);
CREATE TABLE messages (id TEXT PRIMARY KEY, time REAL, has_commands INTEGER, gap TEXT, cause TEXT);
CREATE TABLE changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    path BLOB, old_mode INTEGER, old_blob TEXT, new_mode INTEGER, new_blob TEXT,
    doubt TEXT, turn INTEGER, message TEXT, undone_by INTEGER, step TEXT, session TEXT, restore INTEGER
);
CREATE INDEX changes_by_message ON changes (message);
CREATE INDEX changes_by_turn ON changes (session, turn);
CREATE INDEX changes_by_restore ON changes (restore) WHERE restore IS NOT NULL;
CREATE TABLE restores (
    id INTEGER PRIMARY KEY AUTOINCREMENT, session TEXT, goes_on_in TEXT, time REAL, state TEXT, redoes INTEGER
);
CREATE TABLE counts (old TEXT, new TEXT, added INTEGER, removed INTEGER, PRIMARY KEY (old, new));
PRAGMA user_version = {VERSION};
COMMIT;
"""
_CHANGE = "path, old_mode, old_blob, new_mode, new_blob, doubt"
_LISTED = "(SELECT value FROM json_each(?))"


class Known(NamedTuple):
    """A path as it was last seen."""

    version: Version = ABSENT
    stamp: int = 0
    watched: bool = False
    """The index may not show its next change, so it is looked at each time."""
    pinned: bool = False
    """It is covered even if git ignores it."""
    inode: int = 0


class Kind(StrEnum):
    FILE = auto()
    """It writes one file, which it has named."""
    COMMAND = auto()
    JOB = auto()
    """A command that runs on in the background."""


@dataclass(frozen=True, slots=True)
class Step:
    """A tool call that may be changing files."""

    id: str
    session: str
    """For a subagent, that of the person."""
    message: str
    """The person's newest. Forks keep its id, and so share the record."""
    turn: int
    kind: Kind
    path: str = ""


@dataclass(frozen=True, slots=True)
class Change:
    path: str
    old: Version
    new: Version
    doubt: Hold | None = None
    id: int = 0
    turn: int = 0
    message: str = ""
    is_undone: bool = False
    step: str = ""


class Records:
    """Nothing is saved before `commit`."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._run = database.execute
        self._run_many = database.executemany
        self.commit = database.commit
        self.roll_back = database.rollback

    def fact(self, name: str) -> Any:
        return next((value for (value,) in self._run("SELECT value FROM facts WHERE name = ?", [name])), None)

    def set_fact(self, name: str, value: object) -> None:
        self._run("REPLACE INTO facts VALUES (?, ?)", [name, value])

    def known(self, path: str) -> Known:
        query = "SELECT mode, blob, stamp, watched, pinned, inode FROM files WHERE path = ?"
        for mode, blob, *rest in self._run(query, [os.fsencode(path)]):
            return Known(Version(mode, blob), *rest)
        return Known()

    @contextlib.contextmanager
    def reading_much(self) -> Iterator[None]:
        """SQLite would otherwise lock and unlock the file for each query."""
        self._run("SAVEPOINT reading")
        try:
            yield
        finally:
            self._run("RELEASE reading")

    def set_known(self, path: str, known: Known) -> None:
        row = [os.fsencode(path), *known.version, *known[1:]]
        self._run("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def forget(self, paths: Iterable[str]) -> None:
        """They must not be in the index."""
        self._run_many("DELETE FROM files WHERE path = ?", ([os.fsencode(path)] for path in paths))

    def absent(self) -> list[str]:
        return self._paths("watched AND mode = 0 AND NOT pinned")

    def watched(self) -> list[str]:
        return self._paths("watched")

    def not_kept(self) -> list[str]:
        return self._paths("watched AND blob LIKE '!%'")

    def unpinned(self) -> list[str]:
        return self._paths("NOT pinned")

    def ignore_files(self) -> list[str]:
        return self._paths("'/' || CAST(path AS TEXT) GLOB '*/.gitignore'")

    def file_count(self) -> int:
        return int(self._run("SELECT count(*) FROM files WHERE blob != ''").fetchone()[0])

    def blobs_outside(self, blobs: Iterable[str], paths: Collection[str]) -> set[str]:
        """Those that some file has which is not one of `paths`."""
        rows = self._run(f"SELECT path, blob FROM files WHERE blob IN {_LISTED}", [json.dumps(list(blobs))])
        return {blob for path, blob in rows if blob and os.fsdecode(path) not in paths}

    def watch_all(self) -> None:
        self._run("UPDATE files SET watched = 1")

    def stop_watching(self, paths: Iterable[str]) -> None:
        self._run_many("UPDATE files SET watched = 0 WHERE path = ?", ([os.fsencode(path)] for path in paths))

    def forget_files(self) -> None:
        """The next checkpoint is a first one again, and no open step can say what it has changed."""
        self._run("DELETE FROM steps")
        self._run("DELETE FROM files")
        self.set_fact("baseline", None)

    def steps(self) -> list[Step]:
        """Those that have begun and not ended, oldest first."""
        rows = self._run("SELECT id, session, message, turn, kind, path FROM steps ORDER BY rowid")
        return [
            Step(key, session, message, turn, Kind(kind), os.fsdecode(path))
            for key, session, message, turn, kind, path in rows
        ]

    def open_step(self, step: Step) -> None:
        self.close_step(step.id)
        row = [step.id, step.session, step.message, step.turn, step.kind.value, os.fsencode(step.path)]
        self._run("INSERT INTO steps VALUES (?, ?, ?, ?, ?, ?)", row)

    def close_step(self, step_id: str) -> None:
        self._run("DELETE FROM steps WHERE id = ?", [step_id])

    def note_message(self, message: str, *, has_commands: bool = False, gap: Gap | None = None) -> None:
        self._run("INSERT OR IGNORE INTO messages VALUES (?, ?, 0, '', '')", [message, time.time()])
        if has_commands:
            self._run("UPDATE messages SET has_commands = 1 WHERE id = ? AND NOT has_commands", [message])
        if gap:
            self._run("UPDATE messages SET gap = ?, cause = ? WHERE id = ?", [gap.reason, gap.cause, message])

    def messages(self, ids: Sequence[str]) -> dict[str, tuple[bool, Gap | None]]:
        """For those with a record: whether commands ran, and why any were not recorded."""
        query = f"SELECT id, has_commands, gap, cause FROM messages WHERE id IN {_LISTED}"
        return {
            key: (bool(has_commands), Gap(gap, cause) if gap else None)
            for key, has_commands, gap, cause in self._run(query, [json.dumps(ids)])
        }

    def add_change(self, change: Change, step: Step) -> None:
        self._run(
            f"INSERT INTO changes ({_CHANGE}, step, session, message, turn)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [*_columns(change), step.id, step.session, step.message, step.turn],
        )

    def doubt_step(self, step: Step) -> None:
        query = "UPDATE changes SET doubt = ? WHERE message = ? AND step = ?"
        self._run(query, [Hold.UNWATCHED.value, step.message, step.id])

    def recent_changes(self, count: int) -> list[Change]:
        return self._changes("id > ?", self.newest_change() - count)

    def changes_of(self, subject: Subject) -> list[Change]:
        return self._changes(
            f"message IN {_LISTED} OR restore = ?", json.dumps(subject.messages), subject.restore
        )

    def changes_of_step(self, step: Step) -> list[Change]:
        return self._changes("message = ? AND step = ?", step.message, step.id)

    def changes_from_turn(self, session: str, messages: Sequence[str], turn: int) -> list[Change]:
        condition = f"(session = ? AND turn >= ?) OR message IN {_LISTED}"
        return self._changes(condition, session, turn, json.dumps(messages))

    def other_writers(self, session: str, turn: int) -> list[str]:
        query = (
            "SELECT DISTINCT session FROM changes WHERE session != ?1 AND restore IS NULL AND doubt IS NULL"
            " AND id > (SELECT min(id) FROM changes WHERE session = ?1 AND turn = ?2 AND doubt IS NULL)"
        )
        return [other for (other,) in self._run(query, [session, turn])]

    def newest_change(self) -> int:
        return int(self._run("SELECT coalesce(max(id), 0) FROM changes").fetchone()[0])

    def counts(self, old: str, new: str) -> tuple[int, int] | None:
        query = "SELECT added, removed FROM counts WHERE old = ? AND new = ?"
        return next(iter(self._run(query, [old, new])), None)

    def set_counts(self, pair: tuple[str, str], counts: tuple[int, int]) -> None:
        self._run("REPLACE INTO counts VALUES (?, ?, ?, ?)", [*pair, *counts])

    def begin_restore(self, session: str, redoes: int, moves: Sequence[Change], undone: Iterable[int]) -> int:
        row = [session, session, time.time(), redoes]
        restore = self._run("INSERT INTO restores VALUES (NULL, ?, ?, ?, 'begun', ?)", row).lastrowid or 0
        self._run_many(
            f"INSERT INTO changes ({_CHANGE}, restore) VALUES (?, ?, ?, ?, ?, ?, ?)",
            ([*_columns(move), restore] for move in moves),
        )
        self._run_many("UPDATE changes SET undone_by = ? WHERE id = ?", ([restore, one] for one in undone))
        return restore

    def drop_moves(self, restore: int, paths: Iterable[str]) -> None:
        """They were not carried out, or have been taken back."""
        self._run("CREATE TEMP TABLE dropped (path BLOB PRIMARY KEY)")
        self._run_many("INSERT INTO dropped VALUES (?)", ([os.fsencode(path)] for path in paths))
        self._run("DELETE FROM changes WHERE restore = ? AND path IN dropped", [restore])
        self._run("UPDATE changes SET undone_by = NULL WHERE undone_by = ? AND path IN dropped", [restore])
        self._run("DROP TABLE dropped")

    def end_restore(self, restore: int) -> None:
        """After a redo, the changes that its undo took back are in force again."""
        [redone] = self._run("SELECT redoes FROM restores WHERE id = ?", [restore]).fetchone()
        self._run("UPDATE restores SET state = 'done' WHERE id = ?", [restore])
        if redone:
            left = (
                "SELECT 1 FROM changes WHERE restore = ? AND undone_by IS NULL AND old_blob || new_blob != ''"
            )
            state = "partly redone" if self._run(left, [redone]).fetchone() else "redone"
            self._run("UPDATE restores SET state = ?, goes_on_in = session WHERE id = ?", [state, redone])
            self._run(
                "UPDATE changes SET undone_by = NULL"
                " WHERE undone_by = ? AND path IN (SELECT path FROM changes WHERE restore = ?)",
                [redone, restore],
            )

    def forget_restore(self, restore: int) -> None:
        self._run("DELETE FROM restores WHERE id = ?", [restore])

    def go_on_in(self, restore: int, session: str) -> None:
        self._run("UPDATE restores SET goes_on_in = ? WHERE id = ?", [session, restore])

    def unfinished_restores(self) -> list[PastRestore]:
        return self._restores("state = 'begun'")

    def last_undo(self, session: str) -> PastRestore | None:
        """It can be redone in the session that it has left too. What a redo has left comes last."""
        for state in ("done", "partly redone"):
            if found := self._restores(
                "state = ? AND NOT redoes AND ? IN (goes_on_in, session)", state, session
            ):
                return found[0]
        return None

    def oldest_time(self) -> float | None:
        query = "SELECT min(time) FROM (SELECT time FROM messages UNION ALL SELECT time FROM restores)"
        [oldest] = self._run(query).fetchone()
        return None if oldest is None else float(oldest)

    def forget_until(self, moment: float) -> None:
        """A message's changes go together, so no turn is ever half known."""
        self._run("DELETE FROM messages WHERE time <= ? AND id NOT IN (SELECT message FROM steps)", [moment])
        self._run("DELETE FROM restores WHERE time <= ? AND state != 'begun'", [moment])
        self._run(
            "DELETE FROM changes WHERE CASE"
            " WHEN restore IS NULL THEN message NOT IN (SELECT id FROM messages)"
            " ELSE restore NOT IN (SELECT id FROM restores) END"
        )
        self._run("DELETE FROM counts")

    def blobs_in_use(self) -> list[str]:
        rows = self._run(
            "SELECT blob FROM files UNION SELECT old_blob FROM changes UNION SELECT new_blob FROM changes"
        )
        return [blob for (blob,) in rows if Version(blob=blob).has_content]

    def _paths(self, condition: str) -> list[str]:
        return [os.fsdecode(path) for (path,) in self._run(f"SELECT path FROM files WHERE {condition}")]

    def _changes(self, condition: str, *values: object) -> list[Change]:
        """Oldest first."""
        query = (
            f"SELECT {_CHANGE}, id, turn, message, undone_by, step FROM changes WHERE {condition} ORDER BY id"
        )
        return [_change(*row) for row in self._run(query, values)]

    def _restores(self, condition: str, *values: object) -> list[PastRestore]:
        """Newest first."""
        files = "SELECT count(*) FROM changes WHERE restore = restores.id AND old_blob || new_blob != ''"
        query = f"SELECT id, session, ({files}), time FROM restores WHERE {condition} ORDER BY id DESC"
        return [PastRestore(*row) for row in self._run(query, values)]


def _columns(change: Change) -> list[object]:
    return [os.fsencode(change.path), *change.old, *change.new, change.doubt and change.doubt.value]


def _change(path: bytes, *columns: Any) -> Change:
    old_mode, old_blob, new_mode, new_blob, doubt, key, turn, message, undone_by, step = columns
    versions = (Version(old_mode, old_blob), Version(new_mode, new_blob))
    hold = Hold(doubt) if doubt else None
    return Change(
        os.fsdecode(path), *versions, hold, key, turn or 0, message or "", undone_by is not None, step or ""
    )
