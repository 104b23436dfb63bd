"""Asking about checkpoints, wherever they are kept, and telling the agent of a restore."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeAlias

import msgspec

from dsh_tui.checkpoints.limits import Gap, NotCovered
from dsh_tui.checkpoints.requests import Effect, PlannedFile, Request
from dsh_tui.runtime.bridge import Bridge
from dsh_tui.runtime.errors import Refused

Ask: TypeAlias = Callable[[Request], Awaitable[Any]]
"""The answer is of the type that the request `gives`. Raises NotCovered or DshError."""
RESTORED_KIND = "files-restored"
_MOST_TOLD = 100
_TOLD = {Effect.RESTORE: "restored", Effect.RECREATE: "brought back", Effect.DELETE: "deleted"}


class _Answer(msgspec.Struct, frozen=True):
    value: Any = None
    gap: Gap | None = None


async def ask_host(bridge: Bridge, request: Request) -> Any:
    """Of the background host."""
    try:
        found = await bridge.call("checkpoints", request=msgspec.to_builtins(request))
        if gap := (answer := msgspec.convert(found, _Answer)).gap:
            raise NotCovered(gap)
        return msgspec.convert(answer.value, request.gives, str_keys=True)
    except (Refused, msgspec.ValidationError) as error:
        # The host is of another release.
        raise NotCovered(Gap("failed", str(error))) from error


def news_of_restore(done: Sequence[PlannedFile], *, is_redo: bool = False) -> str:
    """For an agent that remembers making the changes."""
    what = "brought back changes that they had undone" if is_redo else "undone your recent changes to files"
    lines = [f"- {_TOLD[file.effect]}: {file.path!r}" for file in done]
    return _told(f"The user has {what}. Read a file again before you rely on it.", lines)


def news_of_kept(left: Sequence[PlannedFile]) -> str:
    """For an agent that has forgotten making them."""
    lead = "The user has taken back a later part of this conversation, but these files keep its changes."
    return _told(lead, [f"- {file.path!r}" for file in left])


def _told(lead: str, lines: Sequence[str]) -> str:
    more = [f"- and {len(lines) - _MOST_TOLD} more"] if len(lines) > _MOST_TOLD else []
    return "\n".join([lead, *lines[:_MOST_TOLD], *more]) if lines else ""
