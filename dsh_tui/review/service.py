"""Answering a review's requests, on the machine that has the files."""

import asyncio
import hashlib
import os
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from dsh_tui.checkpoints.limits import NO_RECORD, NotCovered
from dsh_tui.checkpoints.recorder import Recorder
from dsh_tui.checkpoints.requests import Subject
from dsh_tui.checkpoints.restoring import Restorer
from dsh_tui.config.files import Explained
from dsh_tui.config.paths import replace_file
from dsh_tui.git.repository import Repository
from dsh_tui.git.run import GitError, git_command
from dsh_tui.git.trust import Trust
from dsh_tui.review.changing import Changer
from dsh_tui.review.for_models import patch_of
from dsh_tui.review.git_listing import list_changes
from dsh_tui.review.reading import Sides, Unshown
from dsh_tui.review.recorded_listing import list_recorded
from dsh_tui.review.requests import (
    RECORDED,
    BeginCommit,
    CommitFacts,
    Entry,
    FindText,
    ListChanges,
    Listing,
    PrepareCommit,
    ReadFiles,
    Request,
    Revert,
    Scope,
    ScopeKind,
    Stage,
    Status,
    Unrevert,
    WritePatch,
)

_PATCH_FOR_A_REVIEW = 120_000
_PATCH_FOR_A_MESSAGE = 40_000
_LONGEST_LOG = 4000


async def answer(request: Request, state: Path, environment: Mapping[str, str]) -> Any:
    """The answer is of the type that the request `gives`. Raises Explained."""
    desk = _Desk(request.directory, state, environment)
    try:
        return await asyncio.to_thread(desk.answer, request)
    except asyncio.CancelledError:
        # What changes something is finished.
        if isinstance(request, ListChanges | ReadFiles | FindText | WritePatch | PrepareCommit):
            desk.stop()
        raise
    except (GitError, OSError) as error:
        raise Explained("review.failed", cause=str(error)[:500]) from error
    except Unshown as error:
        raise Explained(f"unshown.{error}") from error


async def answer_json(request: object, state: Path, environment: Mapping[str, str]) -> object:
    try:
        return {
            "value": msgspec.to_builtins(await answer(msgspec.convert(request, Request), state, environment))
        }
    except Explained as error:
        return {"problem": msgspec.to_builtins(error.problem)}


def _in_order(entries: list[Entry]) -> tuple[Entry, ...]:
    """A folder's own files come before its folders."""
    return tuple(sorted(entries, key=lambda entry: (entry.path.split("/")[:-1], entry.path)))


def _versions(files: tuple[Entry, ...]) -> str:
    return hashlib.sha256(ascii([(file.paths, file.version) for file in files]).encode()).hexdigest()


