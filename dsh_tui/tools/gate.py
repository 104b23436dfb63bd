"""The one decision on whether a tool may run. These tools act outside DSH's sandbox, so it fails closed."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

READ_ONLY = "read-only"
FULL_ACCESS = "danger-full-access"
MODES = (READ_ONLY, "workspace-write", FULL_ACCESS)


class Kind(StrEnum):
    READ = auto()
    WRITE = auto()
    EXEC = auto()


class Verdict(StrEnum):
    ALLOW = auto()
    ASK = auto()
    DENY = auto()


@dataclass(frozen=True, slots=True)
class Standing:
    """A session's live state."""

    mode: str
    planning: bool


@dataclass(frozen=True, slots=True)
class Caller:
    session_id: str
    directory: str
    chain: Sequence[Standing | None]
    """The session, then its ancestors. None stands for one that DSH cannot find."""
    can_ask: bool
    root_id: str = ""
    """Of a subagent: the session that the person talks to."""
    root: str = ""
    """The directory in which that one began."""


def decide(
    kind: Kind | None, caller: Caller, *, granted: bool = False, new_host: bool = False
) -> tuple[Verdict, str]:
    """With the reason for a refusal, for the model. `granted` stands in for the person's answer.
    A `new_host` has not been allowed for the root session yet."""
    chain = [one for one in caller.chain if one is not None]
    if kind is None:
        return Verdict.DENY, "this tool has no permission class"
    if not chain or len(chain) < len(caller.chain):
        return Verdict.DENY, "the permissions of this session or of a parent session cannot be read"
    if unknown := [one.mode for one in chain if one.mode not in MODES]:
        return Verdict.DENY, f"the sandbox mode {unknown[0]!r} is not known"
    if new_host and chain[1:]:
        return Verdict.DENY, "a subagent can use only the hosts that its root session has used already"
    if kind is Kind.READ and not new_host:
        return Verdict.ALLOW, ""
    modes = {one.mode for one in chain}
    outside = "it acts outside the sandbox, and this session or a parent session"
    if kind is not Kind.READ and READ_ONLY in modes:
        return Verdict.DENY, f"{outside} is read-only"
    if kind is not Kind.READ and any(one.planning for one in chain):
        return Verdict.DENY, f"{outside} is in plan mode"
    if modes == {FULL_ACCESS} or granted:
        return Verdict.ALLOW, ""
    if not caller.can_ask:
        return Verdict.DENY, "it needs the user's approval, which cannot be asked for here, as in a subagent"
    return Verdict.ASK, ""
