"""The changes of the scopes that come from the checkpoints."""

from collections.abc import Sequence

from msgspec.structs import replace

from dsh_tui.checkpoints.counting import agents_own
from dsh_tui.checkpoints.disk import Version
from dsh_tui.checkpoints.limits import NO_RECORD, Gap
from dsh_tui.checkpoints.records import Change, Records
from dsh_tui.checkpoints.store import Store
from dsh_tui.review.bulk import fold_bulk, is_generated
from dsh_tui.review.raw import LIST_OPTIONS, entries_in
from dsh_tui.review.requests import Entry, ListChanges, ScopeKind, Status


def list_recorded(store: Store, records: Records, request: ListChanges) -> tuple[list[Entry], Gap | None]:
    changes = _in_scope(records.changes_from_turn(request.session, request.messages, 0), request)
    ends: dict[str, tuple[Version, Version]] = {}
    for change in agents_own(changes):
        ends[change.path] = (ends.get(change.path, (change.old,))[0], change.new)
    new, folded = fold_bulk(path for path, (old, _) in ends.items() if not old.blob and path[0] != "/")
    listed = [*new, *(path for path, (old, _) in ends.items() if old.blob or path[0] == "/")]
    entries = [Entry(path, Status.FOLDER, files=count) for path, count in folded.items()]
    entries += _compared(store, [Change(path, *ends[path]) for path in listed], request.ignores_space)
    messages = request.messages
    if request.scope.kind is not ScopeKind.SESSION:
        messages = tuple({change.message for change in changes}) or messages[-1:]
    noted = records.messages(messages)
    gaps = [gap for _, gap in noted.values() if gap]
    return entries, next(iter(gaps), NO_RECORD if len(noted) < len(messages) else None)


def _in_scope(changes: Sequence[Change], request: ListChanges) -> Sequence[Change]:
    scope = request.scope
    if scope.kind is not ScopeKind.TURN:
        return [change for change in changes if change.id > scope.after]
    if scope.turn:
        return [change for change in changes if change.turn == scope.turn]
    # A subagent's result starts a turn of its own, which a person takes for part of theirs.
    newest = next((one.message for one in reversed(changes) if agents_own([one])), "")
    return [change for change in changes if change.message == newest]


def _compared(store: Store, changes: Sequence[Change], ignores_space: bool) -> list[Entry]:
    """Git sees each file under its index, as a path outside the workspace has no place in a tree."""
    pairs = [
        (one.old.blob, one.new.blob) if one.old.is_kept and one.new.is_kept else ("", "") for one in changes
    ]
    options = (*LIST_OPTIONS, *(["--ignore-all-space"] if ignores_space else []))
    found = {int(entry.path): entry for entry in entries_in(store.objects.compare(pairs, *options))}
    renamed = {int(entry.old_path) for entry in found.values() if entry.old_path}
    entries = []
    for at, change in enumerate(changes):
        is_kept = pairs[at] != ("", "")
        if at in renamed or (is_kept and at not in found and change.old.mode == change.new.mode):
            continue
        entry = found.get(at, Entry("", Status.MODIFIED, old_blob=pairs[at][0], new_blob=pairs[at][1]))
        source = changes[int(entry.old_path)] if entry.old_path else change
        if not is_kept and not (change.old.blob and change.new.blob):
            entry = replace(entry, status=Status.ADDED if change.new.blob else Status.DELETED)
        entries.append(
            replace(
                entry,
                path=change.path,
                old_path=source.path if entry.old_path else "",
                old_mode=source.old.mode if source.old.blob else 0,
                new_mode=change.new.mode if change.new.blob else 0,
                is_recorded=True,
                is_large=not is_kept,
                is_generated=is_generated(change.path),
            )
        )
    return entries
