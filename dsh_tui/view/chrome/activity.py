"""What the agent is doing now, in a few words for the status line."""

from dsh_tui.control.session.live import LiveSession
from dsh_tui.document.document import ViewDocument
from dsh_tui.document.entries import AssistantEntry, CompactionEntry, RetryEntry, Timing, TodoEntry, ToolEntry
from dsh_tui.projection.unfinished import so_far
from dsh_tui.view.chrome.speed import CHARACTERS_PER_TOKEN, streamed_characters
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.kit.formats import amount, duration
from dsh_tui.view.kit.text.links import path_span
from dsh_tui.view.kit.text.spans import brief
from dsh_tui.view.transcript.groups import only_looks
from dsh_tui.view.transcript.thinking import is_thinking, thinking_title
from dsh_tui.view.transcript.tool_heads import NOTABLE_MILLISECONDS, doing_text, verb_for

SILENT_SECONDS = 8.0
_LONGEST = 60


def todo_in_hand(todo: TodoEntry | None) -> tuple[str, str]:
    """The one in progress, and how many are done, such as "2/4". Both are empty once all are done."""
    items = todo.items if todo else ()
    done = sum(item.status == "completed" for item in items)
    if done == len(items):
        return "", ""
    text = next((item.text for item in items if item.status == "in_progress"), "")
    return brief(text, _LONGEST), f"{done}/{len(items)}"


class Activity:
    def __init__(self, context: RenderContext) -> None:
        self._context = context
        self._heard: tuple[object, ...] = ()
        self._heard_at = 0.0
        self._named: tuple[ToolEntry, int, str] | None = None
        """A running call's text is kept, as working it out reads all its output."""

    def listen(self, document: ViewDocument) -> None:
        """Call before each frame."""
        heard = (document.session.id, document.window.last_seq, streamed_characters(document))
        if heard != self._heard or not _waits_for_model(document):
            self._heard = heard
            self._heard_at = self._context.now()

    def silence(self) -> str:
        """Empty unless the model has been expected to send something for a while."""
        seconds = self._context.now() - self._heard_at
        if seconds < SILENT_SECONDS:
            return ""
        if self._context.in_words:
            return self._context.words("spoken.silent")
        return self._context.words("status.silent", time=duration(seconds * 1000, precise=False))

    def parts(self, session: LiveSession) -> list[str]:
        """The first says what goes on, and the others how far it is."""
        context = self._context
        document = session.document
        todo, place = todo_in_hand(document.todo)
        if hold_up := self._hold_up(session):
            parts = hold_up
        elif context.in_words:
            parts = [self._long_step(document)]
        elif todo:
            thinking = [
                thinking_title(entry, context)
                for entry in document.in_progress()
                if isinstance(entry, AssistantEntry) and is_thinking(entry)
            ]
            parts = [todo, place, *thinking]
        else:
            parts = [self._step(document), place]
        if document.turn.running and (started := document.turn.tally.started) and not context.in_words:
            parts.append(duration(context.now() * 1000 - started, precise=False))
        return list(filter(None, parts))

    def _hold_up(self, session: LiveSession) -> list[str]:
        words = self._context.words
        for entry in session.document.in_progress():
            if isinstance(entry, RetryEntry):
                return [words("status.retrying")]
            if session.awaits_first_checkpoint and isinstance(entry, ToolEntry) and not only_looks(entry):
                return [words("status.first_checkpoint")]
            if isinstance(entry, CompactionEntry):
                why = words("status.compacting" if entry.is_asked_for else "status.compacting_full")
                tokens = session.compaction.written // CHARACTERS_PER_TOKEN
                if not tokens or self._context.in_words:
                    return [why]
                return [why, words("status.summary_written", tokens=amount(tokens))]
        return []

    def _step(self, document: ViewDocument) -> str:
        context = self._context
        workspace = document.session.cwd
        match _under_way(document):
            case [*_, ToolEntry() as tool]:
                return self._doing(tool, workspace)
            case [*_, AssistantEntry(calls=[*_, call])]:
                written = so_far(call)
                subject = path_span(written.subject, workspace)[0] if written.is_path else ""
                return brief(f"{verb_for(call.name, context, is_done=False)} {subject}", _LONGEST)
            case [*_, AssistantEntry() as reply]:
                return (
                    thinking_title(reply, context) if is_thinking(reply) else context.words("status.writing")
                )
        return context.words("status.working")

    def _long_step(self, document: ViewDocument) -> str:
        """Each change of it is read out, so a step is named only once it has taken a while."""
        context = self._context
        now = context.now() * 1000
        match _under_way(document):
            case [*_, ToolEntry(started=since)] | [
                *_,
                AssistantEntry(calls=[_, *_], timing=Timing(first_token=since)),
            ]:
                if since and now - since >= NOTABLE_MILLISECONDS:
                    return self._step(document)
        return context.words("status.working")

    def _doing(self, tool: ToolEntry, workspace: str) -> str:
        named = self._named
        if named is None or (named[0].id, named[1]) != (tool.id, self._context.revision):
            text = brief(doing_text(tool, self._context, workspace), _LONGEST)
            named = self._named = (tool, self._context.revision, text)
        return named[2]


def _under_way(document: ViewDocument) -> list[ToolEntry | AssistantEntry]:
    return [entry for entry in document.in_progress() if isinstance(entry, ToolEntry | AssistantEntry)]


def _waits_for_model(document: ViewDocument) -> bool:
    return document.turn.running and all(
        isinstance(entry, AssistantEntry) for entry in document.in_progress()
    )
