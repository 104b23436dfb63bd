"""A turn as it goes, as a stream of small events that do not depend on DSH's own."""

from collections.abc import Iterator

from dsh_tui.document.document import ViewDocument
from dsh_tui.document.entries import AssistantEntry, Entry, Progress, RetryEntry, ToolEntry
from dsh_tui.projection.summaries import summary_of
from dsh_tui.projection.wire import Node

Event = dict[str, object]


def events_between(before: ViewDocument, after: ViewDocument) -> Iterator[Event]:
    changed = after.entries.changed_since(before.entries) or ()
    for key in sorted(changed, key=lambda key: after.entries.position(key) or -1):
        yield from _events(key, before.entries.get(key), after.entries.get(key))


def _events(key: str, old: Entry | None, new: Entry | None) -> Iterator[Event]:
    if isinstance(old, AssistantEntry) or isinstance(new, AssistantEntry):
        was, now = (one.text if isinstance(one, AssistantEntry) else "" for one in (old, new))
        if not now.startswith(was):
            was = ""
            yield {"type": "text_reset", "id": key}
        if now != was:
            yield {"type": "text", "id": key, "text": now[len(was) :]}
    elif isinstance(new, RetryEntry) and old is None:
        yield {"type": "retry", "attempt": new.attempt, "error": new.cause}
    elif isinstance(new, ToolEntry):
        about: Event = {"id": key, "name": new.name}
        if old is None:
            yield {
                "type": "tool_call",
                **about,
                "summary": summary_of(new),
                "arguments": Node.parse(new.arguments).raw,
            }
        if new.state is not Progress.RUNNING and not (isinstance(old, ToolEntry) and old.state is new.state):
            yield {"type": "tool_result", **about, "state": new.state, "output": new.output}
