"""The changes of the scopes that git knows."""

import contextlib
import os
import re
import shutil
import tempfile
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from dsh_tui.checkpoints.disk import Reader
from dsh_tui.config.files import Explained
from dsh_tui.config.worktrees import worktree_at
from dsh_tui.git.blocking import joined_by_nul, split_at_nul
from dsh_tui.git.repository import Repository
from dsh_tui.review.bulk import fold_bulk, is_generated
from dsh_tui.review.raw import LIST_OPTIONS, entries_in
from dsh_tui.review.reading import is_binary
from dsh_tui.review.requests import LARGEST_SHOWN, SUBMODULE, Entry, Scope, ScopeKind, Staged, Status

_MAIN_BRANCHES = ("main", "master", "trunk", "develop")
_RANGE = re.compile(r"(.*?)(\.\.\.?)(.*)")
# Looking inside a submodule would run what its own configuration names.
_WITHIN = ("--relative", "--ignore-submodules=dirty")


def stamp_of(status: os.stat_result | None) -> str:
    return f"{status.st_size}:{status.st_mtime_ns}" if status else "gone"


def list_changes(
    repository: Repository, scope: Scope, *, ignores_space: bool = False
) -> tuple[Scope, list[Entry]]:
    """The scope that is returned names a branch's base. Raises GitError or Explained."""
    scope, sides = _sides(repository, scope)
    diff = ["-c", f"core.bigFileThreshold={LARGEST_SHOWN}", "diff", *LIST_OPTIONS, *_WITHIN]
    if ignores_space:
        diff.append("--ignore-all-space")
    if len(sides) == 2:
        entries = entries_in(repository.run(*diff, *sides, "--"))
        if scope.kind is ScopeKind.STAGED:
            entries = [replace(entry, staged=Staged.ALL) for entry in entries]
    else:
        entries = _against_the_files(repository, scope, diff, sides)
    if scope.kind is ScopeKind.BRANCH and (worktree := worktree_at(repository.directory)):
        prefix = repository.ask("rev-parse", "--show-prefix")
        entries = [entry for entry in entries if not worktree.is_only_lent(prefix + entry.path)]
    if scope.kind is not ScopeKind.REF:
        entries = _with_conflicts(repository, entries)
    return scope, _with_attributes(repository, entries)


def _sides(repository: Repository, scope: Scope) -> tuple[Scope, list[str]]:
    """What to give to `git diff`. Fewer than two compare with the files on disk."""

    def commit_of(ref: str) -> str:
        if commit := repository.commit_of(ref or "HEAD"):
            return commit
        raise Explained("review.unknown_ref", ref=ref or "HEAD")

    match scope.kind:
        case ScopeKind.UNSTAGED:
            return scope, ["--ours"]
        case ScopeKind.BRANCH:
            name, base = _base_of_branch(repository)
            return replace(scope, ref=name), [base]
        case ScopeKind.REF if found := _RANGE.fullmatch(scope.ref):
            old = commit_of(found[1])
            new = commit_of(found[3])
            return scope, [(found[2] == "..." and repository.ask("merge-base", old, new)) or old, new]
        case ScopeKind.REF:
            return scope, [commit_of(scope.ref)]
    head = repository.commit_of("HEAD") or _empty_tree(repository)
    return scope, ["--cached", head] if scope.kind is ScopeKind.STAGED else [head]


def _empty_tree(repository: Repository) -> str:
    """Its id depends on the repository's hash function."""
    return repository.ask("hash-object", "-t", "tree", "--stdin")


def _base_of_branch(repository: Repository) -> tuple[str, str]:
    """A worktree's base or the nearest of the usual main branches, and where this one has left it."""
    worktree = worktree_at(repository.directory)
    if worktree and (base := repository.ask("merge-base", "HEAD", f"refs/heads/{worktree.base}")):
        return worktree.base, base
    own = repository.branch()
    patterns = [f"refs/heads/{name}" for name in _MAIN_BRANCHES if name != own]
    patterns += [f"refs/remotes/origin/{name}" for name in (*_MAIN_BRANCHES, "HEAD")]
    found = []
    for ref in repository.ask("for-each-ref", "--format=%(refname)", *patterns).split():
        if base := repository.ask("merge-base", "HEAD", ref):
            distance = int(repository.ask("rev-list", "--count", f"{base}..HEAD") or 0)
            found.append((distance, ref.endswith("/HEAD"), ref.split("/", 2)[2], base))
    if not found:
        raise Explained("review.no_base", names=", ".join(_MAIN_BRANCHES))
    return min(found)[2:]


