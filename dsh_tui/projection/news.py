"""The news that DSH, or the fleet, gives the agent of work that has ended."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from dsh_tui.projection.card_model import Phrase
from dsh_tui.projection.readable import without_ids, without_tags
from dsh_tui.projection.shell_results import job_trouble

NEWS_KINDS = ("tool-jobs", "subagent-settled", "agent-message", "fleet-job")
_JOB = re.compile(r"background job \S+ \(\w+: (.*)\) finished \[", re.DOTALL)
_AGENT_ID = re.compile(r"(?:session-)?[0-9a-f]{8}-[0-9a-f-]{27}")
_SUBAGENT_FAILED = re.compile(r"Background subagent \S+ (?:failed|declined|ran out of room|ended abnormally)")
_CLOSING = "Its closing message:\n"
_HOST_JOB = re.compile(r"The job (\S+) on (\S+) has ended: (failed|timed_out)?(?: with exit code (\d+))?")


@dataclass(frozen=True, slots=True)
class News:
    what: str = ""
    trouble: Phrase | None = None
    said: str = ""
    """By a subagent."""


def news_in(kind: str, text: str, agent_names: Mapping[str, str]) -> News:
    if kind == "tool-jobs":
        return News(found[1] if (found := _JOB.match(text)) else "", job_trouble(text))
    if kind == "fleet-job":
        return _of_host_job(text)
    first, _, rest = text.partition("\n")
    name = agent_names.get(found[0], "") if (found := _AGENT_ID.search(first)) else ""
    if kind == "agent-message":
        return News(name, said=rest.strip())
    return News(
        name, Phrase("tool.failed") if _SUBAGENT_FAILED.match(text) else None, text.partition(_CLOSING)[2]
    )


def for_people(kind: str, text: str) -> str:
    """A job's notice is only its name and how it ended, without the advice to the model."""
    if kind == "tool-jobs" and (found := _JOB.match(text)):
        return f"{found[1]}\n{text[found.end() :].removeprefix('status: ').rpartition(']')[0]}"
    return without_ids(without_tags(text))


def _of_host_job(text: str) -> News:
    if (found := _HOST_JOB.match(text)) is None:
        return News()
    job, host, failed, code = found.groups()
    trouble = Phrase("tool.exit", {"how": code}) if code else Phrase("tool.failed")
    if failed == "timed_out":
        trouble = Phrase("tool.timed_out")
    return News(f"{host}: {job}", trouble if failed else None)
