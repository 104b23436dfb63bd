"""Copying files and trees from one machine to the other."""

import asyncio
import contextlib
import errno
import hashlib
import os
import posixpath
import stat
import time
import uuid
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from dsh_tui.config.files import Problem
from dsh_tui.remote.errors import FileError
from dsh_tui.remote.files import DEEPEST, MOST_ENTRIES, Files, Item, each, existing, failure, make_folders
from dsh_tui.signals import Signal

_PART = ".dsh-part"
_BLOCKS_IN_A_PIECE = 4
_PIECES_AT_ONCE = 4
_FILES_AT_ONCE = 8
_LARGE = 4 << 20
"""Such a file fills the line alone, and is worth a search for what older attempts have left."""
_SPEED_SECONDS = 3


class Change(NamedTuple):
    source: str
    target: str
    item: Item
    present: Item | None

    @property
    def is_newer_there(self) -> bool:
        return self.present is not None and self.present.modified > self.item.modified


def mode_after(source: int, present: int) -> int:
    """The owner's bits follow the source. Others lose what they have lost there, and gain only the right
    to run what they can read, so that a copy never exposes a file that was made private."""
    runnable = source & 0o011 & (present & 0o044) >> 2
    return source & 0o700 | source & present & 0o077 | runnable


class Transfer:
    def __init__(
        self,
        source: Files,
        target: Files,
        pairs: Sequence[tuple[str, str]],
        is_wanted: Callable[[str, Item], bool] | None = None,
    ) -> None:
        """Each pair is a path, and the path of its copy. If not all `is_wanted`, no empty folder is made."""
        self._is_wanted = is_wanted
        self._source = source
        self._target = target
        self.pairs = pairs
        self._folders: list[Change] = []
        self.changes: list[Change] = []
        self.mode_changes: list[Change] = []
        """Of files whose content is the same."""
        self.extras: list[tuple[str, Item]] = []
        """What only the target has, in the folders that both have."""
        self._parts: dict[str, list[str]] = {}
        """What earlier attempts have left, by folder."""
        self._marks: deque[tuple[float, int]] = deque()
        self.progressed = Signal[[]]()
        self.total = self.done = self.moved = 0
        """Bytes. What an earlier attempt had copied is done, but not moved."""
        self.copied = self.skipped = 0
        self.failures: list[Problem] = []

    @property
    def count(self) -> int:
        return len(self.changes)

    @property
    def overwrites(self) -> list[Change]:
        """Those that are newer at the target come first."""
        return sorted((job for job in self.changes if job.present), key=lambda job: not job.is_newer_there)

    @property
    def speed(self) -> float:
        """Bytes a second, of late."""
        since, before = self._marks[0] if self._marks else (0.0, self.moved)
        return (self.moved - before) / max(0.1, time.monotonic() - since)

    async def plan(self) -> None:
        """Nothing is written yet."""
        for source, target in self.pairs:
            job = Change(
                source, target, await existing(self._source, source), await self._target.stat(target)
            )
            await self._add(job, 0)

    async def run(self) -> None:
        """A file that fails is noted, and the others go on."""
        self._marks.append((time.monotonic(), 0))
        await self.make_folders()
        files = [job for job in self.changes if job.item.is_file]
        for wanted, at_once in ((False, _FILES_AT_ONCE), (True, 1)):
            jobs = [job for job in files if (job.item.size > _LARGE) == wanted]
            await each(jobs, lambda job: self._noting(job, self._copy), at_once)
        # Last, so that nothing is written through one.
        for job in self.changes:
            if job.item.is_link:
                await self._noting(job, self._link)
        await self.set_modes(self.mode_changes)

    async def make_folders(self, *, only_private: bool = False) -> None:
        """The private ones come with the folders that hold them."""
        for parent in {posixpath.dirname(target) for _, target in self.pairs}:
            await make_folders(self._target, parent)
        made = [job for job in self._folders if job.present is None]
        if self._is_wanted:
            needed = _folders_above(self.changes)
            made = [job for job in made if job.target in needed]
        if only_private:
            private = [job for job in made if job.item.mode & 0o055 != 0o055]
            needed = _folders_above(private) | {job.target for job in private}
            made = [job for job in made if job.target in needed]
        for job in made:
            await self._noting(job, self._make_folder)

    async def set_modes(self, jobs: Sequence[Change]) -> None:
        """Of those that had another one at the target."""

        async def set_mode(job: Change) -> None:
            # A file system may have no modes.
            with contextlib.suppress(FileError):
                await self._target.stamp(job.target, _new_mode(job))

        await each([job for job in jobs if _new_mode(job) is not None], set_mode, _FILES_AT_ONCE)

    async def _add(self, job: Change, depth: int) -> None:
        item = job.item
        present = job.present
        if len(self.changes) + len(self._folders) > MOST_ENTRIES:
            raise FileError("files.too_many", path=self.pairs[0][0], limit=MOST_ENTRIES)
        if present and present.is_folder != item.is_folder:
            self.failures.append(
                failure(job.target, errno.EISDIR if present.is_folder else errno.ENOTDIR).problem
            )
        elif item.is_folder:
            await self._add_folder(job, depth)
        elif not (item.is_file or item.is_link):
            self.failures.append(Problem("files.special", {"path": job.source}))
        elif present and await self._is_same(job, present):
            if _new_mode(job) is None:
                self.skipped += 1
            else:
                self.mode_changes.append(job)
        else:
            self.changes.append(job)
            self.total += item.size if item.is_file else 0

    async def _is_same(self, job: Change, present: Item) -> bool:
        if job.item.is_link and present.is_link:
            return await self._source.read_link(job.source) == await self._target.read_link(job.target)
        return job.item.is_file and present.is_file and job.item[2:4] == present[2:4]

    async def _add_folder(self, job: Change, depth: int) -> None:
        try:
            if depth > DEEPEST:
                raise failure(job.source, errno.ELOOP)
            inside = await self._source.list(job.source)
            there = {one.name: one for one in await self._target.list(job.target)} if job.present else {}
        except FileError as error:
            self.failures.append(error.problem)
            return
        self._folders.append(job)
        self.progressed.emit()
        for one in {one.name: one for one in inside if not one.name.endswith(_PART)}.values():
            paths = posixpath.join(job.source, one.name), posixpath.join(job.target, one.name)
            present = there.pop(one.name, None)
            if self._is_wanted is None or self._is_wanted(paths[0], one):
                await self._add(Change(*paths, one, present), depth + 1)
        self.extras += [(posixpath.join(job.target, name), one) for name, one in there.items()]

    async def _noting(self, job: Change, work: Callable[[Change], Awaitable[None]]) -> None:
        try:
            await work(job)
        except FileError as error:
            self.failures.append(error.problem)
        self.progressed.emit()

    async def _make_folder(self, job: Change) -> None:
        try:
            await self._target.make_folder(job.target, job.item.mode & 0o777 | 0o700)
        except FileError:
            # Where case is ignored, its name may be that of a link.
            for other in [other for other in self.changes if other.target.startswith(f"{job.target}/")]:
                self.changes.remove(other)
            raise

    async def _link(self, job: Change) -> None:
        part = part_for(job.target)
        await self._target.make_link(part, await self._source.read_link(job.source))
        await self._target.replace(part, job.target)
        self.copied += 1

    async def _copy(self, job: Change) -> None:
        item = job.item
        target = self._target
        # Only the same version of the file is ever continued.
        part = part_for(job.target, f"{item.size}-{item.modified}")
        piece = min(self._source.block, target.block) * _BLOCKS_IN_A_PIECE
        if item.size > _LARGE:
            await self._remove_other_parts(part)
        if (begun := await target.stat(part)) and not (begun.is_file and begun.size <= item.size):
            await target.remove(part)
            begun = None
        # The pieces that were under way may have landed in any order.
        start = max(0, begun.size - piece * _PIECES_AT_ONCE) if begun else 0
        self.done += start
        flags = os.O_WRONLY | (0 if begun else os.O_CREAT | os.O_EXCL)
        present = job.present if job.present and job.present.is_file else None
        mode = 0o600 | (0 if present else item.mode & 0o777)
        async with self._source.open(job.source) as reading, target.open(part, flags, mode) as writing:

            async def carry(offset: int) -> None:
                size = min(piece, item.size - offset)
                if len(data := await reading.read(offset, size)) != size:
                    raise FileError("files.shrank", path=job.source)
                await writing.write(offset, data)
                self._advance(size)

            under_way: deque[asyncio.Task[None]] = deque()
            try:
                for offset in range(start, item.size, piece):
                    if len(under_way) == _PIECES_AT_ONCE:
                        await under_way[0]
                        under_way.popleft()
                    under_way.append(asyncio.create_task(carry(offset)))
                await asyncio.gather(*under_way)
            finally:
                for task in under_way:
                    task.cancel()
                await asyncio.gather(*under_way, return_exceptions=True)
        if present is None and not item.mode & stat.S_IWUSR:
            present = (made := await existing(target, part))._replace(mode=made.mode & item.mode, owner=None)
        elif present:
            present = present._replace(mode=mode_after(item.mode, present.mode))
        await _put_in_place(target, part, job.target, present, item.modified)
        self.copied += 1

    async def _remove_other_parts(self, part: str) -> None:
        folder, name = posixpath.split(part)
        with contextlib.suppress(FileError):
            if folder not in self._parts:
                self._parts[folder] = [
                    one.name for one in await self._target.list(folder) if one.name.endswith(_PART)
                ]
            for other in self._parts[folder]:
                if other != name and other.startswith(name[:18]):
                    await self._target.remove(posixpath.join(folder, other))

    def note_copied(self, _: str, size: int) -> None:
        """By another program."""
        self._marks = self._marks or deque([(time.monotonic(), 0)])
        self.copied += 1
        self._advance(size)

    async def check_arrivals(self) -> None:
        """After that program has failed. It names a file before it copies it."""
        missing: set[Change] = set()

        async def check(job: Change) -> None:
            with contextlib.suppress(FileError):
                if (now := await self._target.stat(job.target)) and await self._is_same(job, now):
                    return
            missing.add(job)

        await each(self.changes, check, _FILES_AT_ONCE)
        self.failures += [Problem("sync.not_copied", {"path": job.source}) for job in sorted(missing)]
        self.changes = [job for job in self.changes if job not in missing]
        self.copied = len(self.changes)

    def _advance(self, size: int) -> None:
        self.done = self.done + size
        self.moved = self.moved + size
        now = time.monotonic()
        self._marks.append((now, self.moved))
        while self._marks[1][0] < now - _SPEED_SECONDS:
            self._marks.popleft()
        self.progressed.emit()


