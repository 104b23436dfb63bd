"""Keeping a chat's turns up with the checkpoints, and saying what those do not cover."""

import asyncio
import contextlib

from dsh_tui.checkpoints import limits
from dsh_tui.checkpoints.limits import NotCovered
from dsh_tui.checkpoints.requests import Coverage, FilesByTurn, LastUndo, PastRestore, Prepare, Turns
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.connection.checkpoints import Checkpoints
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.undo.wording import relative
from dsh_tui.control.session.live import LiveSession
from dsh_tui.control.session.log import Access, SessionLog
from dsh_tui.document.entries import FileChange, Level
from dsh_tui.projection.fold import Recorded
from dsh_tui.runtime.errors import DshError
from dsh_tui.signals import Signal


class RecordFollower:
    """It asks whenever the log says that files may have changed, and has one question under way at most."""

    def __init__(self, services: Services, checkpoints: Checkpoints, current: CurrentSession) -> None:
        self._services = services
        self._checkpoints = checkpoints
        self._current = current
        self._turns_as_of: object = None
        self._files_as_of: object = None
        self._reading: asyncio.Task[None] | None = None
        self._told: set[tuple[str, object]] = set()
        """Each directory with what has been said of it."""
        self.found_cut_off = Signal[[PastRestore]]()
        current.opened.subscribe(self._opened)
        current.changed.subscribe(self._follow)

    def read_again(self) -> None:
        self._turns_as_of = None
        self._follow()

    def _opened(self, log: SessionLog) -> None:
        if log.access is Access.WRITABLE:
            self._services.start(self._prepare(self._current.session))
        self.read_again()

    async def _prepare(self, session: LiveSession) -> None:
        directory = session.document.session.root
        session.awaits_first_checkpoint = True
        try:
            coverage: Coverage = await self._checkpoints.ask(Prepare(directory))
        except NotCovered as error:
            coverage = Coverage(error.gap)
        except DshError:
            return
        finally:
            session.awaits_first_checkpoint = False
            self._services.changed()
        if session is self._current.session:
            self._tell_of(directory, coverage)
            if coverage.cut_off:
                self.found_cut_off.emit(coverage.cut_off)
            else:
                await self._tell_of_undo(session)

    async def _tell_of_undo(self, session: LiveSession) -> None:
        """Its transcript shows changes that are no longer in the files."""
        with contextlib.suppress(NotCovered, DshError):
            past: PastRestore | None = await self._checkpoints.ask(
                LastUndo(session.document.session.root, session.id)
            )
            newest = max((message.time for message in session.document.messages()), default=0)
            is_current = past and past.session == session.id and past.files and past.time * 1000 > newest
            if is_current and session is self._current.session:
                self._services.notify(self._services.words("undo.was_undone"))

    def _state(self) -> tuple[object, object]:
        document = self._current.document
        turn = document.turn
        return (self._current.log, document.window.first_seq, turn.number, turn.running), turn.tally.files

    def _follow(self) -> None:
        is_reading = self._reading is not None and not self._reading.done()
        if not is_reading and self._state() != (self._turns_as_of, self._files_as_of):
            self._reading = self._services.start(self._read())

    async def _read(self) -> None:
        while (state := self._state()) != (self._turns_as_of, self._files_as_of):
            is_whole = state[0] != self._turns_as_of
            self._turns_as_of, self._files_as_of = state
            if (log := self._current.log) is None or log.access is Access.SUBAGENT:
                return
            document = log.document
            request = FilesByTurn(document.session.root, log.id, first_turn=document.turn.number)
            if is_whole:
                messages = tuple(message.message_id for message in document.messages())
                request = FilesByTurn(request.directory, log.id, messages)
            with contextlib.suppress(NotCovered, DshError):
                turns: Turns = await self._checkpoints.ask(request)
                if self._state() != state:
                    # The answer may be older than what the log has said meanwhile.
                    self._turns_as_of = None if is_whole else self._turns_as_of
                    continue
                self._apply(log, turns)
                self._tell_of(request.directory, turns.coverage)

    def _apply(self, log: SessionLog, turns: Turns) -> None:
        files = {
            turn: tuple(FileChange(one.path, one.added, one.removed) for one in counted)
            for turn, counted in turns.files.items()
        }
        if files:
            log.apply(Recorded(files))
            self._files_as_of = log.document.turn.tally.files

    def _tell_of(self, directory: str, coverage: Coverage) -> None:
        """Each thing once. Someone who has turned checkpoints off knows."""
        words = self._services.words
        if (gap := coverage.gap) and gap != limits.OFF and self._is_news(directory, gap):
            self._services.notify(words("undo.not_covered", why=words.explain(gap.problem)), Level.WARNING)
        if coverage.large and self._is_news(directory, (coverage.large, coverage.large_count)):
            names = [relative(path, directory) for path in coverage.large]
            if coverage.large_count > len(names):
                names.append("…")
            size = limits.LARGEST_FILE >> 20
            self._services.notify(
                words("undo.large", count=coverage.large_count, size=size, names=", ".join(names))
            )

    def _is_news(self, directory: str, what: object) -> bool:
        is_news = (directory, what) not in self._told
        self._told.add((directory, what))
        return is_news
