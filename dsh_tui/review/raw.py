"""Reading what `git diff --raw --numstat -z` prints. No file's content can confuse that."""

from dsh_tui.git.blocking import split_at_nul
from dsh_tui.review.requests import Entry, Status

# Each overrules a setting that would run a program, or change the result.
DIFF_OPTIONS = (
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--diff-algorithm=myers",
    "--indent-heuristic",
    "-O/dev/null",
)
LIST_OPTIONS = (*DIFF_OPTIONS, "--raw", "--numstat", "--no-abbrev", "--find-renames", "-z")
_STATUSES = {"A": Status.ADDED, "D": Status.DELETED, "R": Status.RENAMED}


def entries_in(output: bytes) -> list[Entry]:
    """Without conflicts, and without files of which only the time has changed."""
    fields = iter(split_at_nul(output))
    changes = []
    counts = {}
    for field in fields:
        if field.startswith(":"):
            *sides, letter = field[1:].split()
            old_path = next(fields) if letter[0] == "R" else ""
            changes.append((next(fields), old_path, letter[0], sides))
        else:
            added, removed, path = field.split("\t", 2)
            if not path:
                next(fields)
                path = next(fields)
            counts[path] = (added, removed)
    entries = []
    for path, old_path, letter, (old_mode, new_mode, old_blob, new_blob) in changes:
        added, removed = counts.get(path, ("0", "0"))
        if letter == "U" or (letter == "M" and old_mode == new_mode and added == removed == "0"):
            continue
        entries.append(
            Entry(
                path,
                _STATUSES.get(letter, Status.MODIFIED),
                old_path,
                added=0 if added == "-" else int(added),
                removed=0 if removed == "-" else int(removed),
                old_mode=int(old_mode, 8),
                new_mode=int(new_mode, 8),
                old_blob=old_blob if old_blob.strip("0") else "",
                new_blob=new_blob if new_blob.strip("0") else "",
                is_binary=added == "-",
            )
        )
    return entries
