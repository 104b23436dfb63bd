"""Making a worktree that is ready to work in."""

import contextlib
import itertools
import os
import socket
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from dsh_tui.config.files import Explained
from dsh_tui.config.paths import home_relative
from dsh_tui.config.worktrees import RaceEntry, Worktree, record_file
from dsh_tui.git.repository import Repository
from dsh_tui.git.run import GitError
from dsh_tui.worktrees.furnishing import Furnisher, changes_and_lent, ignored_to_copy
from dsh_tui.worktrees.setup import read_setup
from dsh_tui.worktrees.status import checkout_of, top_of
from dsh_tui.worktrees.store import WorktreeStore, explained

_LONGEST_NAME = 60
# Ten apart, for a project that needs several. They end below the ports that the system hands out.
_PORTS = range(20_000, 30_000, 10)


@dataclass(frozen=True, slots=True)
class Plan:
    name: str
    top: Path
    """Of the checkout that it is made from."""
    existing: Worktree | None
    """One of ours that has this name, and is only to be opened."""
    changes: list[str]
    """Not committed, so that it gets them only if they are copied."""


@dataclass(frozen=True, slots=True)
class Made:
    worktree: Worktree
    left_out: Sequence[str] = ()


def plan(store: WorktreeStore, directory: str, name: str = "") -> Plan:
    """Without a name, it finds a free one. Raises Explained."""
    with explained():
        ours = store.of_repository(directory)
        source = top_of(store.repository(directory))
        top = Path(source.directory)
        if not source.commit_of("HEAD"):
            raise Explained("worktree.no_commit")
        names = (f"agent-{number}" for number in itertools.count(1))
        taken = {worktree.branch for worktree in ours}
        name = name or next(one for one in names if one not in taken and not _tip(source, one))
        if len(name) > _LONGEST_NAME or source.ask("check-ref-format", "--branch", name) != name:
            raise Explained("worktree.bad_name", name=name[:100], limit=_LONGEST_NAME)
        if existing := next((one for one in ours if one.branch == name and os.path.isdir(one.path)), None):
            if not existing.is_complete:
                raise Explained("worktree.half_made", name=name)
            return Plan(name, top, existing, [])
        if not _tip(source, name):
            return Plan(name, top, None, changes_and_lent(source)[0])
        if os.path.isdir(place := checkout_of(source, name)):
            raise Explained("worktree.checked_out", name=name, path=home_relative(place))
        return Plan(name, top, None, [])


def free_race_number(store: WorktreeStore, directory: str) -> int:
    with explained():
        numbers = [worktree.race.number for worktree in store.of_repository(directory) if worktree.race]
        source = store.repository(directory)
        free = itertools.count(max(numbers, default=0) + 1)
        return next(one for one in free if not source.ask("for-each-ref", f"refs/heads/race-{one}[a-z]"))


def make(
    store: WorktreeStore,
    directory: str,
    name: str,
    changes: Collection[str] = (),
    race: RaceEntry | None = None,
) -> Made:
    """`changes` are copied into it. A branch that exists is used as it is. Raises Explained."""
    with explained(), store.locked():
        if (planned := plan(store, directory, name)).existing:
            return Made(planned.existing)
        source = top_of(store.repository(directory))
        to_copy = ignored_to_copy(source)
        lent = changes_and_lent(source)[1]
        worktree = replace(_describe(store, source, directory, planned.name), race=race)
        trust = store.trust(directory)
        trust.note_first()
        is_trusted = not (distrusted := trust.changed())
        _check_out(source, worktree, with_filters=is_trusted)

        furnisher = Furnisher(Path(source.directory), Path(worktree.path))
        furnisher.add_submodules(source, source.at(worktree.path), with_filters=is_trusted)
        furnisher.copy(_absent(worktree, to_copy))
        worktree = replace(worktree, lent=furnisher.copy_and_note(_absent(worktree, lent)))
        worktree = replace(worktree, copied=furnisher.copy_and_note(changes), is_complete=True)
        Path(worktree.directory).mkdir(parents=True, exist_ok=True)
        store.trust(worktree.directory).accept(but=distrusted)
        worktree.save()
        return Made(worktree, furnisher.left_out)


def _absent(worktree: Worktree, paths: Sequence[str]) -> list[str]:
    """An older branch may track such a file."""
    return [path for path in paths if not os.path.lexists(Path(worktree.path, path))]


def _tip(repository: Repository, branch: str) -> str:
    return repository.commit_of(f"refs/heads/{branch}")


def _describe(store: WorktreeStore, source: Repository, directory: str, name: str) -> Worktree:
    git_directory = store.git_directory(directory)
    deleted = next((one for one in store.of_repository(directory) if one.branch == name), None)
    path = Path(deleted.path) if deleted else _free_path(store.folder_for(git_directory), name)
    worktree = Worktree(
        branch=name,
        owns_branch=not _tip(source, name),
        path=str(path),
        directory=str(path / store.repository(directory).ask("rev-parse", "--show-prefix")),
        source=directory,
        git_directory=str(git_directory),
        base=source.branch(),
        start=_tip(source, name) or source.commit_of("HEAD"),
        port=_free_port({one.port for one in store.all()}),
        made=time.time(),
        setup=read_setup(Path(source.directory)),
    )
    if deleted and not worktree.owns_branch:
        return replace(worktree, owns_branch=deleted.owns_branch, base=deleted.base, start=deleted.start)
    return worktree


def _free_path(folder: Path, name: str) -> Path:
    plain = name.replace("/", "-")
    paths = (folder / (f"{plain}-{number}" if number > 1 else plain) for number in itertools.count(1))
    return next(path for path in paths if not os.path.lexists(path) and not record_file(path).exists())


def _free_port(taken: Collection[int]) -> int:
    for port in _PORTS:
        if port not in taken:
            with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
                return port
    raise Explained("worktree.no_port")


def _check_out(source: Repository, worktree: Worktree, *, with_filters: bool) -> None:
    """The record comes first, so that /worktrees lists whatever a crash leaves."""
    path = Path(worktree.path)
    was_recorded = record_file(path).exists()
    if was_recorded:
        # Git still knows the folder that was deleted.
        source.ask("worktree", "remove", worktree.path)
    path.parent.mkdir(exist_ok=True)
    worktree.save()
    is_new = not _tip(source, worktree.branch)
    what = ("-b", worktree.branch, str(path), worktree.start) if is_new else (str(path), worktree.branch)
    try:
        source.run("worktree", "add", "--quiet", *what, with_filters=with_filters)
    except GitError:
        if not (was_recorded or path.exists()):
            record_file(path).unlink()
            if is_new:
                source.ask("update-ref", "-d", f"refs/heads/{worktree.branch}", worktree.start)
        raise
