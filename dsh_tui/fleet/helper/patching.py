"""Applying a patch to the files under a directory, and taking it back."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path
from typing import Iterator

from dsh_tui.fleet.helper.base import LARGEST_PATCHED, Failure, Json, check_directory
from dsh_tui.fleet.helper.hunks import Conflict, Patched, apply_hunks
from dsh_tui.fleet.helper.journal import File, Journal, digest_of
from dsh_tui.fleet.helper.patch_format import Section, parse

_MOST_DELETED_SHOWN = 500
_LONGEST_SHOWN = 2000


class _Plan:
    def __init__(self, journal: Journal, workdir: str, expected: dict[str, str]) -> None:
        self._journal = journal
        self._root = os.path.realpath(workdir)
        self._expected = expected
        self.before: dict[str, File | None] = {}
        self.after: dict[str, File | None] = {}
        self.files: list[Json] = []
        self.notes: list[str] = []
        self._room = _MOST_DELETED_SHOWN

    def add(self, section: Section) -> None:
        path = self._resolve(section.path, is_followed=section.action == "update" and not section.move_to)
        old = self.after[path]
        if section.action == "add":
            patched = apply_hunks(b"", section.hunks)
            self._create(path, File(patched.data))
        elif old is None:
            raise Conflict("it does not exist.")
        elif section.action == "delete":
            lines = [] if b"\0" in old.data else old.data.decode(errors="replace").splitlines()
            self.after[path] = None
            patched = Patched(b"", ["@@ -1 +0 @@", *(f"-{line}" for line in lines)], [])
        else:
            patched = apply_hunks(old.data, section.hunks)
            self.after[path] = None
            target = self._resolve(section.move_to, is_followed=False) if section.move_to else path
            self._create(target, old._replace(data=patched.data))
        signs = [line[0] for line in patched.diff]
        self.notes += [f"{section.path}: {note}" for note in patched.notes]
        self.files.append(
            {
                "action": section.action,
                "path": os.path.relpath(path, self._root),
                "move_to": section.move_to,
                "added": signs.count("+"),
                "removed": signs.count("-"),
                "diff": "\n".join(self._shown(patched.diff, section.action)),
            }
        )

    def _shown(self, diff: list[str], action: str) -> Iterator[str]:
        """All that the patch adds. Of a deleted file, or a very long line, only the start."""
        if action != "delete":
            return (line if line[0] == "+" else line[:_LONGEST_SHOWN] for line in diff)
        shown = diff[: self._room]
        self._room = max(1, self._room - len(diff))
        return (line[:_LONGEST_SHOWN] for line in shown)

    def _resolve(self, name: str, *, is_followed: bool) -> str:
        path = os.path.realpath(named := os.path.join(self._root, name))
        if Path(self._root) not in Path(path).parents:
            raise Conflict(f"{name} is outside the workdir.")
        if os.path.islink(named) and not is_followed:
            raise Conflict(f"{name} is a link, which a patch can update but not add, move or delete.")
        if path not in self.before:
            self.before[path] = self.after[path] = file = self._journal.file(path)
            if file and self._expected.get(path, digest_of(file)) != digest_of(file):
                raise Conflict("it has changed since it was read. Read it again.")
            if file and not os.access(path, os.W_OK) and os.path.exists(path):
                raise Conflict("it is read-only.")
        return path

    def _create(self, path: str, file: File) -> None:
        if self.after[path] is not None:
            raise Conflict(f"{os.path.relpath(path, self._root)} exists already.")
        if len(file.data) > LARGEST_PATCHED:
            raise Conflict(f"it would be over {LARGEST_PATCHED >> 20} MiB.")
        for parent in map(str, Path(path).parents):
            if self.after.get(parent) or os.path.isfile(parent):
                raise Conflict(f"{parent} is a file, not a directory.")
        # A file that is deleted and added again is still that file.
        was = self.before[path]
        self.after[path] = was._replace(data=file.data) if was and file.mode is None else file


def patch(
    workdir: str, patch: str, patch_id: str, dry_run: bool, strict: bool, expected: dict[str, str]
) -> Json:
    """`expected` has the digests of files as they were read, by their real paths."""
    check_directory(workdir)
    sections = parse(patch)
    digest = hashlib.sha256(repr((workdir, patch)).encode()).hexdigest()
    with Journal.locked() as journal:
        if (record := journal.record(patch_id)) and record["is_in_force"]:
            if record.get("digest") != digest:
                raise Failure(f"The patch_id {patch_id} belongs to another patch. Pick a new one.")
            if not dry_run:
                journal.repair()
            return {
                "state": "dry_run" if journal.needs_repair else "already_applied",
                "id": patch_id,
                "files": record["summary"],
            }
        plan = _Plan(journal, workdir, expected)
        conflicts = []
        for section in sections:
            try:
                plan.add(section)
            except Failure as error:
                conflicts.append(f"{section.path}: {error}")
        if conflicts := conflicts + [f"{note}, which strict forbids." for note in plan.notes if strict]:
            return {"state": "conflict", "id": patch_id, "notes": conflicts}
        if not dry_run:
            wanted = {path: file for path, file in plan.after.items() if file != plan.before[path]}
            summary = [{**one, "diff": ""} for one in plan.files]
            journal.commit(patch_id, wanted, {"workdir": workdir, "digest": digest, "summary": summary})
        digests = {path: digest_of(file) for path, file in (plan.before if dry_run else plan.after).items()}
    state = "dry_run" if dry_run else "applied"
    return {"state": state, "id": patch_id, "files": plan.files, "notes": plan.notes, "digests": digests}


def _has_changed(file: File | None, was: Json, record: Json) -> bool:
    """One that is as before the patch again has nothing to lose."""
    after = (was["after"], record["modes_after"].get(was["path"]))
    before = (was["before"], was.get("mode"))
    return (digest_of(file), file.mode if file else None) not in (after, before)


def rollback(patch_id: str, force: bool, saved_as: str, dry_run: bool) -> Json:
    """It has a record of its own like any change, which is how a forced one saves what it replaces."""
    with Journal.locked() as journal:
        if (record := journal.record(patch_id)) is None:
            raise Failure(f"There is no patch {patch_id} on this host. Backups are kept for 14 days.")
        answer = {"id": patch_id, "workdir": record["workdir"]}
        if not record["is_in_force"]:
            if not dry_run:
                journal.repair()
            return {**answer, "state": "dry_run" if journal.needs_repair else "already_rolled_back"}
        originals = journal.originals(record)
        present = {path: journal.file(path) for path in originals}
        changed = [one["path"] for one in record["files"] if _has_changed(present[one["path"]], one, record)]
        notes = [f"{path} has changed since the patch." for path in changed]
        if changed and not force:
            return {**answer, "state": "conflict", "notes": notes}
        files = []
        for path, file in originals.items():
            action = "update" if present[path] else "add"
            files.append({"path": path, "action": "delete" if file is None else action})
        if not dry_run:
            wanted = {path: file for path, file in originals.items() if file or present[path]}
            journal.commit(saved_as, wanted, {"workdir": record["workdir"], "undoes": patch_id})
    return {
        **answer,
        "state": "dry_run" if dry_run else "rolled_back",
        "files": files,
        "notes": notes,
        "saved_as": saved_as if changed else "",
        "digests": {path: digest_of(file) for path, file in originals.items()},
    }
