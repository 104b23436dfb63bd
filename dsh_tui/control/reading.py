"""What can be done with an entry that needs DSH: open its subagent, fork from it, rate it."""

import contextlib
from pathlib import Path

from dsh_tui.control.controller import Controller
from dsh_tui.control.conversation import Conversation
from dsh_tui.control.deck import Choice, Writing
from dsh_tui.control.targets import Fork, New
from dsh_tui.document.document import ViewDocument
from dsh_tui.document.entries import AssistantEntry, Child, Entry, ToolEntry, UserEntry
from dsh_tui.foreign import one_line
from dsh_tui.projection.tools import edited_since
from dsh_tui.projection.trajectory import fork_point
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.errors import Disconnected

_RATING = "rating"
# The step around an entry ends within this many events of it, unless it calls very many tools.
_FORK_LOOKAHEAD = 150


class Reading:
    def __init__(self, control: Controller) -> None:
        self._control, self._window, self._words = control, control.window, control.words
        self._children: list[tuple[Child, Conversation]] = []
        self._root: Conversation | None = None
        self._api: Api | None = None

    @property
    def conversation(self) -> Conversation | None:
        """The one on the screen: a subagent's, or the session's own."""
        control = self._control
        if (self._root, self._api) != (control.sessions.current, control.link.api):
            self._root, self._api = control.sessions.current, control.link.api
            self.leave_children()
        return self._children[-1][1] if self._children else control.sessions.current

    @property
    def document(self) -> ViewDocument:
        return shown.document if (shown := self.conversation) else self._control.document

    @property
    def trail(self) -> list[str]:
        """The labels of the subagents that were entered."""
        return [child.label for child, _ in self._children]

    @property
    def api(self) -> Api:
        if self._control.link.api is None:
            raise Disconnected(self._words("error.not_connected"))
        return self._control.link.api

    def load_older(self) -> None:
        async def load(conversation: Conversation, api: Api) -> None:
            with contextlib.suppress(Disconnected):
                await conversation.load_older(api)

        if (shown := self.conversation) and self._control.link.api and shown.can_load_older:
            self._window.start(load(shown, self._control.link.api))

    def enter(self, child: Child) -> None:
        async def attach(parent: Conversation) -> None:
            conversation = Conversation(self._window, child.session_id, self._window.changed, parent.id)
            await conversation.attach(self.api)
            if self.conversation is parent:
                self._children.append((child, conversation))
                self._window.changed()
            else:
                conversation.detach()

        if parent := self.conversation:
            self._window.start(attach(parent))

    def leave_child(self) -> None:
        self._children.pop()[1].detach()

    def leave_children(self) -> None:
        while self._children:
            self.leave_child()

    def can_fork(self, entry: Entry) -> bool:
        return (
            isinstance(entry, UserEntry | AssistantEntry | ToolEntry)
            and entry.seq >= 0
            and not self._children
        )

    def fork_from(self, entry: Entry) -> None:
        """From before a person's message, whose text goes to the composer, or from after anything else."""
        if not isinstance(entry, UserEntry | AssistantEntry | ToolEntry) or not (shown := self.conversation):
            return
        draft = entry.text if isinstance(entry, UserEntry) else ""

        async def fork() -> None:
            end = entry.seq if draft else min(entry.seq + _FORK_LOOKAHEAD, shown.document.window.last_seq + 1)
            page = await self.api.page(shown.address, end)
            point = fork_point(page.records, entry.seq, before=isinstance(entry, UserEntry))
            start = New(draft, mode=shown.document.session.mode, is_rewind=True)
            self._control.switch(start if point is None else Fork(shown.id, point, draft))

        question = "confirm.fork_before" if isinstance(entry, UserEntry) else "confirm.fork_after"
        text = self._words("confirm.fork_files")
        if edited := edited_since(shown.document, entry.seq):
            root = self._control.sessions.directory
            names = (
                str(path.relative_to(root)) if (path := Path(one)).is_relative_to(root) else one
                for one in edited
            )
            text = "\n".join(
                [text, self._words("confirm.fork_edited"), *(f"· {one_line(name)}" for name in names)]
            )
        self._control.ask.confirm(question, "confirm.fork", lambda: self._window.start(fork()), text)

    def can_rate(self, entry: Entry) -> bool:
        writable = not (self._children or self._control.sessions.is_read_only)
        return isinstance(entry, AssistantEntry) and bool(entry.message_id) and writable

    def give_rating(self, entry: AssistantEntry, good: bool, note: str = "") -> None:
        async def send(session_id: str) -> None:
            await self.api.rate(session_id, entry.message_id, good=good, note=note)
            self._window.flash(self._words("rating.saved"))

        self._window.start(send(self.document.session.id))

    def rate(self, entry: Entry) -> None:
        if not isinstance(entry, AssistantEntry):
            return
        words = self._words

        def give(good: bool, note: str = "") -> None:
            self._control.history.add(note)
            self._control.deck.remove(_RATING)
            self.give_rating(entry, good, note)

        choices = [
            Choice(words("rating.good"), lambda: give(True)),
            Choice(
                words("rating.bad"),
                Writing(words("rating.note"), lambda note: give(False, note), optional=True),
            ),
        ]
        self._control.ask.offer(_RATING, "rating.title", choices, words("rating.explain"))
