"""The Textual application: it routes input to the control layer and paces the screen's updates."""

import asyncio
import contextlib
import os
import signal
from pathlib import Path

from textual import events
from textual.geometry import Offset

from dsh_tui.config.themes import Theme
from dsh_tui.control.controller import Setup
from dsh_tui.control.ports import Alarm, Clock
from dsh_tui.exits import Exit
from dsh_tui.view import clipboard
from dsh_tui.view.attention import Attention
from dsh_tui.view.chat import Chat
from dsh_tui.view.helpers import Diagrams
from dsh_tui.view.look import Look
from dsh_tui.view.palette import Palette
from dsh_tui.view.workarounds import Driver, SturdyApp

FRAME_SECONDS = 1 / 20
"""Changes from DSH are drawn at most this often. A key is drawn at once."""


class DshApp(SturdyApp, inherit_bindings=False):
    CSS_PATH = Path(__file__).with_name("chat.tcss")
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False

    def __init__(self, setup: Setup, theme: Theme) -> None:
        super().__init__(driver_class=Driver)
        self.setup = setup
        self.window = setup.window
        diagrams = Diagrams(self.window.start, self.window.changed)
        self.look = Look(
            Palette(theme), setup.window.words, diff_layout=setup.settings.diff_layout, diagram=diagrams
        )
        self.chat: Chat | None = None
        self._attention: Attention | None = None
        self._lent = False
        self._borrower: asyncio.subprocess.Process | None = None
        self.unsent: list[str] = []
        self._clock = Clock()
        self._next_sync = Alarm(self._clock, self._sync)
        self._synced = self._due = 0.0
        self.register_theme(textual_theme := self.look.palette.for_textual())
        self.theme = textual_theme.name
        self.animation_level = "none"

    def get_default_screen(self) -> Chat:
        self.chat = Chat(self.setup, self.look, self._copy, self._lend_terminal)
        self._attention = Attention(self.chat.control, self.look.words, self.write_to_terminal)
        return self.chat

    def on_mount(self) -> None:
        self.window.on_change = lambda: self._sync_in(self._synced + FRAME_SECONDS - self._clock.now())
        self.window.on_exit = self._leave
        if self.window.exit is not None:
            self._leave()
        elif self.chat is not None:
            self.chat.control.start()
            self._sync()

    async def on_event(self, event: events.Event) -> None:
        """Keys skip Textual's bindings and queues, so that each has acted before the next is read."""
        if not isinstance(event, events.Key | events.Paste):
            await super().on_event(event)
            if isinstance(event, events.Resize | events.AppFocus | events.AppBlur):
                self._sync_in(0)
        elif self.chat is not None and self.window.exit is None:
            self.app_focus = True
            if isinstance(event, events.Paste):
                self.chat.keyboard.paste(event.text)
            else:
                text = event.character
                self.chat.keyboard.press(event.key, text if text and text >= " " and text != "\x7f" else None)
            self._sync_in(0)

    def on_touched(self) -> None:
        self._sync_in(0)

    def on_app_focus(self) -> None:
        if self.chat is not None:
            self.chat.control.look_at_branch()

    def on_hangup(self) -> None:
        self.window.leave(Exit(128 + signal.SIGHUP))

    async def close(self) -> None:
        """End DSH and everything else that outlives the screen."""
        await self.window.stop_work()
        await self.setup.host.close()
        if self.chat is not None:
            await self.chat.control.history.close()

    def crashed(self, error: BaseException) -> None:
        self.window.crash(error)

    def caret(self) -> Offset:
        return self.chat.editor.cursor_screen_offset if self.chat and self.chat.is_mounted else Offset()

    def _sync_in(self, seconds: float) -> None:
        due = self._clock.now() + seconds
        if self.window.exit is None and (not self._next_sync.is_set or due < self._due):
            self._due = due
            self._next_sync.set(max(0.0, seconds))

    def _sync(self) -> None:
        self._synced = self._clock.now()
        if self.chat is None or self._attention is None or self._lent or not self.is_running:
            return
        if (moves_in := self.chat.sync()) is not None:
            self._sync_in(moves_in)
        self._attention.update(focused=self.app_focus)

    async def _lend_terminal(self, command: list[str]) -> None:
        """Step aside for a program. The connection to DSH carries on meanwhile."""
        if self._lent:
            return
        self._lent = True
        # Textual resumes only if nothing is raised while it is suspended.
        with self.batch_update(), self.suspend(), contextlib.suppress(OSError, asyncio.CancelledError):
            self._borrower = await asyncio.create_subprocess_exec(*command, stderr=asyncio.subprocess.DEVNULL)
            await self._borrower.wait()
        self._lent = False
        if self.window.exit is not None:
            self.exit()
        self.refresh(layout=True)
        self._sync_in(0)

    def _copy(self, text: str) -> None:
        async def copy() -> None:
            done = await clipboard.copy(text, os.environ, self.write_to_terminal)
            self.window.flash(self.look.words("copy.done" if done else "copy.asked", count=len(text)))

        if text:
            self.window.start(copy())

    def _leave(self) -> None:
        self._next_sync.cancel()
        if self.chat is not None:
            self.unsent = self.chat.control.wind_down()
        if not self._lent:
            self.exit()
        elif self._borrower is not None and self._borrower.returncode is None:
            self._borrower.send_signal(signal.SIGINT)
