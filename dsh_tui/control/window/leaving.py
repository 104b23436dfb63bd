"""Ending a window: asking first, and letting DSH log what it has."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

from dsh_tui.config.keys import key_label
from dsh_tui.control.core.actions import Action, Declined
from dsh_tui.control.session.live import LiveSession
from dsh_tui.control.session.outbox import Outbox
from dsh_tui.control.window.chat import Chat
from dsh_tui.control.window.chats import Chats
from dsh_tui.control.window.shared import Shared
from dsh_tui.control.window.unsent import UnsentWords
from dsh_tui.exits import Exit
from dsh_tui.projection.session import waiting_in
from dsh_tui.runtime.errors import DshError
from dsh_tui.sanitize import one_line

if TYPE_CHECKING:
    from dsh_tui.rules.store import SessionRules

HandOver: TypeAlias = Callable[[Sequence[str], "SessionRules"], Awaitable[None]]
"""Gives the window's DSH, with those sessions and their rules, to a background host. Raises DshError."""
_FINISH_SECONDS = 2.0
_BRIEF_SECONDS = 1.0


class Leaving:
    def __init__(
        self,
        shared: Shared,
        chats: Chats,
        unsent: UnsentWords,
        hand_over: HandOver | None,
        *,
        is_attached: bool,
    ) -> None:
        self._hand_over = hand_over
        self._services = shared.services
        self._words = shared.services.words
        self._shared = shared
        self._chats = chats
        self._unsent = unsent
        self._is_attached = is_attached
        self._concerns: list[Callable[[], str]] = []
        self._asked_once: tuple[int, str] = -1, ""
        """The key press that asked to quit, and the hint that it showed."""
        self.unsent: list[str] = []
        """Once the window has closed: the words that never reached the agent."""
        self.is_detaching = False
        self.not_detached = ""
        """Why that has failed."""
        self._detaching: asyncio.Task[None] | None = None
        chats.added.subscribe(self._add_actions)
        self._services.leaving.subscribe(self._wind_down)

    def add_concern(self, what_would_stop: Callable[[], str]) -> None:
        """If it gives a text, quitting asks first and shows that."""
        self._concerns.append(what_would_stop)

    def detach(self) -> None:
        if not (self._is_attached or self._hand_over):
            raise Declined(self._words("detach.not_here"))
        self.quit(detaches=True)

    def quit(self, *, sure: bool = False, detaches: bool = False, how: Exit = Exit()) -> None:
        """Someone who is `sure` knows about the session in front of them, but may forget the others."""
        chat = self._chats.active
        working = self._at_work()
        if self._is_attached or detaches or (sure and working == [chat.current.session]):
            working = []
        agents = [f"· {session.title}" for session in working]
        others = [*self._terminals_that_would_end(), *filter(None, (ask() for ask in self._concerns))]
        self._unsent.put_files_away()
        unsaved = self._unsent.unsaved_files
        leave = partial(self._leave_running if detaches or self._is_attached else self._services.leave, how)
        if agents or others:
            others += [self._words("instructions.would_lose", name=name) for name in unsaved]
            chat.pages.close_all()
            if agents:
                self._offer_ways_out(chat, how, "\n".join(agents + others))
            else:
                chat.dialogs.confirm("confirm.quit_tabs", "setup.quit", leave, "\n".join(others))
        elif unsaved:
            chat.dialogs.confirm("confirm.quit_unsaved", "setup.quit", leave, "\n".join(unsaved), risky=True)
        else:
            leave()

    def _offer_ways_out(self, chat: Chat, how: Exit, text: str) -> None:
        key = "confirm.quit"
        dialogs = chat.dialogs
        choices = [
            dialogs.choice(key, "confirm.quit_yes", partial(self._services.leave, how)),
            dialogs.choice(key, "confirm.cancel"),
        ]
        if self._hand_over:
            choices.append(
                dialogs.choice(key, "confirm.quit_leave_running", partial(self._leave_running, how))
            )
        dialogs.offer(key, key, choices, text)

    def _leave_running(self, how: Exit) -> None:
        async def leave() -> None:
            if self._is_attached:
                await self._deliver(lambda outbox: outbox.is_sending_a_message)
            else:
                await self._prepare_hand_over()
            self._services.leave(how)

        self.is_detaching = True
        if self._detaching is None:
            self._detaching = self._services.start(leave())
        else:
            # Asked a second time, it waits no longer.
            self._services.leave(how)

    async def _prepare_hand_over(self) -> None:
        """A call to one of this window's own tools cannot move, so its end is waited for."""
        waiting = self._services.clock.later(
            _BRIEF_SECONDS, partial(self._services.notify, self._words("detach.waiting"))
        )
        with contextlib.suppress(DshError):
            await self._shared.connection.backend.bridge.until_served()
            await self._deliver(lambda outbox: outbox.is_delivering)
        waiting.cancel()

    async def _deliver(self, is_pending: Callable[[Outbox], bool]) -> None:
        """A message that was typed just before is meant to run too."""
        for _ in range(100):
            if not any(is_pending(chat.current.outbox) for chat in self._chats):
                return
            await asyncio.sleep(0.05)

    async def finish(self) -> None:
        """Before DSH is ended: an interrupted reply is logged, and one that is cut off is not."""
        await self._shared.preferences.saved()
        if self._is_attached or (api := self._shared.connection.api) is None:
            return
        sessions = self._shared.sessions
        if self.is_detaching and self._hand_over:
            try:
                own = [session.id for session in sessions if not session.is_read_only]
                await self._hand_over(own, self._shared.tools.session_rules())
                return
            except DshError as error:
                self.is_detaching = False
                self.not_detached = self._services.secrets.mask(str(error))
                self.unsent[:0] = [one.text for session in sessions for one in session.unread]
        working = {session.id for session in self._at_work()}
        parked = [session.id for session in sessions.parked if session.id in working]
        with contextlib.suppress(DshError, TimeoutError):
            async with asyncio.timeout(_FINISH_SECONDS):
                await asyncio.gather(*map(api.stop, working))
                states = filter(None, await asyncio.gather(*map(api.state, parked)))
                self.unsent[:0] = [one.text for state in states for one in waiting_in(state.values)]
                await sessions.working.until_idle(working)

    def _at_work(self) -> list[LiveSession]:
        sessions = self._shared.sessions
        shown = [chat.current.session for chat in self._chats if chat.current.session.is_working]
        return [*shown, *sessions.parked_busy, *sessions.parked_waiting]

    def _terminals_that_would_end(self) -> list[str]:
        """One idle shell is not worth a question."""
        ending = [one for one in self._shared.tabs.terminals.live if not one.outlives_window]
        running = [f"· {one_line(one.title, 70)}" for one in ending if one.is_busy]
        if not running and len(ending) <= 1:
            return []
        return [self._words("tabs.would_end", count=len(ending)), *running]

    def _add_actions(self, chat: Chat) -> None:
        chat.actions.add(
            Action("app.quit", self.quit, commands=("quit", "exit")),
            Action("app.detach", self.detach, commands=("detach",)),
            Action("app.quit_twice", partial(self._quit_twice, chat), lambda: chat.focus.field.is_empty),
        )

    def _quit_twice(self, chat: Chat) -> None:
        keyboard = chat.keyboard
        if self._asked_once == (keyboard.presses - 1, self._services.flashed):
            self.quit(sure=True)
            return
        message = "hint.quit"
        if chat.current.is_busy:
            message = "hint.quit_busy_or_detach" if self._hand_over else "hint.quit_busy"
            message = "hint.detach" if self._is_attached else message
        self._services.flash(self._words(message, key=key_label(keyboard.last_key)))
        self._asked_once = keyboard.presses, self._services.flashed

    def _wind_down(self) -> None:
        self.unsent = self._unsent.save(queue_goes_on=self._is_attached or self.is_detaching)
        for chat in self._chats:
            chat.cards.discard()
