"""What a fork, clone or rewind takes over from the session that is left: never more permission."""

from dataclasses import dataclass
from pathlib import Path

from dsh_tui.config.catalog import Catalog
from dsh_tui.control.session.targets import ensure_permission, is_same_directory
from dsh_tui.document.document import Session
from dsh_tui.projection.session import will_plan
from dsh_tui.runtime.api import Api

READ_ONLY = "read-only"
_STRICTEST_FIRST = (READ_ONLY, "workspace-write", "danger-full-access")


@dataclass(frozen=True, slots=True)
class Limits:
    permission: str
    planning: bool


def stricter(copied: str, left: str) -> str:
    """Nothing is known of a preset that a plugin adds, so the copy takes the one that was in force."""
    if copied in _STRICTEST_FIRST and left in _STRICTEST_FIRST:
        return min(copied, left, key=_STRICTEST_FIRST.index)
    return READ_ONLY if copied == READ_ONLY else left


async def limits_of(api: Api, session: Session) -> Limits:
    """As they are now. A subagent's permission is no preset, so its parent's stands for it."""
    presets = await api.setup.permission_presets()
    state = await api.state(session.id)
    is_current = state is not None and not state.old_format
    permission = state.permission if state and is_current else session.permission
    planning = will_plan(state.values) if state and is_current else session.planning
    if permission not in presets and session.parent:
        permission = await api.permission(session.parent)
    return Limits(permission if permission in presets else READ_ONLY, planning)


async def keep_within(api: Api, copy_id: str, limits: Limits, words: Catalog) -> None:
    """DSH gives a copy the permission and the plan mode of the moment that it was cut at."""
    state = await api.state(copy_id)
    copied = state.permission if state else ""
    await ensure_permission(api, copy_id, stricter(copied, limits.permission), words)
    if limits.planning and not (state and will_plan(state.values)):
        await api.execute(copy_id, "/plan")


async def copy_into(api: Api, session_id: str, workspace: Path, words: Catalog) -> str:
    """The copy of the session that goes on in another directory. It is made only once."""
    for row in await api.sessions():
        is_copy = row.parent == session_id and not (row.subagent or row.archived)
        if is_copy and is_same_directory(row.cwd, workspace):
            return row.id
    limits = await limits_of(api, Session(session_id))
    copy = await api.fork_into(session_id, str(workspace))
    await keep_within(api, copy, limits, words)
    return copy
