"""Messages on their way to the agent. Each reaches the transcript or comes back to the composer."""

import asyncio
import uuid
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TypeAlias

from dsh_tui.control.core.actions import Declined
from dsh_tui.control.core.services import Services
from dsh_tui.document import ids
from dsh_tui.document.document import Queued, ViewDocument
from dsh_tui.document.entries import Level, UserEntry
from dsh_tui.projection.session import waiting_in
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.errors import Disconnected, Refused
from dsh_tui.runtime.values import Image
from dsh_tui.signals import Signal

Step: TypeAlias = Callable[[Api, str], Awaitable[str | None]]
"""Something to do in a session, given by its id. It may return a message to send, or raise Declined."""


@dataclass(slots=True, eq=False)
class Outgoing:
    text: str
    steer: bool = False
    step: Step | None = None
    typed: bool = True
    """The text is the person's, and goes back to them if it comes to nothing."""
    held: bool = False
    """Its text is not known yet, and what follows waits for it."""
    urgent: bool = False
    """It does not wait for one that is held."""
    starts_turn: bool = False
    """Nothing was ahead of it, so it is shown in the transcript at once rather than as queued."""
    request_id: str = field(default_factory=lambda: str(uuid.uuid4()))
    after_seq: int = -1
    accepted: bool = False
    reached_inbox: bool = False
    deferred: Callable[[], object] | None = None
    """Whatever it adds to the outbox takes this one's place."""

    @property
    def is_a_command(self) -> bool:
        return self.step is not None or self.deferred is not None


@dataclass(frozen=True, slots=True)
class Unread:
    """A message in a session's queue."""

    session_id: str
    request_id: str
    text: str


@dataclass(frozen=True, slots=True)
class Waiting:
    text: str
    steer: bool