def _against_the_files(
    repository: Repository, scope: Scope, diff: Sequence[str], sides: Sequence[str]
) -> list[Entry]:
    reader = Reader(repository.directory)
    new, folded = fold_bulk(untracked(repository))
    folded |= {path: 0 for path in new if path.endswith("/")}
    statuses = {path: status for path in new if path not in folded and (status := reader.status(path))}
    large = {path for path, status in statuses.items() if status.st_size > LARGEST_SHOWN}
    shown = statuses.keys() - large
    is_unstaged = scope.kind is ScopeKind.UNSTAGED
    entries = entries_in(repository.run(*diff, *sides, "--")) if is_unstaged or not shown else []
    if shown:
        with _index_with(repository, shown, alone=is_unstaged) as index:
            base = [_empty_tree(repository)] if is_unstaged else sides
            entries += entries_in(repository.run(*diff, *base, "--", index=index))
    entries += [Entry(path, Status.ADDED, new_mode=statuses[path].st_mode) for path in large]
    staged = _staged(repository, statuses) if not is_unstaged else {}
    entries = [_as_on_disk(entry, reader.status(entry.path), staged) for entry in entries]
    listed = {path for entry in entries for path in entry.paths}
    if hidden := {path for path, state in staged.items() if state is Staged.PARTLY} - listed:
        # These are as before on disk, but a commit would take what is staged.
        in_index = entries_in(repository.run(*diff, "--no-renames", "--cached", *sides, "--"))
        entries += [replace(entry, staged=Staged.ALL) for entry in in_index if entry.path in hidden]
    entries = [_with_checked_out_commit(repository, entry) for entry in entries]
    return entries + [Entry(path, Status.FOLDER, files=count) for path, count in folded.items()]


def _with_checked_out_commit(repository: Repository, entry: Entry) -> Entry:
    if entry.new_mode != SUBMODULE or entry.new_blob:
        return entry
    return replace(entry, new_blob=repository.ask("-C", entry.path, "rev-parse", "HEAD"))


def _as_on_disk(entry: Entry, status: os.stat_result | None, staged: dict[str, Staged]) -> Entry:
    states = {staged.get(path, Staged.NO) for path in entry.paths}
    return replace(
        entry,
        stamp=stamp_of(status),
        is_large=status is not None and status.st_size > LARGEST_SHOWN,
        staged=states.pop() if len(states) == 1 else Staged.PARTLY,
    )


def untracked(repository: Repository) -> Iterator[str]:
    """As they come, for there may be very many."""
    rest = b""
    with repository.start("ls-files", "-z", "--others", "--exclude-standard") as output:
        while piece := output.read(1 << 16):
            whole, separator, rest = (rest + piece).rpartition(b"\0")
            yield from split_at_nul(whole + separator)


@contextlib.contextmanager
def _index_with(repository: Repository, paths: Collection[str], *, alone: bool) -> Iterator[str]:
    """A copy of the index that has these too, so that git counts their lines and finds their renames."""
    index, prefix = repository.ask("rev-parse", "--git-path", "index", "--show-prefix").split("\n", 1)
    empty = repository.ask("hash-object", "--no-filters", "--stdin")
    with tempfile.TemporaryDirectory(prefix="dsh-tui-") as folder:
        copy = f"{folder}/index"
        if not alone and (original := Path(repository.directory, index)).exists():
            # With its time, by which git knows which entries to distrust.
            shutil.copy2(original, copy)
        given = joined_by_nul(f"100644 {empty}\t{prefix}{path}" for path in sorted(paths))
        repository.run(
            "-c", "core.splitIndex=false", "update-index", "-z", "--index-info", given=given, index=copy
        )
        yield copy


def _staged(repository: Repository, new: Collection[str]) -> dict[str, Staged]:
    names = ("diff", "--no-ext-diff", "--no-textconv", "--no-renames", "-O/dev/null", "-z", *_WITHIN)
    if not (staged := split_at_nul(repository.run(*names, "--name-only", "--cached"))):
        return {}
    # A list of names alone would have the files of which only the time has changed.
    partly = {line.split("\t", 2)[2] for line in split_at_nul(repository.run(*names, "--numstat", "--ours"))}
    return {path: Staged.PARTLY if path in partly or path in new else Staged.ALL for path in staged}


def _with_conflicts(repository: Repository, entries: list[Entry]) -> list[Entry]:
    """Each shows the file on disk against our side of the merge."""
    ours: dict[str, tuple[int, str]] = {}
    for line in split_at_nul(repository.run("ls-files", "-z", "--unmerged")):
        about, path = line.split("\t", 1)
        mode, blob, stage = about.split()
        ours[path] = (int(mode, 8), blob) if stage == "2" else ours.get(path, (0, ""))
    listed = {entry.path: entry for entry in entries}
    reader = Reader(repository.directory)
    for path, (old_mode, old_blob) in ours.items():
        status = reader.status(path)
        listed[path] = replace(
            listed.get(path, Entry(path, Status.CONFLICT)),
            status=Status.CONFLICT,
            old_mode=old_mode,
            old_blob=old_blob,
            new_mode=(old_mode or 0o100644) if status else 0,
            stamp=stamp_of(status),
            staged=Staged.NO,
        )
    return list(listed.values())


def _with_attributes(repository: Repository, entries: Sequence[Entry]) -> list[Entry]:
    """Text that is marked as binary is only folded, or the agent could hide a change with that mark."""
    given = joined_by_nul(entry.path for entry in entries)
    values = split_at_nul(
        repository.run("check-attr", "-z", "--stdin", "linguist-generated", "diff", given=given)
    )
    reader = Reader(repository.directory)
    marked = []
    for entry, generated, diff in zip(entries, values[2::6], values[5::6], strict=True):
        is_hidden = entry.is_binary and not entry.is_large and diff != "unspecified"
        if is_hidden and not is_binary(reader.read(entry.path)[1]):
            entry = replace(entry, is_binary=False, is_generated=True)
        elif generated in ("set", "true") or is_generated(entry.path):
            entry = replace(entry, is_generated=True)
        marked.append(entry)
    return marked
