"""The failures among the news that DSH, or the fleet, gives the agent of work that has ended."""

import re
from dataclasses import dataclass

from dsh_tui.document.entries import ContextEntry
from dsh_tui.projection.card_model import Phrase
from dsh_tui.projection.shell_results import job_trouble

_JOB = re.compile(r"background job \S+ \(\w+: (.*)\) finished \[", re.DOTALL)
_SUBAGENT = re.compile(r"Background subagent \S+ (?:failed|declined|ran out of room|ended abnormally)")
_CLOSING = "Its closing message:\n"
_HOST_JOB = re.compile(r"The job (\S+) on (\S+) has ended: failed(?: with exit code (\d+))?")


@dataclass(frozen=True, slots=True)
class Failure:
    what: str
    how: Phrase


def closing_message(entry: ContextEntry) -> str:
    """Of the last subagent whose end it tells of."""
    return entry.parts[-1].partition(_CLOSING)[2] if entry.kind == "subagent-settled" else ""


def failures_in(entry: ContextEntry) -> list[Failure]:
    return [failure for text in entry.parts if (failure := _failure(entry.kind, text))]


def _failure(kind: str, text: str) -> Failure | None:
    if kind == "tool-jobs" and (trouble := job_trouble(text)):
        return Failure(found[1] if (found := _JOB.match(text)) else "", trouble)
    if kind == "subagent-settled" and _SUBAGENT.match(text):
        return Failure("", Phrase("tool.failed"))
    if kind == "fleet-job" and (found := _HOST_JOB.match(text)):
        how = Phrase("tool.exit", {"how": found[3]}) if found[3] else Phrase("tool.failed")
        return Failure(f"{found[2]}: {found[1]}", how)
    return None
