"""Which instruction files a session's log says the model has been given."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from dsh_tui.projection.wire import Event, Frame

_OMITTED = re.compile(
    r"<system-reminder>\nWorkspace instruction budget \d+ bytes: omitted (.*?)(?:; truncated |\n)"
)


@dataclass(frozen=True, slots=True)
class Given:
    labels: tuple[str, ...] = ()
    omitted: tuple[str, ...] = ()
    """For want of room when the session began. They stay out, even once they would fit."""


def _is_ours(event: Event) -> bool:
    return event.type == "user/message" and event.data["source"]["kind"].text == "agent-instructions"


def starts_afresh(frames: Iterable[Frame]) -> bool:
    """Nothing before these counts."""
    return any(_is_ours(event) and event.data["source"]["baseline"] for event in map(Event.of, frames))


def given_after(given: Given, frames: Iterable[Frame]) -> Given:
    labels = dict.fromkeys(given.labels)
    omitted = given.omitted
    for event in filter(_is_ours, map(Event.of, frames)):
        if event.data["source"]["baseline"]:
            found = _OMITTED.match(event.data["content"].blocks())
            labels = {}
            omitted = tuple(found[1].split(", ")) if found else ()
        for change in event.data["source"]["changes"]:
            labels[label := change["path"].text] = None
            if change["action"].text == "remove":
                del labels[label]
    return Given(tuple(labels), tuple(one for one in omitted if one not in labels))
