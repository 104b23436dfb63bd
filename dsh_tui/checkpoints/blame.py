"""Whose a change is, from the steps that were under way while it was made."""

from collections.abc import Collection, Sequence

from dsh_tui.checkpoints.records import Kind, Step
from dsh_tui.checkpoints.requests import Hold


def blame(path: str, steps: Sequence[Step], dead: Collection[str]) -> list[tuple[Step, Hold | None]]:
    """No step means the person. The process of a `dead` step has ended, and nobody knows when."""
    writing = [step for step in steps if step.kind is Kind.FILE and f"{step.path}/".startswith(f"{path}/")]
    if alive := [step for step in writing if step.id not in dead]:
        return [(alive[-1], None)]
    possible = [step for step in steps if step.kind is not Kind.FILE or step in writing]
    running = [step for step in possible if step.kind is Kind.COMMAND and step.id not in dead]
    if not running:
        return [(step, Hold.UNWATCHED) for step in _newest_of_each_session(possible)]
    # Another session's job may be writing too. Whatever one of the same session writes is the agent's anyway.
    suspects = _newest_of_each_session([*(step for step in possible if step.id not in dead), *running])
    return [(step, Hold.SHARED if len(suspects) > 1 else None) for step in suspects]


def _newest_of_each_session(steps: Sequence[Step]) -> list[Step]:
    return list({step.session: step for step in steps}.values())
