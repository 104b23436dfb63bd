"""The lines of a changed file."""

import stat
from collections.abc import Iterator, Sequence
from typing import IO

from dsh_tui.checkpoints.disk import Reader
from dsh_tui.checkpoints.limits import NotCovered
from dsh_tui.checkpoints.store import Store
from dsh_tui.git.repository import Repository
from dsh_tui.git.run import GitError
from dsh_tui.review.file_diff import FileDiff
from dsh_tui.review.raw import DIFF_OPTIONS
from dsh_tui.review.requests import LARGEST_SHOWN, Entry, FileText, Staged, Status

_WHOLE_FILE = f"--unified={LARGEST_SHOWN}"
_NO_NEWLINE = b"\n\\\n"


class Unshown(Exception):
    """The argument is a FileText's trouble."""


def as_text(data: bytes) -> str:
    """`as_bytes` gives the same bytes back, whatever they are."""
    return data.decode(errors="surrogateescape")


def as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def is_binary(data: bytes) -> bool:
    """By git's own rule."""
    return b"\0" in data[:8000]


class Sides:
    """It reads each side of an entry from where that is: the repository, the checkpoints or the disk."""

    def __init__(self, repository: Repository, store: Store) -> None:
        self._repository = repository
        self._recorded = Repository(str(store.objects.folder), store.git, store.objects.environment)
        self._root = store.root

    def text(self, entry: Entry, *, ignores_space: bool = False) -> FileText:
        try:
            patch = self.patch(entry, ignores_space=ignores_space)
            if entry.staged is not Staged.PARTLY or not (rest := self.unstaged(entry.path)):
                return FileText(patch)
            unstaged = FileDiff(self.patch(rest))
            return FileText(patch, unstaged=tuple(unstaged.numbers_of(run).new for run in unstaged.runs))
        except Unshown as error:
            return FileText(trouble=str(error))
        except (GitError, NotCovered):
            return FileText(trouble="unreadable")

    def unstaged(self, path: str) -> Entry | None:
        """From the index to the file on disk. None for a file that is not in the index, or has a conflict."""
        match self._repository.run("ls-files", "-z", "--stage", "--", path).split(None, 3):
            case [digits, blob, b"0", _]:
                mode = int(digits, 8)
                return Entry(
                    path, Status.MODIFIED, old_mode=mode, new_mode=mode, old_blob=blob.decode(), stamp="now"
                )
        return None

    def patch(self, entry: Entry, *, ignores_space: bool = False) -> str:
        """Raises Unshown."""
        if entry.status is Status.UNCHANGED:
            return as_text(_signed(b" ", self.on_disk(entry.path)))
        if not (entry.old_blob and stat.S_ISREG(entry.old_mode) and stat.S_ISREG(entry.new_mode)):
            return as_text(_signed(b"-", self.old(entry)) + _signed(b"+", self.new(entry)))
        options = (*DIFF_OPTIONS, "--text", _WHOLE_FILE, *(["--ignore-all-space"] if ignores_space else []))
        new = ("--", entry.path) if entry.stamp else (entry.new_blob,)
        with self._source(entry).start("diff", *options, entry.old_blob, *new) as output:
            printed = _within_limit(output, 2 * LARGEST_SHOWN)
        # It has one hunk at most, and no line of the header starts like one.
        hunk = printed.partition(b"\n@@")[2].partition(b"\n")[2]
        if is_binary(hunk):
            raise Unshown("binary")
        return as_text(hunk or _signed(b" ", self.new(entry)))

    def old(self, entry: Entry) -> bytes:
        return self._blob(entry, entry.old_blob)

    def new(self, entry: Entry) -> bytes:
        return (
            self.on_disk(entry.path) if entry.stamp and entry.new_mode else self._blob(entry, entry.new_blob)
        )

    def on_disk(self, path: str) -> bytes:
        version, data = Reader(self._root).read(path)
        if not version.blob:
            raise Unshown("gone")
        if not version.is_kept or len(data) > LARGEST_SHOWN:
            raise Unshown("large")
        return data

    def having(self, entries: Sequence[Entry], text: str) -> Iterator[str]:
        """The paths of those that have the text somewhere, be it in a line that is not shown."""
        wanted = text.casefold()
        entries = [entry for entry in entries if entry.has_lines]
        reader = Reader(self._root)
        for entry in entries:
            self._repository.git.check()
            is_on_disk = entry.stamp or entry.status is Status.UNCHANGED
            if is_on_disk and wanted in as_text(reader.read(entry.path)[1]).casefold():
                yield entry.path
        blobs = [(entry, blob) for entry in entries for blob in (entry.old_blob, entry.new_blob) if blob]
        if not blobs:
            return
        asked = "".join(f"{blob}\n" for _, blob in blobs).encode()
        with self._source(blobs[0][0]).start("cat-file", "--batch", given=asked) as output:
            for entry, _ in blobs:
                size = output.readline().split()[2:]
                if size and wanted in as_text(output.read(int(size[0]) + 1)).casefold():
                    yield entry.path

    def _blob(self, entry: Entry, blob: str) -> bytes:
        if not blob:
            return b""
        with self._source(entry).start("cat-file", "blob", blob) as output:
            return _within_limit(output, LARGEST_SHOWN)

    def _source(self, entry: Entry) -> Repository:
        return self._recorded if entry.is_recorded else self._repository


def _within_limit(output: IO[bytes], limit: int) -> bytes:
    if len(data := output.read(limit + 1)) > limit:
        raise Unshown("large")
    return data


def _signed(sign: bytes, data: bytes) -> bytes:
    if is_binary(data):
        raise Unshown("binary")
    if not data:
        return b""
    end = b"\n" if data.endswith(b"\n") else _NO_NEWLINE
    return sign + data.removesuffix(b"\n").replace(b"\n", b"\n" + sign) + end
