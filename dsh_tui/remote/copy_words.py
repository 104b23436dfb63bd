"""What a copy or a sync will do, or has done, for a person and for the model alike."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from dsh_tui.config.catalog import Catalog
from dsh_tui.remote.transfer import Transfer
from dsh_tui.sanitize import first_names, one_line

if TYPE_CHECKING:
    from dsh_tui.remote.sync import Sync

_MOST_LINES = 200
_MOST_FAILURES = 10


def _limited(lines: Sequence[str], words: Catalog, most: int | None) -> list[str]:
    if most is None or len(lines) <= most:
        return list(lines)
    return [*lines[:most], words("sync.more", count=len(lines) - most)]


def replacements(transfer: Transfer, words: Catalog) -> str:
    """Before a copy."""
    lines = [
        words("sync.newer" if job.is_newer_there else "sync.replace", path=one_line(job.target))
        for job in transfer.overwrites
    ]
    return "\n".join([words("browser.differ", count=len(lines)), *_limited(lines, words, _MOST_LINES)])


def replaced_newer(transfer: Transfer, words: Catalog) -> str:
    """After it. Empty if there were none."""
    newer = [job.target for job in transfer.changes if job.is_newer_there]
    return words("sync.replaced_newer", names=first_names(newer, _MOST_FAILURES)) if newer else ""


def preview(sync: "Sync", words: Catalog, most: int | None = _MOST_LINES) -> str:
    """What can lose work comes first."""
    transfer = sync.transfer
    lines = [words("sync.left", path=one_line(path)) for path in sync.left]
    replaced = transfer.overwrites
    for key, paths in (
        ("sync.newer", [sync.path_of(job) for job in replaced if job.is_newer_there]),
        ("sync.delete", [f"{path}/" if item.is_folder else path for path, item in sync.deletions]),
        ("sync.replace", [sync.path_of(job) for job in replaced if not job.is_newer_there]),
        ("sync.mode", list(map(sync.path_of, transfer.mode_changes))),
        ("sync.new", [sync.path_of(job) for job in transfer.changes if job.present is None]),
    ):
        lines += [words(key, path=one_line(path)) for path in sorted(paths)]
    counts = words(
        "sync.counts",
        new=len(transfer.changes) - len(replaced),
        replaced=len(replaced),
        deleted=len(sync.deletions),
        megabytes=transfer.total / 1e6,
    )
    troubles = map(words.explain, transfer.failures[:_MOST_FAILURES])
    return "\n".join([counts, *troubles, *_limited(lines, words, most)])


def outcome(sync: "Sync", words: Catalog) -> str:
    transfer = sync.transfer
    done = transfer.copied + len(transfer.mode_changes)
    lines = [
        words("sync.done", count=done, deleted=len(sync.deletions))
        if done or sync.deletions or transfer.failures or sync.left or sync.unseen
        else words("sync.up_to_date"),
        replaced_newer(transfer, words),
    ]
    for key, paths in (
        ("sync.deleted", [path for path, _ in sync.deletions]),
        ("sync.left_newer", sync.left),
        ("sync.left_unseen", sync.unseen),
    ):
        if paths:
            lines.append(words(key, names=first_names(paths, _MOST_FAILURES)))
    if transfer.failures:
        lines.append(words("browser.failed", count=len(transfer.failures)))
    return "\n".join(filter(None, [*lines, *map(words.explain, transfer.failures[:_MOST_FAILURES])]))
