"""Bringing a folder on one machine up to date from one on the other."""

import asyncio
import contextlib
import errno
import posixpath
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pathspec import GitIgnoreSpec

from dsh_tui.git.ignoring import ignored_among, kept_files
from dsh_tui.git.run import GitError
from dsh_tui.remote.errors import FileError
from dsh_tui.remote.files import MOST_ENTRIES, Files, Item, absolute, existing, failure, make_folders
from dsh_tui.remote.rsync import Rsync
from dsh_tui.remote.transfer import Change, Transfer

if TYPE_CHECKING:
    from dsh_tui.remote.connection import SshConnection


@dataclass(frozen=True, slots=True)
class SyncWish:
    local: str
    remote: str
    is_upload: bool
    only: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    """Both are patterns as in a .gitignore."""
    delete: bool = False
    workspace: str = ""
    """Where the agent can write, if that is more than `local`. No program is taken from there."""


def _folders_of(paths: Collection[str]) -> set[str]:
    folders: set[str] = set()
    for path in paths:
        while (path := posixpath.dirname(path)) and path not in folders:
            folders.add(path)
    return folders


class Sync:
    """A plan, which `plan` makes without changing anything. Its paths are relative to the two folders."""

    def __init__(self, wish: SyncWish, link: "SshConnection", here: Files, there: Files) -> None:
        self._wish = wish
        self._link = link
        self._ends = here, there
        self._source, self._target = self._ends if wish.is_upload else self._ends[::-1]
        try:
            self._only = GitIgnoreSpec.from_lines(wish.only)
            self._excluded = GitIgnoreSpec.from_lines(wish.exclude)
        except ValueError as error:
            raise FileError("sync.bad_pattern", cause=error) from error
        self._workspace = wish.workspace or wish.local
        self._rsync: Rsync | None = None
        self._looked_at: set[str] | None = None
        """The source's files that may differ, and their folders. None for all."""
        self.source = self.target = ""
        self.transfer = Transfer(self._source, self._target, [])
        self.deletions: list[tuple[str, Item]] = []
        """A folder comes after what is in it."""
        self.left: list[str] = []
        """Newer at the target, and so not replaced."""
        self.unseen: list[str] = []
        """Not replaced either, as the preview did not show that."""

    @classmethod
    async def plan(cls, wish: SyncWish, link: "SshConnection", here: Files) -> "Sync":
        sync = cls(wish, link, here, await link.files())
        try:
            await sync._plan()
        except GitError as error:
            raise FileError("files.failed", path=wish.local, cause=error) from error
        return sync

    @property
    def is_empty(self) -> bool:
        return not (self.transfer.changes or self.transfer.mode_changes or self.deletions)

    @property
    def uses_rsync(self) -> bool:
        return self._rsync is not None

    def path_of(self, change: Change) -> str:
        return _below(self.source, change.source)

    async def checked_again(self, link: "SshConnection", *, replace_newer: bool) -> "Sync":
        """For a plan that has waited for an answer. It destroys nothing beyond what this one shows."""
        fresh = await Sync.plan(self._wish, link, self._ends[0])
        shown = set(self.deletions)
        fresh.deletions = [one for one in fresh.deletions if one in shown]
        agreed = {(job.target, job.present) for job in self.transfer.changes}
        fresh.leave(
            lambda job: job.is_newer_there and not (replace_newer and (job.target, job.present) in agreed)
        )
        fresh.unseen = fresh._drop(lambda job: bool(job.present) and (job.target, job.present) not in agreed)
        return fresh

    def leave(self, which: Callable[[Change], bool]) -> None:
        self.left += self._drop(which)

    def _drop(self, which: Callable[[Change], bool]) -> list[str]:
        transfer = self.transfer
        dropped = [self.path_of(job) for job in transfer.changes if which(job)]
        transfer.changes = [job for job in transfer.changes if not which(job)]
        transfer.total = sum(job.item.size for job in transfer.changes if job.item.is_file)
        return dropped

    async def run(self) -> None:
        transfer = self.transfer
        if self._rsync and transfer.changes:
            # rsync is given files only, and would make their folders open to all.
            await transfer.make_folders(only_private=True)
            await make_folders(self._target, self.target)
            try:
                await self._rsync.copy(list(map(self.path_of, transfer.changes)), transfer.note_copied)
            except FileError as error:
                transfer.failures.append(error.problem)
                await transfer.check_arrivals()
            await transfer.set_modes([*transfer.changes, *transfer.mode_changes])
        else:
            await transfer.run()
        # As in rsync, a copy that went wrong deletes nothing.
        await self._delete([] if transfer.failures else self.deletions)

    async def _delete(self, paths: list[tuple[str, Item]]) -> None:
        self.deletions = []
        for path, item in paths:
            try:
                await self._target.remove(posixpath.join(self.target, path), folder=item.is_folder)
                self.deletions.append((path, item))
            except FileError as error:
                self.transfer.failures.append(error.problem)

    async def _plan(self) -> None:
        wish = self._wish
        source, target = (wish.local, wish.remote) if wish.is_upload else (wish.remote, wish.local)
        source = absolute(self._source, source)
        if not (await existing(self._source, source, follow=True)).is_folder:
            raise failure(source, errno.ENOTDIR)
        self.source = await self._source.real(source)
        present = await self._target.stat(target := absolute(self._target, target), follow=True)
        self.target = await self._target.real(target) if present else target
        if wish.delete and f"{await self._target.real(self._target.home)}/".startswith(
            f"{self.target.rstrip('/')}/"
        ):
            raise FileError("sync.not_in_home", path=self.target)
        here, there = (self.source, self.target) if wish.is_upload else (self.target, self.source)
        self._rsync = await Rsync.between(self._link, here, there, self._workspace, is_upload=wish.is_upload)
        # rsync is quick to tell what differs. What only the target has takes a look at every folder.
        paths = await self._worth_a_look(
            self._rsync if present and present.is_folder and not wish.delete else None
        )
        if paths == [] and not wish.delete:
            return
        if paths is not None:
            self._looked_at = {*paths, *_folders_of(paths)}
        self.transfer = Transfer(self._source, self._target, [(self.source, self.target)], self._is_wanted)
        await self.transfer.plan()
        if wish.delete:
            await self._plan_deletions()

    async def _worth_a_look(self, rsync: Rsync | None) -> list[str] | None:
        """None for all. rsync gives up at a folder that it cannot read, which our own look names."""
        if not self._wish.is_upload:
            with contextlib.suppress(FileError):
                return await rsync.all_differing() if rsync else None
            return None
        listing = asyncio.create_task(asyncio.to_thread(self._project_files))
        if rsync:
            with contextlib.suppress(FileError):
                return await rsync.differing(listing)
        return await listing

    def _project_files(self) -> list[str]:
        """Blocks."""
        if len(paths := kept_files(self.source, self._workspace)) > MOST_ENTRIES:
            raise FileError("files.too_many", path=self.source, limit=MOST_ENTRIES)
        return paths

    def _is_wanted(self, path: str, item: Item) -> bool:
        path = _below(self.source, path)
        return (self._looked_at is None or path in self._looked_at) and self._is_meant(path, item)

    def _is_meant(self, path: str, item: Item) -> bool:
        """A repository's own folder never is: a host could put a hook there."""
        if item.name.lower() == ".git" or self._excluded.match_file(f"{path}/" if item.is_folder else path):
            return False
        return item.is_folder or not self._wish.only or self._only.match_file(path)

    async def _plan_deletions(self) -> None:
        """What is ignored, left out or a repository stays, and so do the folders that hold it."""
        local = self.source if self._wish.is_upload else self.target
        level = [(_below(self.target, path), item) for path, item in self.transfer.extras]
        found: list[tuple[str, Item]] = []
        kept: list[str] = []
        while level:
            names = [f"{path}/" if item.is_folder else path for path, item in level]
            ignored = await asyncio.to_thread(ignored_among, local, names, self._workspace)
            # On a cluster, an ignored folder is often a link to a larger disk.
            if self._wish.is_upload and (links := [f"{path}/" for path, item in level if item.is_link]):
                as_folders = await asyncio.to_thread(ignored_among, local, links, self._workspace)
                ignored |= {name.removesuffix("/") for name in as_folders}
            below = []
            for name, (path, item) in zip(names, level, strict=True):
                # Without its .gitignore, the next fetch would delete what this one spares.
                is_own_list = item.name == ".gitignore" and not self._wish.is_upload
                if name in ignored or is_own_list or not self._is_meant(path, item):
                    kept.append(path)
                    continue
                inside = await self._target.list(posixpath.join(self.target, path)) if item.is_folder else []
                if any(one.name == ".git" for one in inside):
                    kept.append(path)
                    continue
                found.append((path, item))
                below += [(f"{path}/{one.name}", one) for one in inside]
            if len(found) + len(below) > MOST_ENTRIES:
                raise FileError("files.too_many", path=self.target, limit=MOST_ENTRIES)
            level = below
        holding = _folders_of(kept)
        self.deletions = [one for one in reversed(found) if one[0] not in holding]


def _below(folder: str, path: str) -> str:
    return path.removeprefix(folder).lstrip("/")
