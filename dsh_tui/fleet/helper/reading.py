"""Reading, searching and listing files."""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
import signal
from collections import deque
from fnmatch import fnmatchcase
from typing import BinaryIO, Iterator

from dsh_tui.fleet.helper.base import LARGEST_PATCHED, Failure, Json, check_directory, open_regular

VENDORED = {"node_modules", "__pycache__", "site-packages", "venv", "vendor", "third_party", "wandb"}
_LONGEST_LINE = 2 << 20
_LONGEST_MATCH = 500
_SNIFFED = 8192
_MOST_FOUND = 200_000
_LARGEST_COUNTED = 256 << 20


class _OutOfTime(Exception):
    pass


def _is_binary(file: BinaryIO) -> bool:
    start = file.read(_SNIFFED)
    file.seek(3 if start.startswith(b"\xef\xbb\xbf") else 0)
    return b"\0" in start


def _lines(file: BinaryIO) -> Iterator[bytes]:
    """Without their ends, and of an endless one only the start."""
    while line := file.readline(_LONGEST_LINE):
        rest = line
        while rest and not rest.endswith(b"\n"):
            rest = file.readline(_LONGEST_LINE)
        yield line.rstrip(b"\r\n")


def _count_lines(file: BinaryIO) -> int:
    start = file.tell()
    count = 0
    last = b"\n"
    while data := file.read(1 << 20):
        count += data.count(b"\n")
        last = data[-1:]
    file.seek(start)
    return count if last == b"\n" else count + 1


def _skip_towards(file: BinaryIO, wanted: int) -> int:
    """Far quicker than line by line. Returns the number of the line that it has come to."""
    number = 1
    while True:
        start = file.tell()
        data = file.read(1 << 20)
        whole = data.count(b"\n")
        if not whole or number + whole >= wanted:
            file.seek(start)
            return number
        number += whole
        file.seek(start + data.rindex(b"\n") + 1)


def _start_of_end(file: BinaryIO, total: int, last_lines: int, max_bytes: int) -> int:
    """The first of the last lines, of as many as fit."""
    start = file.tell()
    size = file.seek(0, os.SEEK_END)
    file.seek(max(start, size - max_bytes))
    lengths = [len(line) for line in _lines(file)]
    file.seek(start)
    count = 0
    for length in reversed(lengths[1:] if size - max_bytes > start else lengths):
        max_bytes -= length + len(str(total)) + 2
        if max_bytes < 0 or count == last_lines:
            break
        count += 1
    return max(1, total - max(1, count) + 1)


def read(path: str, start_line: int, end_line: int | None, max_bytes: int, last_lines: int) -> Json:
    lines: list[str] = []
    room = max_bytes
    number = 0
    following = None
    is_cut = False
    with open_regular(path) as file:
        size = os.fstat(file.fileno()).st_size
        # First, so that a change while we read counts as a change since.
        digest = hashlib.sha256(file.read(LARGEST_PATCHED)).hexdigest() if size <= LARGEST_PATCHED else ""
        file.seek(0)
        if _is_binary(file):
            raise Failure(f"{path} is binary, or UTF-16.")
        total = _count_lines(file) if last_lines or size <= _LARGEST_COUNTED else None
        if last_lines and total:
            start_line = _start_of_end(file, total, last_lines, max_bytes)
        reached = _skip_towards(file, start_line)
        for number, line in enumerate(_lines(file), reached):
            if number < start_line:
                continue
            if (end_line and number > end_line) or (lines and len(line) >= room):
                following = number
                break
            is_cut = len(line) > room
            lines.append(line[:room].decode(errors="ignore" if is_cut else "replace"))
            room -= len(line) + len(str(number)) + 2
    if start_line > max(1, number):
        raise Failure(f"{path} has only {number} lines.")
    return {
        "real": os.path.realpath(path),
        "digest": digest,
        "lines": lines,
        "following": following,
        "is_cut": is_cut,
        "first": start_line,
        "total": total,
    }


def _matches(glob: str, relative: str) -> bool:
    """One without a slash is for the name alone."""
    if "/" not in glob:
        return fnmatchcase(os.path.basename(relative), glob or "*")
    return fnmatchcase(relative, glob) or fnmatchcase(relative, glob.replace("**/", ""))