class _Desk:
    """What one request works with."""

    def __init__(self, directory: str, state: Path, environment: Mapping[str, str]) -> None:
        recorder = Recorder(state, os.path.realpath(directory), environment)
        self._state = state
        self._store = recorder.store
        self._repository = Repository(directory, self._store.git, environment)
        self._sides = Sides(self._repository, self._store)
        self._trust = Trust(state, self._repository)
        self._restorer = Restorer(recorder, directory)
        self._changer = Changer(self._repository, self._sides, self._trust, self._restorer)
        self.stop = self._store.git.stop

    def answer(self, request: Request) -> object:
        match request:
            case ListChanges():
                return self._list(request)
            case ReadFiles(_, files, ignores_space):
                return tuple(self._sides.text(file, ignores_space=ignores_space) for file in files)
            case FindText(_, files, text):
                return frozenset(self._sides.having(files, text))
            case WritePatch(_, files):
                return patch_of(self._sides, files, _PATCH_FOR_A_REVIEW)
            case Stage(_, file, is_wanted, hunk):
                (self._changer.stage if is_wanted else self._changer.unstage)(file, hunk)
                return None
            case Revert():
                return self._changer.revert(request)
            case Unrevert(_, restore, session):
                subject = Subject(restore=restore)
                if not (keys := self._restorer.preview(subject).mergeable_keys):
                    raise Explained("review.changed_since")
                return self._restorer.restore(subject, session, keys)
            case PrepareCommit():
                return self._prepare_commit()
            case BeginCommit():
                return self._begin_commit(request)

    def _list(self, request: ListChanges) -> Listing:
        is_in_repository = self._repository.ask("rev-parse", "--is-inside-work-tree") == "true"
        if request.scope.kind is ScopeKind.UNCOMMITTED and not is_in_repository and request.session:
            request = replace(request, scope=Scope(ScopeKind.SESSION))
        listing = Listing(request.scope, is_in_repository=is_in_repository)
        try:
            with self._store.reading() as records:
                listing = replace(listing, mark=records.newest_change())
                if request.scope.kind in RECORDED:
                    entries, gap = list_recorded(self._store, records, request)
                    return replace(listing, files=_in_order(entries), gap=gap)
        except NotCovered as error:
            if request.scope.kind in RECORDED:
                return replace(listing, gap=error.gap if request.messages or error.gap != NO_RECORD else None)
        if not is_in_repository:
            self._explain_missing_repository()
        scope, entries = list_changes(self._repository, request.scope, ignores_space=request.ignores_space)
        return replace(listing, scope=scope, files=_in_order(entries))

    def _explain_missing_repository(self) -> None:
        """Git says why: there may be none, or it may be someone else's. Raises GitError."""
        self._repository.run("rev-parse", "--show-toplevel")

    def _to_commit(self) -> tuple[tuple[Entry, ...], bool, Sides]:
        """The files, whether they are all changes as none is staged, and where to read them."""
        repository = self._repository
        top = os.fsdecode(repository.run("rev-parse", "--show-toplevel")).removesuffix("\n")
        # A commit takes all that is staged, also outside this directory.
        whole = _Desk(top, self._state, repository.environment)
        _, entries = list_changes(whole._repository, Scope(ScopeKind.STAGED))
        if any(entry.status is Status.CONFLICT for entry in entries):
            raise Explained("commit.conflicts")
        is_all = not entries
        if is_all:
            _, entries = list_changes(repository, Scope())
        if not entries:
            raise Explained("commit.nothing")
        return _in_order(entries), is_all, self._sides if is_all else whole._sides

    def _prepare_commit(self) -> CommitFacts:
        files, is_all, sides = self._to_commit()
        log = self._repository.ask(
            "log", "--no-show-signature", "--no-merges", "--max-count=12", "--format=%B%n---"
        )
        patch = patch_of(sides, files, _PATCH_FOR_A_MESSAGE)
        log = log[:_LONGEST_LOG].encode(errors="replace").decode()
        distrusted = tuple(self._trust.changed())
        return CommitFacts(files, is_all, log, patch, distrusted, self._trust.digest(), _versions(files))

    def _begin_commit(self, request: BeginCommit) -> str:
        if self._trust.digest() != request.digest:
            raise Explained("commit.changed_again")
        files, is_all, _ = self._to_commit()
        if _versions(files) != request.versions:
            raise Explained("commit.other_files")
        self._trust.accept()
        file = self._state / "repositories" / f"{self._store.folder.name}.message"
        replace_file(file, f"{request.message}\n".encode(errors="replace"))
        git = shlex.quote(git_command(request.directory)[0])
        script = f"GPG_TTY=$(tty) {git} commit --file={shlex.quote(str(file))}"
        if is_all:
            # Nothing was staged before, and nothing is after a failure or Ctrl+C.
            unstage = f"code=$?; {git} reset --quiet -- .; exit $code"
            script = f"trap : INT; {git} add --all -- . && {script} || {{ {unstage}; }}"
        return shlex.join(["sh", "-c", script])
