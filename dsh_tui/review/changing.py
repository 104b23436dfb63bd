"""Staging, unstaging and reverting a file or one of its hunks. Each raises Explained or GitError."""

import re
import stat
from collections.abc import Sequence

from msgspec.structs import replace

from dsh_tui.checkpoints.disk import Reader
from dsh_tui.checkpoints.requests import Restored
from dsh_tui.checkpoints.restoring import Content, Restorer
from dsh_tui.config.files import Explained
from dsh_tui.git.blocking import joined_by_nul, split_at_nul
from dsh_tui.git.merging import merge_texts
from dsh_tui.git.repository import FILTER_SECTIONS, Repository
from dsh_tui.git.trust import Trust
from dsh_tui.review.bulk import folder_of
from dsh_tui.review.file_diff import FileDiff, are_near
from dsh_tui.review.git_listing import stamp_of, untracked
from dsh_tui.review.raw import DIFF_OPTIONS
from dsh_tui.review.reading import Sides, Unshown, as_bytes
from dsh_tui.review.requests import Entry, Hunk, Revert, Staged, Status

_EXECUTABLE = 0o111
_MARKER = re.compile(rb"^(?:<{7}|>{7}) ", re.MULTILINE)


class Changer:
    """It acts only on a file that is as the person has seen it."""

    def __init__(self, repository: Repository, sides: Sides, trust: Trust, restorer: Restorer) -> None:
        self._repository = repository
        self._sides = sides
        self._trust = trust
        self._restorer = restorer

    def stage(self, entry: Entry, hunk: Hunk | None) -> None:
        self._check_unchanged(entry)
        if hunk is None:
            self._stage_whole(entry)
            return
        if (rest := self._sides.unstaged(entry.path)) is None:
            raise Explained("review.only_whole")
        self._check_unfiltered(entry)
        diff = FileDiff(self._sides.patch(rest))
        self._set_in_index(rest, diff.text(lambda run: are_near(run.new, hunk.new)))

    def _stage_whole(self, entry: Entry) -> None:
        """Not with `git add`, which would also take whatever else lies under the same name."""
        is_conflict = entry.status is Status.CONFLICT
        if is_conflict and _MARKER.search(Reader(self._repository.directory).read(entry.path)[1]):
            raise Explained("review.has_markers")
        if entry.files:
            present = [path for path in untracked(self._repository) if folder_of(path) == entry.path]
        else:
            present = [entry.path] if entry.new_mode or entry.status is Status.FOLDER else []
        given = joined_by_nul(path.removesuffix("/") for path in present)
        self._with_filters("update-index", "--add", "--replace", "-z", "--stdin", given=given)
        if gone := [path for path in entry.paths if path not in present and not entry.files]:
            self._repository.run("update-index", "--force-remove", "--", *gone)

    def unstage(self, entry: Entry, hunk: Hunk | None) -> None:
        """A hunk's old side must be the last commit."""
        if hunk is None or not entry.old_blob or (rest := self._sides.unstaged(entry.path)) is None:
            self._repository.run("reset", "--quiet", "--", *entry.paths)
            return
        diff = FileDiff(self._sides.patch(replace(entry, stamp="", new_blob=rest.old_blob)))
        self._set_in_index(rest, diff.text(lambda run: not are_near(run.old, hunk.old)))

    def revert(self, request: Revert) -> Restored:
        entry = request.file

        def make(present: Sequence[Content]) -> Sequence[Content]:
            self._check_unchanged(entry)
            if request.unstages and entry.staged is not Staged.NO and self._loses_staged(entry, request.hunk):
                raise Explained("review.only_in_index")
            if entry.stamp and not entry.new_mode and present[-1][0]:
                # Git has stopped tracking it, so what it holds now has not been shown.
                raise Explained("review.in_the_way", path=entry.path)
            if request.hunk:
                return [self._without_hunk(request, request.hunk, present[0])]
            if not entry.old_path:
                return [self._reverted(entry, present[0])]
            if present[0][0]:
                raise Explained("review.in_the_way", path=entry.old_path)
            return [self._reverted(entry, present[1]), (0, b"")]

        restored = self._restorer.rewrite(
            request.session, [entry.path] if request.hunk else entry.paths, make
        )
        if request.unstages and restored.done and entry.staged is not Staged.NO:
            # Or the next commit would have it after all.
            self.unstage(entry, request.hunk)
        return restored

    def _loses_staged(self, entry: Entry, hunk: Hunk | None) -> bool:
        """Whether the index has new lines that the file on disk has not. No checkpoint has those."""
        if (rest := self._sides.unstaged(entry.path)) is None or rest.old_blob == entry.old_blob:
            return False
        if not self._repository.run("diff", *DIFF_OPTIONS, "--numstat", "--", entry.path):
            return False
        try:
            staged = FileDiff(self._sides.patch(replace(entry, stamp="", new_blob=rest.old_blob)))
            unstaged = FileDiff(self._sides.patch(rest))
        except Unshown:
            return True
        missing = {unstaged.old_numbers[at] for at, sign in enumerate(unstaged.signs) if sign == "-"}
        return any(
            staged.signs[at] == "+" and staged.new_numbers[at] in missing
            for run in staged.runs
            if hunk is None or are_near(staged.numbers_of(run).old, hunk.old)
            for at in range(*run)
        )

    def _without_hunk(self, request: Revert, hunk: Hunk, present: Content) -> Content:
        if not request.file.is_recorded:
            self._check_unfiltered(request.file)
        diff = FileDiff(self._sides.patch(request.file, ignores_space=request.ignores_space))
        new = as_bytes(diff.text(lambda _: True))
        wanted = as_bytes(diff.text(lambda run: not are_near(run.new, hunk.new)))
        mode, data = present
        if data == _with_crlf(new):
            # Git shows the lines as it stores them.
            return mode, wanted if data == new else _with_crlf(wanted)
        return mode, self._merged(new, data, wanted)

    def _reverted(self, entry: Entry, present: Content) -> Content:
        mode, data = present
        old = self._as_checked_out(entry, entry.old_blob)
        new = data if entry.stamp else self._as_checked_out(entry, entry.new_blob)
        if new != data or (not entry.stamp and bool(mode) != bool(entry.new_mode)):
            if not all(map(stat.S_ISREG, (mode, entry.old_mode, entry.new_mode))):
                raise Explained("review.changed_since")
            old = self._merged(new, data, old)
        if entry.is_recorded or not (stat.S_ISREG(mode) and stat.S_ISREG(entry.old_mode)):
            return entry.old_mode, old
        # Git knows only whether a file is executable.
        if entry.old_mode == entry.new_mode:
            return mode, old
        return (mode | (mode & 0o444) >> 2 if entry.old_mode & _EXECUTABLE else mode & ~_EXECUTABLE), old

    def _as_checked_out(self, entry: Entry, blob: str) -> bytes:
        if not blob or entry.is_recorded or stat.S_ISLNK(entry.old_mode):
            return self._sides.old(replace(entry, old_blob=blob))
        prefix = self._repository.ask("rev-parse", "--show-prefix")
        return self._with_filters("cat-file", "--filters", f"--path={prefix}{entry.paths[0]}", blob)

    def _merged(self, base: bytes, ours: bytes, theirs: bytes) -> bytes:
        if (merged := merge_texts(self._repository.git, base, ours, theirs)) is None:
            raise Explained("review.changed_since")
        return merged

    def _set_in_index(self, entry: Entry, text: str) -> None:
        repository = self._repository
        blob = (
            repository.run("hash-object", "-w", "--no-filters", "--stdin", given=as_bytes(text))
            .decode()
            .strip()
        )
        path = repository.ask("rev-parse", "--show-prefix") + entry.path
        repository.run(
            "update-index", "-z", "--index-info", given=as_bytes(f"{entry.old_mode:o} {blob}\t{path}\0")
        )

    def _with_filters(self, *arguments: str, given: bytes = b"") -> bytes:
        """Without its filter, a file that is meant to be encrypted would be staged in the clear."""
        if names := [name for name in self._trust.changed() if name.startswith(FILTER_SECTIONS)]:
            raise Explained("review.new_filter", names=", ".join(names))
        return self._repository.run(*arguments, given=given, with_filters=True)

    def _check_unfiltered(self, entry: Entry) -> None:
        """The lines that git stores for a filtered file are not those on disk."""
        *_, name = split_at_nul(self._repository.run("check-attr", "-z", "filter", "--", entry.path))
        if name not in ("unspecified", "unset"):
            raise Explained("review.filtered")

    def _check_unchanged(self, entry: Entry) -> None:
        if entry.stamp and entry.stamp != stamp_of(Reader(self._repository.directory).status(entry.path)):
            raise Explained("review.stale")


def _with_crlf(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")