def _is_skipped(name: str) -> bool:
    return name.startswith(".") or name in VENDORED


def _files_under(path: str, glob: str) -> Iterator[str]:
    # A walk would take a folder that cannot be read for an empty one.
    os.scandir(path).close()
    for folder, folders, names in os.walk(path):
        folders[:] = sorted(name for name in folders if not _is_skipped(name))
        for file in (os.path.join(folder, name) for name in sorted(names) if not name.startswith(".")):
            if _matches(glob, os.path.relpath(file, path)) and not os.path.islink(file):
                yield file


def _search(file: BinaryIO, wanted: re.Pattern[str], context: int) -> Iterator[tuple[int, str, bool]]:
    before: deque[tuple[int, str, bool]] = deque(maxlen=context)
    owed = 0
    for number, data in enumerate(_lines(file), 1):
        line = data.decode(errors="replace")
        if found := wanted.search(line):
            yield from before
            before.clear()
            start = max(0, found.start() - _LONGEST_MATCH // 2) if found.end() > _LONGEST_MATCH else 0
            owed = context
            yield number, ("…" if start else "") + line[start : start + _LONGEST_MATCH], True
        elif owed:
            owed -= 1
            yield number, line[:_LONGEST_MATCH], False
        else:
            before.append((number, line[:_LONGEST_MATCH], False))


def grep(
    path: str,
    pattern: str,
    fixed_string: bool,
    ignore_case: bool,
    glob: str,
    context_lines: int,
    max_matches: int,
    seconds: float,
) -> Json:
    def ring(*_: object) -> None:
        raise _OutOfTime

    found: dict[str, list[tuple[int, str, bool]]] = {}
    result: Json = {"files": found, "matches": 0, "cut_by": ""}
    room = _MOST_FOUND
    is_folder = os.path.isdir(path)
    signal.signal(signal.SIGALRM, ring)
    try:
        signal.setitimer(signal.ITIMER_REAL, seconds)
        wanted = re.compile(
            re.escape(pattern) if fixed_string else pattern, re.IGNORECASE if ignore_case else 0
        )
        # In a folder, a file that cannot be searched is passed over.
        passed_over = (OSError, Failure) if is_folder else ()
        for name in _files_under(path, glob) if is_folder else [path]:
            with contextlib.suppress(*passed_over), open_regular(name) as file:
                if _is_binary(file):
                    raise Failure(f"{name} is binary, or UTF-16.")
                for line in _search(file, wanted, context_lines):
                    if room < 0 or (line[2] and result["matches"] == max_matches):
                        return {**result, "cut_by": "size" if room < 0 else "max_matches"}
                    found.setdefault(name, []).append(line)
                    result["matches"] += line[2]
                    room -= len(line[1]) + 8
    except _OutOfTime:
        return {**result, "cut_by": "time"}
    except (re.error, RecursionError, OverflowError) as error:
        raise Failure(f"The pattern is not a valid regular expression: {error}") from error
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    return result


def _entry(entry: os.DirEntry[str], relative: str) -> tuple[str, int]:
    if entry.is_symlink():
        return f"{relative} -> {os.readlink(entry.path)}", -1
    return (f"{relative}/", -1) if entry.is_dir() else (relative, entry.stat().st_size)


def ls(path: str, depth: int, glob: str, max_entries: int) -> Json:
    """Level by level, so that one large directory does not hide those beside it."""
    check_directory(path)
    found: list[tuple[str, int]] = []
    waiting = deque([("", 1)])
    while waiting and len(found) <= max_entries:
        folder, level = waiting.popleft()
        try:
            with os.scandir(os.path.join(path, folder)) as listing:
                entries = sorted(listing, key=lambda one: one.name)
        except OSError as error:
            if not folder:
                raise
            found.append((f"{folder}/ [{error.strerror}]", -1))
            continue
        for entry in entries:
            relative = os.path.join(folder, entry.name)
            with contextlib.suppress(FileNotFoundError):
                if len(found) <= max_entries and _matches(glob, relative):
                    found.append(_entry(entry, relative))
            if level < depth and entry.is_dir(follow_symlinks=False) and not _is_skipped(entry.name):
                waiting.append((relative, level + 1))
    return {"entries": sorted(found[:max_entries]), "is_cut": len(found) > max_entries}
