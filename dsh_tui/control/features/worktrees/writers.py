"""Noticing that another session changes files in the same directory at the same time."""

import contextlib
from collections.abc import Callable

from dsh_tui.checkpoints.limits import NotCovered
from dsh_tui.checkpoints.requests import OtherWriters
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.connection.checkpoints import Checkpoints
from dsh_tui.control.core.services import Services
from dsh_tui.control.window.strip import TabStrip
from dsh_tui.runtime.errors import DshError


class Writers:
    """Each pair of sessions is warned once, in the chat of the one that notices first."""

    def __init__(
        self,
        services: Services,
        checkpoints: Checkpoints,
        strip: TabStrip,
        current: CurrentSession,
        warned: set[frozenset[str]],
        warn: Callable[[str], object],
    ) -> None:
        """`warn` is given the other's title, or nothing if that one has no tab here."""
        self._services = services
        self._checkpoints = checkpoints
        self._strip = strip
        self._current = current
        self._warned = warned
        self._warn = warn
        self._seen: tuple[str, bool, object] = ("", False, ())
        current.changed.subscribe(self._follow)

    def _follow(self) -> None:
        session = self._current.session
        turn = session.document.turn
        before = self._seen
        self._seen = (session.id, turn.running, turn.tally.files)
        was_running = before[:2] == (session.id, True)
        if before == self._seen or not was_running or not turn.tally.files or session.is_read_only:
            return
        for chat in self._strip.chats:
            other = chat.current.document
            is_writing = other.turn.running and other.turn.tally.files
            if is_writing and other.session.root == session.document.session.root:
                self._note(other.session.id)
        self._services.start(self._ask(OtherWriters(session.document.session.root, session.id, turn.number)))

    async def _ask(self, request: OtherWriters) -> None:
        with contextlib.suppress(NotCovered, DshError):
            for other in await self._checkpoints.ask(request):
                if request.session == self._current.session.id:
                    self._note(other)

    def _note(self, other: str) -> None:
        pair = frozenset((self._current.session.id, other))
        if len(pair) == 2 and pair not in self._warned:
            self._warned.add(pair)
            chat = self._strip.showing(other)
            self._warn(self._strip.title_of(chat) if chat else "")