def _folders_above(jobs: Sequence[Change]) -> set[str]:
    return {str(folder) for job in jobs for folder in PurePosixPath(job.target).parents}


def _new_mode(job: Change) -> int | None:
    """None if it stays."""
    if not (job.present and job.present.is_file and job.item.is_file):
        return None
    mode = mode_after(job.item.mode, job.present.mode)
    return None if mode == job.present.mode & 0o777 else mode


def part_for(path: str, version: str = "") -> str:
    """Where a file is written until it is whole. Its own name may leave no room for a suffix."""
    folder, name = posixpath.split(path)
    key = hashlib.sha256(os.fsencode(name)).hexdigest()[:16]
    return posixpath.join(folder, f".{key}.{version or uuid.uuid4().hex}{_PART}")


async def _put_in_place(
    files: Files, part: str, path: str, like: Item | None, modified: int | None = None
) -> None:
    """A file system without owners, modes or times still gets the content."""
    with contextlib.suppress(FileError):
        if like and like.owner:
            await files.hand_over(part, like.owner)
    with contextlib.suppress(FileError):
        await files.stamp(part, like.mode if like else None, modified)
    await files.replace(part, path)


async def write_file(files: Files, path: str, data: bytes, *, append: bool) -> None:
    """A link is written through, and a mode is kept."""
    if present := await files.stat(path, follow=True):
        if not present.is_file:
            raise FileError("files.special", path=path)
        path = await files.real(path)
    else:
        await make_folders(files, posixpath.dirname(path))
    extended = present if append else None
    part = path if extended else part_for(path)
    try:
        async with files.open(
            part,
            os.O_WRONLY | (os.O_APPEND if extended else os.O_CREAT | os.O_EXCL),
            0o600 if present else 0o666,
        ) as file:
            for at in range(0, len(data), files.block):
                await file.write((extended.size if extended else 0) + at, data[at : at + files.block])
        if not extended:
            await _put_in_place(files, part, path, present)
    except FileError:
        if not extended:
            with contextlib.suppress(FileError):
                await files.remove(part)
        raise
