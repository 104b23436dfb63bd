"""Sessions in a folder above or below the workspace. They have stores of their own, and share its files."""

import contextlib
import os
from collections.abc import Sequence

from dsh_tui.checkpoints.disk import folders_of
from dsh_tui.checkpoints.limits import NotCovered
from dsh_tui.checkpoints.records import Change, Kind
from dsh_tui.checkpoints.store import Store

_RECENT = 20_000


def claimed_by_neighbours(store: Store, changes: Sequence[Change]) -> set[str]:
    """The paths that a neighbour's step has changed in the same way, or may be changing now."""
    absolute = {os.path.join(store.root, change.path): change for change in changes}  # noqa: PTH118
    claimed = set()
    for root in folders_of(absolute) - {store.root}:
        neighbour = Store(store.folder.parent, root)
        with contextlib.suppress(NotCovered), neighbour.reading() as records:
            steps = [step for step in records.steps() if neighbour.is_alive(step)]
            is_busy = any(step.kind is not Kind.FILE for step in steps)
            writing = {step.path for step in steps}
            made = {(one.path, one.old, one.new) for one in records.recent_changes(_RECENT)}
            for path, change in absolute.items():
                inside = path.removeprefix(f"{root}/")
                if inside != path and (
                    is_busy or inside in writing or (inside, change.old, change.new) in made
                ):
                    claimed.add(change.path)
    return claimed
