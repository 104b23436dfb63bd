"""`dsh-tui session read`: a session's messages and tool calls, so far and as they come."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

from dsh_tui.cli.scripts import Script
from dsh_tui.document.document import ViewDocument
from dsh_tui.document.entries import AssistantEntry, ContextEntry, Entry, Progress, ToolEntry, UserEntry
from dsh_tui.headless.watching import Status, Watch
from dsh_tui.projection.fold import prepend
from dsh_tui.projection.summaries import summary_of
from dsh_tui.runtime.values import SessionAddress
from dsh_tui.sanitize import one_line

Message: TypeAlias = dict[str, str]
_JOB_KINDS = ("fleet-job", "tool-jobs")


def as_text(message: Message) -> str:
    return f"{message['role']}: {message['text']}"


def _messages_in(entry: Entry) -> list[Message]:
    match entry:
        case ToolEntry():
            text = f"{entry.name} {one_line(summary_of(entry), 200)} ({entry.state})"
            return [{"role": "tool", "text": text}]
        case ContextEntry() if entry.kind in _JOB_KINDS:
            return [{"role": "job", "text": part} for part in entry.parts]
        case UserEntry() | AssistantEntry() if entry.text.strip():
            return [{"role": "user" if isinstance(entry, UserEntry) else "assistant", "text": entry.text}]
    return []


def _is_settled(entry: Entry) -> bool:
    if isinstance(entry, ToolEntry):
        return entry.state is not Progress.RUNNING
    return not (isinstance(entry, AssistantEntry) and entry.streaming)


class Reader:
    def __init__(self, script: Script, watch: Watch) -> None:
        self._script = script
        self._watch = watch
        self._document = watch.document
        """As far as it has been read."""
        self._told: dict[str, int] = {}
        """How many messages of each entry."""

    async def last(self, count: int | None) -> list[Message]:
        """None for all."""
        document = self._document
        address = SessionAddress(self._watch.session_id)

        def said() -> list[Message]:
            entries = document.entries
            wanted = filter(_is_settled, entries) if self._script.given.follow else entries
            return [message for entry in wanted for message in _messages_in(entry)]

        while document.window.has_older and (count is None or len(said()) < count):
            document = prepend(
                document, (await self._watch.api.page(address, document.window.first_seq)).records
            )
        if count is None:
            return said()
        return said()[-count:] if count else []

    async def follow(self, so_far: Sequence[Message], *, is_live: bool) -> Status:
        """Each is printed once it is whole, until the turn is over."""
        for message in so_far:
            self._print(message)
        self._told = {one.id: len(_messages_in(one)) for one in self._document.entries if _is_settled(one)}
        self._watch.changed.subscribe(self._print_news)
        self._print_news(self._watch.document)
        return await self._watch.until_over(None if is_live else 0)

    def _print_news(self, document: ViewDocument) -> None:
        for entry in filter(_is_settled, self._changed_in(document)):
            messages = _messages_in(entry)
            for message in messages[self._told.get(entry.id, 0) :]:
                self._print(message)
            self._told[entry.id] = len(messages)
        self._document = document

    def _changed_in(self, document: ViewDocument) -> Iterator[Entry]:
        changed = document.entries.changed_since(self._document.entries)
        return (entry for entry in document.entries if changed is None or entry.id in changed)

    def _print(self, message: Message) -> None:
        if self._script.wants_json:
            self._script.emit({"type": "message", **message})
        else:
            self._script.answer(f"{as_text(message)}\n", Status.RUNNING)