class Outbox:
    """It sends one thing at a time, in the order typed."""

    def __init__(self, services: Services, prepare: Callable[[str], Awaitable[Sequence[Image]]]) -> None:
        """`prepare` is called before each message is sent, and gives its pictures."""
        self._services = services
        self._prepare = prepare
        self.returned = Signal[[str]]()
        """Words that will not reach the agent."""
        self._successor: Outbox | None = None
        self._document = ViewDocument()
        self._items: list[Outgoing] = []
        self._route: tuple[Api, str] | None = None
        self._sender: asyncio.Task[None] | None = None
        self._in_flight: Outgoing | None = None
        self._recalling: set[str] = set()
        self._cutting_in = False
        self._interrupting = 0
        self._next_shown: Outbox | None = None
        """Nothing is sent meanwhile, or it would be stopped too."""

    def __bool__(self) -> bool:
        return any(item.typed for item in self._items)

    @property
    def is_delivering(self) -> bool:
        """Something has not reached DSH yet."""
        return self._in_flight is not None or bool(self._unsent())

    @property
    def is_sending_a_message(self) -> bool:
        """One is about to reach DSH, as nothing holds it back."""
        is_at_work = self._sender is not None and not self._sender.done()
        items = filter(None, [self._in_flight, *self._unsent()])
        return is_at_work and any(item.typed and not item.is_a_command for item in items)

    @property
    def has_steps(self) -> bool:
        return any(item.is_a_command for item in self._unsent())

    @property
    def is_awaiting(self) -> bool:
        """DSH has a message that is not in the log yet."""
        return any(item.accepted for item in self._items)

    @property
    def is_open(self) -> bool:
        return self._route is not None

    def texts(self, *, all_unread: bool = True) -> list[str]:
        """Everything that the agent has not read yet, or only what DSH has not got."""
        if not all_unread:
            return [
                item.text for item in self._items if item.typed and not (item.accepted or item.reached_inbox)
            ]
        ours = {item.request_id for item in self._items}
        others = [queued.text for queued in self._document.session.waiting if queued.request_id not in ours]
        return [*others, *(item.text for item in self._items if item.typed)]

    def in_inbox(self) -> list[Unread]:
        """What DSH has taken and the agent has not read. DSH forgets it when it ends."""
        session = self._document.session
        texts = {queued.request_id: queued.text for queued in session.waiting}
        texts |= {item.request_id: item.text for item in self._items if item.accepted or item.reached_inbox}
        return [Unread(session.id, request_id, text) for request_id, text in texts.items()]

    def starting(self) -> tuple[UserEntry, ...]:
        """The message that is about to start a turn, to show until the log has it."""
        return tuple(
            UserEntry(ids.local(item.request_id), item.text) for item in self._items if item.starts_turn
        )

    def waiting(self) -> list[Waiting]:
        session = self._document.session
        shown = {item.request_id for item in self._items if item.starts_turn}
        queued = [one for one in session.waiting if one.request_id not in shown]
        unsent = [
            item
            for item in self._items
            if not (item.starts_turn or item.reached_inbox or item.held or self._runs(item))
        ]
        return [Waiting(one.text, one in session.steering) for one in queued] + [
            Waiting(item.text, item.steer) for item in unsent
        ]

    def open(self, api: Api, session_id: str) -> None:
        self._route = api, session_id
        self._wake()

    def close(self) -> None:
        """Hold messages until the next `open`."""
        self._route = None

    def send(self, text: str, *, steer: bool = False) -> None:
        self._add(Outgoing(text, steer, starts_turn=not (self._items or self._document.turn.running)))

    def perform(
        self, text: str, step: Step, *, typed: bool = True, urgent: bool = False, first: bool = False
    ) -> None:
        """In its turn, so that a message that was typed after a command also arrives after it."""
        self._add(Outgoing(text, step=step, typed=typed, urgent=urgent), first=first)

    def defer(self, text: str, act: Callable[[], object]) -> None:
        """Whatever `act` adds to the outbox takes its place there."""
        self._add(Outgoing(text, deferred=act))

    def hold(self) -> Callable[[str], bool]:
        """Keep a place for a message. Call the result with its text, or with none to give the place up;
        it says whether the message is on its way."""
        self._add(item := Outgoing("", typed=False, held=True))

        return partial(self._fill, item)

    def _fill(self, item: Outgoing, text: str) -> bool:
        if item not in self._items:
            return self._successor is not None and self._successor._fill(item, text)
        if not text:
            self._return([one for one in self._items[self._items.index(item) :] if one in self._unsent()])
            return False
        item.held = False
        self._become_message(item, text)
        self._wake()
        return True

    async def steer_now(self, text: str) -> None:
        """Return once DSH has the message, or cannot be reached."""
        self._add(Outgoing(text, steer=True, urgent=True), first=True)
        if self._sender is not None:
            await asyncio.wait([self._sender])

    def observe(self, document: ViewDocument, *, restarted: bool = False) -> None:
        before = self._document
        self._document = document
        if not self._items or (document.window.last_seq == before.window.last_seq and not restarted):
            return
        inbox = {queued.request_id for queued in document.session.waiting}
        lost = []
        for item in list(self._items):
            if _logged(document, item):
                self._items.remove(item)
            elif item.request_id in inbox:
                item.reached_inbox = True
            elif item.request_id not in self._recalling and (
                # The agent takes a message a moment before it logs it, and a turn can end in between.
                (item.reached_inbox and not document.turn.running) or (item.accepted and restarted)
            ):
                lost.append(item)
        self._return(lost)

    def return_unsent(self) -> None:
        self._return(self._unsent())

    async def take_back_last(self) -> None:
        if unsent := [item for item in self._unsent() if not item.held]:
            self._return(unsent[-1:])
        else:
            await self.recall(self._document.session.waiting[-1:])

    async def interrupt(self) -> None:
        """Stop the turn and its subagents. DSH would never start the queue, so that comes back."""
        self.return_unsent()
        if (route := self._route) is None:
            return
        self._interrupting += 1
        try:
            if self._sender is not None and self._in_flight is not None:
                if self._in_flight.step:
                    self._sender.cancel()
                await asyncio.wait([self._sender])
            api, session_id = route
            await api.stop(session_id)
            if state := await api.state(session_id):
                await self.recall(waiting_in(state.values), route)
        finally:
            self._interrupting -= 1
            self._wake()

    async def recall(self, queued: Sequence[Queued], route: tuple[Api, str] | None = None) -> None:
        if (route := route or self._route) is None:
            return
        api, session_id = route
        keys = {one.request_id for one in queued}
        texts = []
        self._recalling |= keys
        try:
            for one in queued:
                if await api.unqueue(session_id, one.id):
                    texts.append(one.text)
                    self._items = [item for item in self._items if item.request_id != one.request_id]
        finally:
            self._recalling -= keys
            if texts:
                self.give_back("\n\n".join(texts))

    def give_back(self, text: str) -> None:
        """A recall can end after its session has been left, and the words then go to the next one's chat."""
        if self.returned.has_listeners or self._next_shown is None:
            self.returned.emit(text)
        else:
            self._next_shown.give_back(text)

    def hand_over(self, successor: "Outbox") -> None:
        """What was typed behind a change of session is meant for the next one."""
        self._next_shown = successor
        unsent = self._unsent()
        self._items = [item for item in self._items if item not in unsent]
        successor._items += unsent
        if any(item.held for item in unsent):
            self._successor = successor

    def abandon(self, *, carries_on: bool = False) -> None:
        """The session is being left: stop waiting for it to log what it took."""
        if carries_on:
            self._items = [item for item in self._items if not item.accepted]
        self._return([item for item in self._items if item.accepted])

    def _runs(self, item: Outgoing) -> bool:
        return item.is_a_command and item is self._in_flight

    def _unsent(self) -> list[Outgoing]:
        return [
            item
            for item in self._items
            if not (item.accepted or item.reached_inbox or item is self._in_flight)
        ]

    def _return(self, items: list[Outgoing]) -> None:
        self._items = [item for item in self._items if item not in items]
        if texts := [item.text for item in items if item.typed]:
            self.give_back("\n\n".join(texts))
        if dropped := [
            item.text for item in items if item.step and not item.typed and item is not self._in_flight
        ]:
            self._services.notify(
                self._services.words("error.not_done", what=", ".join(dropped)), Level.WARNING
            )
        self._services.changed()

    def _add(self, item: Outgoing, *, first: bool = False) -> None:
        unsent = self._unsent() if first or self._cutting_in else ()
        self._items.insert(self._items.index(unsent[0]) if unsent else len(self._items), item)
        self._wake()

    def _next(self) -> Outgoing | None:
        if self._interrupting:
            return None
        unsent = self._unsent()
        if unsent and unsent[0].held:
            # Another step may change sessions, so nothing passes that.
            first = next((item for item in unsent if item.urgent or item.is_a_command), None)
            return first if first and first.urgent else None
        return next(iter(unsent), None)

    def _wake(self) -> None:
        if self._route is not None and (self._sender is None or self._sender.done()):
            self._sender = self._services.start(self._send_all())
        self._services.changed()

    async def _send_all(self) -> None:
        while (route := self._route) is not None and (item := self._next()):
            self._in_flight = item
            try:
                if item.deferred:
                    self._cut_in(item, item.deferred)
                elif item.step:
                    await self._perform(*route, item, item.step)
                else:
                    await self._prompt(*route, item)
            except Disconnected:
                # A prompt goes out again after the reconnect, and DSH knows it by its id if it has it.
                if self._route is route:
                    self.close()
            except (Refused, Declined) as error:
                text = str(error)
                if isinstance(error, Refused):
                    text = self._services.words("error.dsh" if item.step else "error.not_sent", cause=error)
                if text:
                    self._services.notify(text, Level.ERROR)
                # What follows was written on the assumption that this worked.
                self._return([item, *self._unsent()])
            finally:
                self._in_flight = None
                self._services.changed()

    def _cut_in(self, item: Outgoing, act: Callable[[], object]) -> None:
        self._cutting_in = True
        try:
            act()
        finally:
            self._cutting_in = False
        if item in self._items:
            self._items.remove(item)

    async def _prompt(self, api: Api, session_id: str, item: Outgoing) -> None:
        if item.after_seq < 0:
            item.after_seq = self._document.window.last_seq
        images = await self._prepare(item.text)
        await api.prompt(session_id, item.request_id, item.text, images, steer=item.steer)
        item.accepted = True

    async def _perform(self, api: Api, session_id: str, item: Outgoing, step: Step) -> None:
        try:
            message = await step(api, session_id)
        except Disconnected:
            # Running a command twice is not harmless, so the person decides.
            self._return([item, *self._unsent()])
            raise
        except asyncio.CancelledError:
            # Arguments are the person's words, and a bare command is not.
            item.typed &= " " in item.text
            self._return([item])
            raise
        if message is None:
            self._items.remove(item)
        else:
            self._become_message(item, message)

    def _become_message(self, item: Outgoing, text: str) -> None:
        item.text = text
        item.step = None
        item.typed = True
        item.starts_turn = self._items[0] is item and not self._document.turn.running


def _logged(document: ViewDocument, item: Outgoing) -> bool:
    if item.after_seq < 0:
        return False
    for entry in reversed(document.entries):
        if isinstance(entry, UserEntry):
            if entry.request_id == item.request_id:
                return True
            if entry.seq <= item.after_seq:
                break
    return False
